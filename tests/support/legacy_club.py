"""The guilds of the club fixtures restored in SimCord, with the messages and open modals of earlier releases."""

import json
import shutil
import time
from contextlib import aclosing, asynccontextmanager
from datetime import datetime
from pathlib import Path

import discord
import msgspec
from simcord.backend.models import User
from simcord.builders import UserHandle
from simcord.enums import InteractionType
from simcord.results import InteractionResult, ResponseMessage

from bot.cogs.registry import FEATURE_COGS
from bot.storage.database_url import DatabaseUrl
from bot.storage.migrate import migrate_database
from bot.storage.store import Store
from bot.ui.custom_ids import decode_payload, resolve_custom_id
from tests.support.club import CapturedResponse, Club, ClubMember, execute_sql

FIXTURES_DIRECTORY = Path(__file__).parents[1] / "fixtures"


def load_captured_state(fixture):
    return json.loads((FIXTURES_DIRECTORY / f"{fixture}.json").read_text(encoding="utf-8"))


CAPTURED_STATE = load_captured_state("format-1-club")


@asynccontextmanager
async def open_legacy_store(directory, fixture="format-1-club"):
    """Yield a store for a migrated copy of the database of `fixture` in `directory`.

    Stored payloads expire by the system clock, so their timestamps are reset to the current time.
    """
    async with aclosing(
        Store(DatabaseUrl.from_path(Path(shutil.copy(FIXTURES_DIRECTORY / f"{fixture}.db", directory))))
    ) as store:
        await migrate_database(store)
        await execute_sql(store, f"UPDATE held_buttons SET held_at = {time.time()}")
        yield store


class LegacyClub(Club):
    def __init__(self, env, store, dice, captured_state):
        self.captured_state = captured_state
        self.env, self.store, self.dice = env, store, dice
        # SimCord allocated the fixture's ids from the same sequence as this run's command ids, so a command may
        # have the guild's id. Guilds and commands are indexed separately, which makes the duplicate harmless.
        env.backend._reserved_ids.discard(int(self.captured_state["guild"]))
        self.guild = env.create_guild(id=int(self.captured_state["guild"]))
        self.channel = self.guild.create_text_channel("campaign")
        admin = self.guild.create_role("Admin", permissions=discord.Permissions(manage_guild=True))
        self.members = {}
        for name, member_id in self.captured_state["members"].items():
            user = env.backend.users[int(member_id)] = User(id=int(member_id), name=name)
            roles = [admin] if name == "Mod" else []
            self.members[name] = ClubMember(self, self.guild.add_member(UserHandle(env, user), roles=roles))
        self.alice, self.bob, self.cora, self.dan = (self.members[name] for name in ("Alice", "Bob", "Cora", "Dan"))
        self.mod = self.members["Mod"]

    @classmethod
    async def create_from_fixture(cls, env, store, dice, captured_state=CAPTURED_STATE):
        await env.advance_time((datetime.fromisoformat(captured_state["ended"]) - env.now()).total_seconds() + 60)
        club = cls(env, store, dice, captured_state)
        await env.settle()
        return club

    async def press(self, message, label, by=None):
        """Press button `label` on the stored `message` as member `by` (default: its original recipient)."""
        member = by or self.members[self.captured_state["messages"][message]["for"]]
        posted = ResponseMessage(self.env, self._post_stored_message(message, member))
        return await member.run_interaction(member.actor.click(posted, label=label))

    async def submit(self, form, **answers):
        """Submit `answers` to the stored modal named `form`, which was opened before the upgrade."""
        stored = self.captured_state["forms"][form]
        member = self.members[stored["for"]]
        interaction = self._create_interaction(member)
        interaction.modal = stored["form"]
        if stored["opened_from"]:
            interaction.source_message_id = self._post_stored_message(stored["opened_from"], member).id
        return await CapturedResponse(member, InteractionResult(self.env, interaction), []).submit(**answers)

    def _create_interaction(self, member):
        interaction_type = InteractionType.APPLICATION_COMMAND
        return self.env.backend.new_interaction(interaction_type, self.channel.id, member.id, self.guild.id)

    def _post_stored_message(self, name, member):
        stored, backend = self.captured_state["messages"][name], self.env.backend
        return backend.create_message(
            self.channel.id,
            backend.bot_user.id,
            embeds=stored["embeds"],
            components=stored["components"],
            flags=discord.MessageFlags(ephemeral=stored["private"]).value,
            interaction_metadata={
                "id": str(self._create_interaction(member).id),
                "type": InteractionType.APPLICATION_COMMAND,
                "user": {"id": str(member.id), "username": member.actor.name, "discriminator": "0", "avatar": None},
                "authorizing_integration_owners": {},
            },
            broadcast=False,
        )


def flatten_fields(value, path=""):
    """Return the scalar values in the struct or collection `value` as JSON values, by dotted path."""
    if isinstance(value, msgspec.Struct):
        children = {"tag": value.__struct_config__.tag} if value.__struct_config__.tag else {}
        children.update(zip(value.__struct_encode_fields__, msgspec.structs.astuple(value), strict=True))
    elif isinstance(value, tuple) and value:
        children = dict(enumerate(value))
    else:
        return {path: msgspec.json.decode(msgspec.json.encode(value))}
    fields = {}
    for key, child in children.items():
        fields.update(flatten_fields(child, f"{path}.{key}" if path else key))
    return fields


async def decode_custom_id(ledger, guild_id, custom_id):
    """Return the flattened fields of the payload in `custom_id`, which may be stored in `ledger`."""
    payload_types = {
        payload_type for cog in FEATURE_COGS for payload_type in (*cog.get_button_handlers(), *cog.get_modal_routes())
    }
    return flatten_fields(decode_payload(await resolve_custom_id(ledger, guild_id, custom_id), payload_types))
