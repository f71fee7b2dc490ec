"""Matching of a file's retinues and players to those of the campaign."""

import re
from collections.abc import Mapping, Sequence

import discord
from msgspec.structs import replace

from bot.cogs.importing.payloads import ImportStep
from bot.ledger import access
from bot.ledger.requests import Caller
from bot.spreadsheets.roster import RetinueRoster
from bot.ui.context import Interaction, build_member, get_caller
from rules import limits
from rules.base import Member
from rules.errors import ActionRejectedError
from rules.model.actions import ImportRetinue, OpeningRecord
from rules.model.campaign import Campaign, Retinue
from rules.text import normalize_name

_MEMBER_ID_PATTERN = re.compile(r"(?:<@!?)?([0-9]{15,20})>?")


def validate_rosters(campaign: Campaign, caller: Caller, rosters: Sequence[RetinueRoster], retinue: str | None) -> None:
    """Reject `rosters` if `caller` cannot import that many, or if the `retinue` option cannot apply to them."""
    limits.validate_range("The number of retinues in one file", len(rosters), 1, limits.MAX_IMPORTED_RETINUES)
    if len(rosters) > 1:
        access.require_moderator(campaign, caller, f"import several retinues, and that file has {len(rosters)}")
        if retinue:
            raise ActionRejectedError(f"That file has {len(rosters)} retinues, so leave out the retinue option.")


async def find_players(
    interaction: Interaction, campaign: Campaign, rosters: Sequence[RetinueRoster]
) -> dict[str, Member]:
    """Return the member for each Player cell that has a member's id, or the name of exactly one known player."""
    caller = get_caller(interaction)
    if not access.is_moderator(campaign, caller):
        return {}
    known_members = {retinue.owner.id: retinue.owner for retinue in campaign.retinues.values()}
    known_members[caller.member.id] = caller.member
    players = {}
    for text in {roster.player for roster in rosters if roster.player}:
        if match := _MEMBER_ID_PATTERN.fullmatch(text):
            candidates = await _fetch_members(interaction, int(match[1]))
        else:
            key = normalize_name(text.removeprefix("@"))
            candidates = [member for member in known_members.values() if normalize_name(member.name) == key]
        if len(candidates) == 1:
            players[text] = candidates[0]
    return players


async def _fetch_members(interaction: Interaction, member_id: int) -> list[Member]:
    """Return the member with `member_id`, or an empty list for a bot or an id that Discord does not confirm."""
    assert interaction.guild
    try:
        member = await interaction.guild.fetch_member(member_id)
    except discord.HTTPException:
        return []
    return [] if member.bot else [build_member(member)]


def build_import_step(
    campaign: Campaign, caller: Caller, roster: RetinueRoster, players: Mapping[str, Member], retinue_option: str | None
) -> ImportStep:
    """Return the step that imports `roster` into the retinue that it names, or else into a new one."""
    action = _build_action(roster)
    player = players.get(roster.player or "")
    retinue_name = retinue_option or roster.name
    if retinue_option or (roster.name and campaign.find_retinue_by_name(roster.name)):
        retinue = access.resolve_action_retinue(campaign, caller, action, retinue_name, owner=None)
        return _build_merge_step(action, retinue, caller.member)
    owner = player or caller.member
    default_retinue = campaign.find_active_retinue(owner.id)
    if not roster.name:
        return _build_merge_step(action, default_retinue, owner)
    action = replace(action, name=roster.name)
    if not player and access.is_moderator(campaign, caller):
        return ImportStep(action=replace(action, is_new=True, is_held=True), retinue_id=None, owner=owner)
    if default_retinue and default_retinue.name == default_retinue.owner.name:
        return _build_merge_step(action, default_retinue, owner)  # its first command founded it, so it has no name yet
    return ImportStep(action=replace(action, is_new=True), retinue_id=None, owner=owner)


def _build_merge_step(action: ImportRetinue, retinue: Retinue | None, owner: Member) -> ImportStep:
    if retinue:
        return ImportStep(action=action, retinue_id=retinue.id, owner=retinue.owner)
    return ImportStep(action=action, retinue_id=None, owner=owner)


def _build_action(roster: RetinueRoster) -> ImportRetinue:
    for stacks in roster.stash, *(fighter.gear for fighter in roster.fighters):
        limits.validate_range("The number of items in one list", len(stacks), 0, limits.MAX_RETINUE_STACKS)
    return ImportRetinue(
        fighters=roster.fighters,
        stash=roster.stash,
        crowns=roster.crowns or 0,
        relics=roster.relics or 0,
        record=OpeningRecord(wins=roster.wins or 0, draws=roster.draws or 0, losses=roster.losses or 0),
        roster_cost=roster.roster_cost,
    )
