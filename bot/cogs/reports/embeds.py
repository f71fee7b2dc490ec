"""Embeds for standings and pending steps, shared by `/standings` and `/campaign season`."""

from collections.abc import Sequence

import discord

from bot.ui.markdown import BoldText, Markup, escape_markdown, join_within_limit
from bot.ui.paging import build_page
from bot.ui.replies import EmbedColor, build_embed
from rules.battles.text import format_battle_label
from rules.model.actions import Side
from rules.model.battles import Battle, Holder
from rules.model.campaign import Campaign, Retinue
from rules.projections.standings import Standing
from rules.text import format_count, format_list

STANDINGS_PAGE_SIZE = 25  # retinues
# In characters. With their titles, the two embeds stay inside the 6,000 that one message holds.
_MAX_STANDINGS_LENGTH = 3900
_MAX_PENDING_STEPS_LENGTH = 1500
_LEGEND = "W, D, L: wins, draws and losses, ranked by wins, then draws, then fewest losses. Cost: Roster Cost."


def render_standings_embed(title: str, standings: Sequence[Standing], start: int = 0) -> tuple[discord.Embed, int]:
    """Return the page of `standings` from index `start`, and the number of retinues on it."""
    blocks = build_page(
        map(_format_standing, standings[start:]), max_blocks=STANDINGS_PAGE_SIZE, max_length=_MAX_STANDINGS_LENGTH
    )
    return build_embed(title, *blocks, color=EmbedColor.TREASURY, footer=_LEGEND), len(blocks)


def _format_standing(standing: Standing) -> str:
    retinue = standing.retinue
    heading = escape_markdown(BoldText(f"{standing.position} · {retinue.name}"))
    if retinue.owner.name != retinue.name:
        heading += f" · {escape_markdown(retinue.owner.name)}"
    if retinue.retired:
        heading += " (retired)"
    outcomes = standing.outcomes
    fields = [
        f"{outcomes['won']}W {outcomes['drew']}D {outcomes['lost']}L",
        format_count(retinue.crowns, "Crown"),
        format_count(retinue.relics, "Relic"),
    ]
    if standing.disputed_count:
        fields.insert(1, f"{standing.disputed_count} disputed")
    if retinue.roster_cost is not None:
        fields.append(f"Cost {retinue.roster_cost:,}")
    return Markup(f"{heading}\n{' · '.join(fields)}")


def render_pending_steps_embeds(campaign: Campaign) -> list[discord.Embed]:
    """Return one embed listing the retinues in `campaign` with a pending seat or step, or none if there are none."""
    lines = [_format_steps_line(campaign.get_side_name(side), steps) for side, steps in list_pending_sides(campaign)]
    if not lines:
        return []
    return [
        build_embed("Still to do", join_within_limit(lines, _MAX_PENDING_STEPS_LENGTH), color=EmbedColor.MODERATION)
    ]


def list_pending_sides(campaign: Campaign) -> list[tuple[Side, list[str]]]:
    """Return each side that has pending steps, with those steps. Sides with a pending roll come first."""
    sides: dict[Holder, Side] = {
        retinue.id: retinue.side for retinue in campaign.retinues.values() if not retinue.retired
    }
    for holder, battle_ids in campaign.battles.waiting.items():
        if isinstance(holder, str) and battle_ids and not campaign.find_active_retinue(holder):
            seats = campaign.battles.by_entry_id[battle_ids[0]].seats
            sides[holder] = next(seat.side for seat in seats if seat.side.holder == holder)
    sides_with_pending_rolls = []
    others = []
    for side in sides.values():
        battles = campaign.battles.get_waiting_battles(side)
        steps = _list_pending_steps(campaign.retinues[side.retinue_id]) if side.retinue_id else []
        if battles:
            sides_with_pending_rolls.append((side, [_format_pending_rolls(campaign, battles, side), *steps]))
        elif steps:
            others.append((side, steps))
    return sides_with_pending_rolls + others


def _format_pending_rolls(campaign: Campaign, battles: Sequence[Battle], side: Side) -> str:
    if len(battles) > 3:
        return f"roll for {len(battles)} battles"
    return "roll for " + format_list(format_battle_label(campaign, battle, side) for battle in battles)


def _list_pending_steps(retinue: Retinue) -> list[str]:
    steps = [item.name for item in retinue.items]
    steps += [step for _, step in retinue.get_pending_steps()]
    steps = list(dict.fromkeys(steps))
    if len(steps) > 4:
        return [*steps[:3], f"{len(steps) - 3} more"]
    return steps


def _format_steps_line(name: str, steps: list[str]) -> str:
    return Markup(f"{escape_markdown(BoldText(name))}: {escape_markdown(', '.join(steps))}")
