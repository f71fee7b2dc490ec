"""Move the dice of rejected fixes from the `kept_dice` table into the ledger, so that exports include them."""

import json
from datetime import UTC, datetime
from hashlib import sha256
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_SELECT_ENTRY = sa.text("SELECT body FROM entries WHERE guild_id = :guild AND season = :season AND number = :number")
_SELECT_LATER_ENTRIES = sa.text(
    "SELECT body FROM entries WHERE guild_id = :guild AND season = :season AND number > :number"
)
_SELECT_HEAD = sa.text(
    "SELECT season, number, hash FROM entries WHERE guild_id = :guild ORDER BY 1 DESC, 2 DESC LIMIT 1"
)
_INSERT_ENTRY = sa.text(
    "INSERT INTO entries (guild_id, season, number, hash, body) VALUES (:guild, :season, :number, :hash, :body)"
)


def upgrade() -> None:
    connection = op.get_bind()
    dice_rows = connection.execute(sa.text("SELECT guild_id, season, number, dice FROM kept_dice ORDER BY 1, 2, 3"))
    for guild, season, number, dice in dice_rows.all():
        head = connection.execute(_SELECT_HEAD, {"guild": guild}).first()
        # A closed season cannot be fixed, so its dice can never be needed.
        if not head or head.season != season:
            continue
        target_key = {"guild": guild, "season": season, "number": number}
        try:
            entry = _build_keep_dice_entry(connection, target_key, json.loads(dice), head.number + 1)
        except ValueError, LookupError, TypeError, sa.exc.DBAPIError:
            continue  # one guild's corrupt ledger must not stop the others from being upgraded
        body = json.dumps(
            {"format": 2, "guild": str(guild), "interaction": None, "previous": head.hash, "entry": entry},
            separators=(",", ":"),
        )
        row = {**target_key, "number": head.number + 1, "hash": sha256(body.encode()).hexdigest(), "body": body}
        connection.execute(_INSERT_ENTRY, row)
    op.drop_table("kept_dice")


def _build_keep_dice_entry(
    connection: sa.Connection, target_key: dict[str, int], dice: dict[str, list[int]], number: int
) -> dict[str, Any]:
    target = json.loads(connection.scalar(_SELECT_ENTRY, target_key))["entry"]
    # A fix that was made after the rejected one may have rolled still more.
    for body in connection.scalars(_SELECT_LATER_ENTRIES, target_key):
        later = json.loads(body)["entry"]
        if later["facts"][0].get("target") == target_key["number"]:
            for purpose, faces in later.get("dice", {}).items():
                dice[purpose] = max(faces, dice.get(purpose, []), key=len)
    return {
        "season": target_key["season"],
        "number": number,
        "at": datetime.now(UTC).isoformat(),
        "actor": {"id": "0", "name": "Warchest"},
        "action": {"type": "KeepDice", "entry": target_key["number"]},
        "facts": [{"type": "DiceKept", "faces": [face for faces in dice.values() for face in faces]}],
        "retinue": target.get("retinue"),
        "dice": dice,
    }
