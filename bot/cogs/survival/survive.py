"""`/survive`: collect a Survival Roll's inputs from the command and, where some are missing, from its modal."""

import discord
from discord.app_commands import command, describe
from msgspec.structs import replace

from bot.cogs.cards.entry_embed import render_entry_embed
from bot.cogs.pipeline.respond import respond_to_interaction
from bot.cogs.pipeline.router import ButtonHandlers, FeatureCog, ModalRoute, ModalRoutes
from bot.cogs.pipeline.submission import Response, Submission
from bot.cogs.survival.modal import (
    build_survival_modal,
    find_draft_result,
    get_draft_battle_id,
    resolve_draft_scenario,
    resolve_draft_side,
)
from bot.cogs.survival.payloads import (
    RepostRollPayload,
    SurvivalDraftPayload,
    compute_result_checksum,
    compute_scenario_checksum,
)
from bot.cogs.survival.rewards import read_reward_fields
from bot.ui.context import Interaction, ViewContext, get_guild_id, get_selected_players, load_view_context
from bot.ui.modals import ModalValues
from bot.ui.options import (
    DAYS_AGO_DESCRIPTION,
    MODIFIER_DESCRIPTION,
    OPPONENT_RETINUE_DESCRIPTION,
    RETINUE_DESCRIPTION,
    SCENARIO_DESCRIPTION,
    AmountOption,
    BattleOption,
    DaysAgoOption,
    ModifierOption,
    ResultOption,
    RetinueOption,
    ScavengersOption,
    ScenarioOption,
    parse_battle_id,
)
from bot.ui.replies import Reply
from rules import limits
from rules.actions import guards
from rules.actions.survival import count_scavengers, has_only_kept_dice
from rules.base import Member
from rules.battles.seats import get_joinable_battle
from rules.battles.selection import find_implied_battle
from rules.errors import ActionRejectedError
from rules.model.actions import Side, Survive
from rules.model.battles import Battle
from rules.model.campaign import Campaign
from rules.model.preconditions import ConfirmationTopic
from rules.tables.dice import parse_table_dice
from rules.tables.results import Result, parse_result


class SurviveCog(FeatureCog):
    @command()
    @describe(
        result="How the battle ended",
        scavengers="Fighters Active at the end, and not escorting a patient",
        scenario=SCENARIO_DESCRIPTION,
        scenario_relics="Relics that the scenario gave you; by default, the saved scenario's",
        scenario_crowns="Crowns that the scenario gave you; by default, the saved scenario's",
        opponent="Who you played; the form takes up to five",
        battle="A battle that waits for your roll",
        opponent_retinue=OPPONENT_RETINUE_DESCRIPTION,
        days_ago=DAYS_AGO_DESCRIPTION,
        dice="Dice rolled at the table, like 6 4 1",
        modifier=MODIFIER_DESCRIPTION,
        retinue=RETINUE_DESCRIPTION,
    )
    async def survive(
        self,
        interaction: Interaction,
        result: ResultOption = None,
        scavengers: ScavengersOption | None = None,
        scenario: ScenarioOption = None,
        scenario_relics: AmountOption | None = None,
        scenario_crowns: AmountOption | None = None,
        opponent: discord.User | None = None,
        battle: BattleOption = None,
        opponent_retinue: RetinueOption = None,
        days_ago: DaysAgoOption = 0,
        dice: str | None = None,
        modifier: ModifierOption = 0,
        retinue: RetinueOption = None,
    ) -> None:
        """Make your Survival Roll and bank the rewards."""

        async def parse_options() -> Response:
            context = await load_view_context(interaction)
            campaign = context.campaign
            draft = SurvivalDraftPayload(
                season_token=campaign.season_token or None,
                retinue=campaign.get_retinue(retinue).id if retinue else None,
                scavengers=scavengers,
                scenario_relics=scenario_relics,
                scenario_crowns=scenario_crowns,
                opponent=opponent.id if opponent else None,
                modifier=modifier,
                opponent_retinues=(campaign.get_retinue(opponent_retinue).id,) if opponent_retinue else (),
                days_ago=days_ago,
                scenario=compute_scenario_checksum(campaign.get_scenario(scenario)) if scenario else None,
            )
            draft = _add_selected_names(draft.replace_dice(parse_table_dice(dice)), campaign, interaction)
            if battle:
                draft = replace(draft, battle=parse_battle_id(campaign, battle, resolve_draft_side(draft, context)))
            if result:
                parsed = parse_result(result, campaign.rules) or _find_settled_win(draft, context)
                draft = replace(draft, result=compute_result_checksum(parsed))
            return _process_draft(draft, context)

        await respond_to_interaction(interaction, parse_options(), public=True)

    @staticmethod
    def get_button_handlers() -> ButtonHandlers:
        return {SurvivalDraftPayload: handle_draft_button, RepostRollPayload: repost_roll}

    @staticmethod
    def get_modal_routes() -> ModalRoutes:
        return {SurvivalDraftPayload: ModalRoute(build_survival_modal, submit_survival_modal)}


async def handle_draft_button(draft: SurvivalDraftPayload, interaction: Interaction) -> Response:
    if draft.last_seen_entry is not None and not draft.is_modal_requested:
        # This button answered the battle question. Those of release 0.2.0 and earlier do not list its topics.
        draft = replace(draft, answered=(*draft.answered, ConfirmationTopic.BATTLE, ConfirmationTopic.UNNAMED))
    return _process_draft(draft, await load_view_context(interaction))


async def submit_survival_modal(draft: SurvivalDraftPayload, interaction: Interaction, values: ModalValues) -> Response:
    context = await load_view_context(interaction)
    draft = replace(
        read_reward_fields(draft, values),
        result=values.get_id("result"),
        scavengers=None,
        scavenger_ids=values.get_ids("scavenger_ids"),
    )
    if not find_draft_result(draft, context.campaign):
        raise ActionRejectedError("That location has been removed since the form opened. Use /survive again.")
    if values.get_text("dice"):
        draft = draft.replace_dice(parse_table_dice(values.get_text("dice")))
    if draft.scavenger_ids:
        draft = replace(draft, scavengers=len(draft.scavenger_ids))
    elif values.get_text("scavengers") or not draft.dice:
        draft = replace(draft, scavengers=values.parse_amount("scavengers", "Scavengers", limits.MAX_SCAVENGERS))
    if values.get_ids("opponent") or not draft.battle:
        draft = draft.replace_opponents(values.get_ids("opponent"))
    return _process_draft(_add_selected_names(draft, context.campaign, interaction), context)


def _process_draft(draft: SurvivalDraftPayload, context: ViewContext) -> Response:
    """Return the roll if `draft` is complete, and otherwise its modal."""
    campaign = context.campaign
    result = find_draft_result(draft, campaign)
    scavengers = count_scavengers(draft.scavengers, draft.dice) if draft.dice else draft.scavengers
    if draft.is_modal_requested or not result or scavengers is None:
        return build_survival_modal(draft, context)
    roll = Survive(
        result=result,
        scavengers=scavengers,
        scenario_relics=draft.scenario_relics,
        scenario_crowns=draft.scenario_crowns,
        opponents=_resolve_opponents(draft, campaign),
        modifier=draft.modifier,
        table_dice=draft.dice,
        kept_only=has_only_kept_dice(draft.dice, scavengers),
        battle=get_draft_battle_id(draft, campaign),
        days_ago=draft.days_ago,
        last_season=draft.last_season,
        scenario=resolve_draft_scenario(draft, campaign),
        scavenger_ids=draft.scavenger_ids,
    )
    side = resolve_draft_side(draft, context)
    return Submission(
        roll, side.retinue_id, draft.build_preconditions(), owner=None if side.retinue_id else draft.player
    )


def _find_settled_win(draft: SurvivalDraftPayload, context: ViewContext) -> Result | None:
    """Return the win that a bare `Won` means, if the draft's battle or scenario settles the location."""
    campaign = context.campaign
    side = resolve_draft_side(draft, context)
    scenario = resolve_draft_scenario(draft, campaign)
    battle: Battle | None
    if draft.battle:
        battle = get_joinable_battle(campaign, draft.battle, side)
    else:
        win = Survive(result=Result("won"), opponents=_resolve_opponents(draft, campaign), scenario=scenario)
        battle = find_implied_battle(campaign, side, win, context.now)
    if battle and battle.known_location:
        return Result("won", battle.known_location)
    return Result("won") if scenario or (battle and battle.scenario) else None


def _add_selected_names(
    draft: SurvivalDraftPayload, campaign: Campaign, interaction: Interaction
) -> SurvivalDraftPayload:
    """Keep the names of the selected members who have no retinue, since Discord sends a name only on selection."""
    members = [member for member in get_selected_players(interaction) if not campaign.find_active_retinue(member.id)]
    return replace(draft, names=tuple(dict.fromkeys((*members, *draft.names))))


def _resolve_opponents(draft: SurvivalDraftPayload, campaign: Campaign) -> tuple[Side, ...]:
    names = {member.id: member.name for member in draft.names}
    members = [Member(id=str(member_id), name=names.get(str(member_id), "")) for member_id in draft.opponents]
    return campaign.get_opponent_sides(members, draft.opponent_retinues)


async def repost_roll(payload: RepostRollPayload, interaction: Interaction) -> Reply:
    history = await interaction.client.ledger.get_history(get_guild_id(interaction))
    campaign = history.campaign
    guards.check_season_token(campaign, payload.season_token)
    roll = history.get_record(payload.entry)
    return Reply([render_entry_embed(roll, campaign=campaign, shown_at=interaction.created_at)], public=True)
