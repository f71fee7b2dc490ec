"""The `/campaign tables` command: downloads the tables as a file, or loads an edited one."""

import asyncio
from hashlib import sha256

import discord
import msgspec
from discord import ButtonStyle
from discord.app_commands import command, describe
from discord.ext import commands

from bot.cogs.campaign.payloads import ReplaceTablesPayload
from bot.cogs.pipeline.respond import respond_to_interaction
from bot.cogs.pipeline.submission import Response, Submission
from bot.ledger import access
from bot.ui.context import Interaction, acquire_job_slot, get_caller, get_campaign
from bot.ui.markdown import MAX_DESCRIPTION_LENGTH, BoldText, escape_markdown, get_utf16_length, join_within_limit
from bot.ui.replies import Attachment, Button, EmbedColor, Reply, build_embed, build_notice
from bot.ui.uploads import download_attachment
from rules.errors import ActionRejectedError
from rules.model.actions import LoadTables
from rules.tables.house.compare import describe_removals, describe_similar_names
from rules.tables.house.reader import parse_ruleset
from rules.tables.house.syntax import check_size
from rules.tables.house.writer import serialize_ruleset
from rules.tables.ruleset import Ruleset


class TablesCommand(commands.Cog):
    @command()
    @describe(file="An edited tables file; leave it out to get the current one")
    async def tables(self, interaction: Interaction, file: discord.Attachment | None = None) -> None:
        """Get the tables to edit, or load house tables."""
        if file:
            await respond_to_interaction(interaction, load_tables(interaction, file), public=True)
        else:
            await respond_to_interaction(interaction, send_tables(interaction))


async def send_tables(interaction: Interaction) -> Reply:
    await acquire_job_slot(interaction)
    campaign = await get_campaign(interaction)
    instructions = (
        "Edit this file in a plain text editor. A moderator loads it with /campaign tables and its file option."
    )
    return Reply([build_embed("Your tables", instructions)], file=await _build_tables_attachment(campaign.rules))


async def load_tables(interaction: Interaction, file: discord.Attachment) -> Response:
    """Load `file`, or ask for confirmation if it removes anything or has a probable mistake."""
    campaign = await get_campaign(interaction)
    access.require_moderator(campaign, get_caller(interaction), "load tables")
    check_size(file.size)
    data = await download_attachment(interaction, file)
    try:
        rules = await asyncio.to_thread(parse_ruleset, data)
    except ActionRejectedError as error:
        return _build_problems_reply(error)

    # Reading took time, in which another moderator may have loaded tables.
    old_rules = (await get_campaign(interaction)).rules
    removed = await asyncio.to_thread(describe_removals, old_rules, rules)
    warnings = await asyncio.to_thread(describe_similar_names, old_rules, rules)
    if not removed and not warnings:
        return Submission(LoadTables(rules=rules))
    confirm_button = Button(
        "Load it", ReplaceTablesPayload(old_digest=_compute_digest(old_rules), rules=rules), ButtonStyle.danger
    )
    return Reply(
        [_render_confirmation(removed, warnings)], [confirm_button], file=await _build_tables_attachment(old_rules)
    )


async def replace_tables(payload: ReplaceTablesPayload, interaction: Interaction) -> Submission:
    campaign = await get_campaign(interaction)
    access.require_moderator(campaign, get_caller(interaction), "load tables")
    if _compute_digest(campaign.rules) != payload.old_digest:
        raise ActionRejectedError(
            "The tables have changed since that question, so this loaded nothing. See /campaign tables."
        )
    return Submission(LoadTables(rules=payload.rules))


def _render_confirmation(removed: list[str], warnings: list[str]) -> discord.Embed:
    lines = ["Nothing has changed yet. Your tables as they are now are attached."]
    if removed:
        lines.append(BoldText("A file replaces all house tables, so with this one:"))
        lines.append(join_within_limit((f"• {line}" for line in removed), max_length=2400))
        lines.append("To keep them, add your changes to the attached file and load that.")
    if warnings:
        lines.append(BoldText("Check these:"))
        lines.append(join_within_limit((f"• {line}" for line in warnings), max_length=1300))
    return build_embed("Load these tables?", *lines, color=EmbedColor.MODERATION)


def _build_problems_reply(error: ActionRejectedError) -> Reply:
    """Return a reply listing the problems in `error`, with the full list attached if it exceeds one embed."""
    lines = str(error).splitlines()
    if get_utf16_length("\n".join(map(escape_markdown, lines))) <= MAX_DESCRIPTION_LENGTH:
        return build_notice(str(error))
    reply = build_notice("\n".join(["The attached file has this list in full.", *lines]))
    reply.file = Attachment(name="problems.txt", data=str(error).encode())
    return reply


async def _build_tables_attachment(rules: Ruleset) -> Attachment:
    text = await asyncio.to_thread(serialize_ruleset, rules)
    return Attachment(name="tables.toml", data=text.encode())


def _compute_digest(rules: Ruleset) -> str:
    return sha256(msgspec.msgpack.encode(rules)).hexdigest()
