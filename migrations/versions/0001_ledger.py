"""Create the ledger table, its auxiliary tables and the `treasuries` view."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "entries",
        sa.Column("guild_id", sa.BigInteger, primary_key=True),
        sa.Column("season", sa.Integer, primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("interaction_id", sa.BigInteger),
        sa.Column("hash", sa.Text, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
        sa.UniqueConstraint("interaction_id", "guild_id", name="one_entry_per_interaction"),
    )
    op.create_table(
        "balances",
        sa.Column("guild_id", sa.BigInteger, primary_key=True),
        sa.Column("season", sa.Integer, primary_key=True),
        sa.Column("retinue_id", sa.BigInteger, primary_key=True),
        sa.Column("owner_id", sa.BigInteger, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("crowns", sa.BigInteger, nullable=False),
        sa.Column("relics", sa.BigInteger, nullable=False),
        sa.Column("retired", sa.Boolean, nullable=False),
    )
    op.create_table(
        "log_places",
        sa.Column("guild_id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("channel_id", sa.BigInteger),
        sa.Column("season", sa.Integer, nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
    )
    op.create_table(
        "kept_dice",
        sa.Column("guild_id", sa.BigInteger, primary_key=True),
        sa.Column("season", sa.Integer, primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("dice", sa.Text, nullable=False),
    )
    op.execute(
        """
        CREATE VIEW treasuries AS
        SELECT guild_id, owner_id, name AS retinue, crowns, relics
        FROM balances
        WHERE NOT retired
          AND season = (SELECT max(season) FROM entries WHERE entries.guild_id = balances.guild_id)
        """
    )
