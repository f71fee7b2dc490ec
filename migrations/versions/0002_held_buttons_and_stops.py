"""Create the tables for payloads that exceed a custom id, and for suspensions of guilds with a corrupt ledger."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "held_buttons",
        sa.Column("guild_id", sa.BigInteger, primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("held_at", sa.Double, nullable=False),
        sa.Column("contents", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "stops",
        sa.Column("guild_id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("season", sa.Integer, nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
    )
