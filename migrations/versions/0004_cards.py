"""Create the outbox table. It starts empty, so no card is pending for an entry that precedes the upgrade."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "cards",
        sa.Column("guild_id", sa.BigInteger, primary_key=True),
        sa.Column("season", sa.Integer, primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("hash_prefix", sa.Text, nullable=False),
        sa.Column("channel_id", sa.BigInteger, nullable=False),
        sa.Column("message_id", sa.BigInteger),
        sa.Column("digest", sa.BigInteger),
        sa.Column("is_shown", sa.Boolean, nullable=False),
        sa.Column("is_pending", sa.Boolean, nullable=False),
        sqlite_with_rowid=False,
    )
    is_pending = sa.text("is_pending")
    op.create_index("pending_cards", "cards", ["guild_id"], sqlite_where=is_pending, postgresql_where=is_pending)
