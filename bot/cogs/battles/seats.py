"""The buttons that answer a seat: Roll mine and Not my battle."""

from bot.cogs.battles.payloads import ClaimSeatPayload, DeclineSeatPayload, RollMinePayload, SeatPayload
from bot.cogs.cards.buttons import build_roll_mine_button
from bot.cogs.pipeline.router import ButtonHandlers, FeatureCog
from bot.cogs.pipeline.submission import Response, Submission
from bot.cogs.survival.modal import build_survival_modal
from bot.cogs.survival.payloads import SurvivalDraftPayload
from bot.ledger import access
from bot.ui.context import Interaction, ViewContext, load_view_context
from bot.ui.replies import Button, Reply, build_notice
from rules.actions import guards
from rules.battles.candidates import list_agreeing_rolls
from rules.battles.seats import get_battle, get_joinable_battle
from rules.battles.selection import ask_if_already_rolled
from rules.battles.text import format_roll_summary
from rules.errors import ActionRejectedError
from rules.model.actions import DeclineBattle, MoveRoll, Side
from rules.model.battles import Battle
from rules.model.campaign import Campaign
from rules.model.confirmation import ConfirmationChoice, ConfirmationRequired, SurvivalModalRequest
from rules.model.ids import build_id
from rules.model.preconditions import NO_PRECONDITIONS, ConfirmationTopic, Preconditions
from rules.text import format_list


class SeatsCog(FeatureCog):
    @staticmethod
    def get_button_handlers() -> ButtonHandlers:
        return {RollMinePayload: handle_roll_mine, ClaimSeatPayload: claim_seat, DeclineSeatPayload: decline_seat}


async def handle_roll_mine(payload: RollMinePayload, interaction: Interaction) -> Response:
    """Open the modal for the caller's seat, unless one of their rolls could already be for it."""
    context = await load_view_context(interaction)
    campaign = context.campaign
    battle = _resolve_battle(campaign, payload.entry_ref.season_token, payload.entry_ref.post_game)
    sides = list(dict.fromkeys(_list_playable_sides(context, battle, payload)))
    if not sides:
        return _build_not_seated_reply(context, battle)
    if len(sides) > 1:
        reply = build_notice("Whose roll are you making?")
        reply.buttons = [
            build_roll_mine_button(campaign, battle, side, f"Roll for {campaign.get_side_name(side)}")
            for side in sides[:25]
        ]
        return reply

    [side] = sides
    draft = SurvivalDraftPayload(
        season_token=campaign.season_token,
        retinue=side.retinue_id,
        battle=battle.id,
        player=None if side.retinue_id else side.member,
    )
    modal = build_survival_modal(draft, context)
    question = ask_if_already_rolled(campaign, side, battle, context.now)
    if not question:
        return modal
    raise ConfirmationRequired.combine(
        [question],
        ConfirmationChoice("Not my battle", DeclineBattle(battle=battle.id, side=side)),
        ConfirmationChoice("Another battle", SurvivalModalRequest(battle=battle.id)),
        retinue_id=side.retinue_id,
    )


async def decline_seat(payload: DeclineSeatPayload, interaction: Interaction) -> Submission:
    """Close a seat. A member who has rolled for a game like it is first offered that roll."""
    context = await load_view_context(interaction)
    campaign = context.campaign
    battle, side = _resolve_seat(context, payload, payload.retinue)
    decline = DeclineBattle(battle=battle.id, side=side)
    question = ask_if_already_rolled(campaign, side, battle, context.now, is_declining=True)
    if question and not payload.confirmed:
        raise ConfirmationRequired.combine(
            [question], ConfirmationChoice("Not my battle", decline), retinue_id=side.retinue_id
        )
    return Submission(decline, side.retinue_id, Preconditions(season_token=campaign.season_token), owner=side.member)


async def claim_seat(payload: ClaimSeatPayload, interaction: Interaction) -> Submission:
    context = await load_view_context(interaction)
    guards.check_season_token(context.campaign, payload.season_token)
    battle, side = _resolve_seat(context, payload, None)
    move = MoveRoll(roll=build_id(context.campaign.season, payload.roll), battle=battle.id)
    return Submission(move, side.retinue_id, Preconditions(season_token=payload.season_token), owner=side.member)


def _resolve_battle(campaign: Campaign, season_token: int, entry_number: int) -> Battle:
    if season_token == campaign.battles.previous_season_token:
        return get_battle(campaign, build_id(campaign.season - 1, entry_number))
    guards.check_season_token(campaign, season_token, "If you have yet to roll for it, use /survive.")
    return get_battle(campaign, build_id(campaign.season, entry_number))


def _resolve_seat(context: ViewContext, payload: SeatPayload, retinue_id: int | None) -> tuple[Battle, Side]:
    campaign = context.campaign
    battle = _resolve_battle(campaign, payload.season_token, payload.entry)
    for side in _filter_sides(_list_sides(campaign, battle), payload.member, retinue_id):
        access.resolve_playable_retinue(campaign, context.caller, side.retinue_id, NO_PRECONDITIONS, side.member)
        return get_joinable_battle(campaign, battle.id, side), side
    raise ActionRejectedError("That battle no longer has that seat. /treasury has today's buttons.")


def _list_playable_sides(context: ViewContext, battle: Battle, payload: RollMinePayload) -> list[Side]:
    """Return the sides that the caller means: their own or, for a moderator, those that have yet to roll."""
    campaign = context.campaign
    sides = _list_sides(campaign, battle)
    empty_sides = [side for side, seat in zip(sides, battle.seats, strict=True) if not seat.roll]
    caller_id = int(context.caller.member.id)
    is_moderator = access.is_moderator(campaign, context.caller)
    named_sides = _filter_sides(sides, payload.member, payload.retinue)
    if named_sides and (is_moderator or int(named_sides[0].member.id) == caller_id):
        return named_sides[:1]
    own_sides = _filter_sides(empty_sides, caller_id, None)
    if not own_sides and is_moderator and empty_sides:
        return [campaign.get_current_side(seat.side) for seat in battle.waiting_seats] or empty_sides
    if not own_sides and len(battle.rolls) > 1:
        return _filter_sides(sides, caller_id, None)[:1]  # which is then rejected, with their roll's card
    return own_sides


def _list_sides(campaign: Campaign, battle: Battle) -> list[Side]:
    return [campaign.get_current_side(seat.side) for seat in battle.seats]


def _filter_sides(sides: list[Side], member_id: int, retinue_id: int | None) -> list[Side]:
    if retinue_id:
        return [side for side in sides if side.retinue_id == retinue_id]
    return [side for side in sides if int(side.member.id) == member_id]


def _build_not_seated_reply(context: ViewContext, battle: Battle) -> Reply:
    """Return a reply that lists the seated sides, with a roll button for a member who played but was not named."""
    campaign = context.campaign
    reporter, *opponents = _list_sides(campaign, battle)
    names = [campaign.get_side_name(seat.side) for seat in battle.waiting_seats] or map(
        campaign.get_side_name, opponents
    )
    lines = [
        f"Roll mine is for the opponent on that card: {format_list([*names] or ['nobody'])}.",
        "For a battle of your own, use /survive.",
    ]
    buttons = []
    if reporter.retinue_id and not _filter_sides([reporter, *opponents], int(context.caller.member.id), None):
        draft = SurvivalDraftPayload(
            season_token=campaign.season_token,
            opponent_retinues=(reporter.retinue_id,),
            answered=(ConfirmationTopic.NO_SEAT,),
        )
        buttons.append(Button(f"I played {reporter.retinue_name}", draft))
        side = campaign.get_member_side(context.caller.member)
        for roll in list_agreeing_rolls(campaign.battles, side, battle, context.now):
            lines.append(f"You may have rolled for it already: {format_roll_summary(campaign, roll, context.now)}")
    reply = build_notice("\n".join(lines))
    reply.buttons = buttons
    return reply
