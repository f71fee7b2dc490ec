"""Preparation of amendment and review rows. It needs the season's history, so it runs in a worker thread."""

from msgspec.structs import replace

from bot.ledger import hash_chain
from bot.ledger.prepare import build_hashed_entry, validate_request
from bot.ledger.requests import ActionRequest, SubmitResult
from bot.storage.transaction import StoredRow
from rules.amendments.amend import build_amendment_events, check_unamended, get_repair_target, get_rolled_dice
from rules.amendments.fixes import build_scenario_events, check_duplicate_gain
from rules.amendments.undo import get_undo_target
from rules.battles.seats import validate_seat_count
from rules.errors import ActionRejectedError
from rules.model.actions import AnyAction, Fix, KeepDice, Repair, Review, Survive, Undo
from rules.model.context import RuleContext
from rules.model.events import DiceKept, Events, OpponentReplaced
from rules.model.preconditions import ConfirmationTopic
from rules.projections.history import History
from rules.projections.review import review_entry
from rules.tables.dice import DiceRollCache, Roller


def prepare_amendment_rows(
    history: History, request: ActionRequest, roller: Roller
) -> tuple[list[StoredRow], SubmitResult, History]:
    """Return the rows to save for `request`, its result, and `history` with the new entry applied."""
    context, _ = validate_request(history.campaign, request, roller)
    check_unamended(history, request.preconditions)
    action = request.action
    if isinstance(action, Review):
        return _append_entry(
            history, request, action, context, (review_entry(history, action.entry, request.caller.member, request.at),)
        )
    if isinstance(action, Undo):
        retinue = context.retinue if context.retinue_id else None
        target = get_undo_target(history, action, retinue, request.caller.member.id, request.at)
    else:
        assert isinstance(action, Repair)
        target = get_repair_target(history, action)
    if (
        isinstance(action, Fix)
        and not action.settle
        and ConfirmationTopic.ALREADY_GAINED not in request.preconditions.answered
    ):
        check_duplicate_gain(history, target, action)

    if isinstance(action, Fix) and action.opponent and isinstance(target.action, Survive):
        battle = history.campaign.battles.by_entry_id[target.entry.id]
        rolled_seats = tuple(seat for seat in battle.seats if seat.roll)
        validate_seat_count(replace(battle, seats=rolled_seats).add_sides([action.opponent]))

    earlier_dice = get_rolled_dice(history, target)
    dice_cache = DiceRollCache(roller, earlier_dice)
    context = RuleContext(
        campaign=history.campaign, retinue_id=target.entry.retinue, dice_cache=dice_cache, now=request.at
    )
    try:
        events = build_amendment_events(history, target, action, dice_cache)
    except ActionRejectedError as rejection:
        if dice_cache.dice == earlier_dice:
            raise
        # Persist the new dice, or a moderator could reroll by submitting fixes that are certain to be rejected.
        kept = DiceKept(faces=tuple(face for faces in dice_cache.dice.values() for face in faces))
        rows, result, history = _append_entry(history, request, KeepDice(entry=target.entry.number), context, (kept,))
        return rows, replace(result, rejection=rejection), history
    if isinstance(action, Fix) and action.opponent:
        events = (*events, OpponentReplaced(roll=target.entry.id, side=action.opponent))
    if isinstance(action, Fix):
        events = (*events, *build_scenario_events(target, action, events))
    return _append_entry(history, request, action, context, events)


def _append_entry(
    history: History, request: ActionRequest, action: AnyAction, context: RuleContext, events: Events
) -> tuple[list[StoredRow], SubmitResult, History]:
    row, entry = build_hashed_entry(request, action, context, events)
    history = history.apply_entries([entry])
    record = history.records[-1]
    rows: list[StoredRow] = [row]
    rows += (hash_chain.build_balance_row(request.guild_id, entry.season, change.after) for change in record.changes)
    return rows, SubmitResult(record=record, campaign=history.campaign), history
