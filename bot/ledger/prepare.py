"""Conversion of requests to rows, in memory and without I/O."""

from msgspec.structs import replace

from bot.ledger import access, hash_chain
from bot.ledger.requests import ActionRequest, SubmitResult
from bot.storage.schema import EntryRow
from bot.storage.transaction import StoredRow
from rules.actions import guards
from rules.actions.confirmations import check_confirmations
from rules.actions.dispatch import execute_action
from rules.actions.references import resolve_references
from rules.actions.retinues import build_founding
from rules.actions.survival_prompts import confirm_survival_roll
from rules.model.actions import AddRetinue, AnyAction, ImportRetinue, OpenSeason, Survive
from rules.model.campaign import Campaign
from rules.model.context import RuleContext
from rules.model.entry import Entry, RetinueFounding
from rules.model.events import Events
from rules.model.ids import build_id
from rules.projections.campaign import add_founded_retinue, apply_entry
from rules.tables.dice import DiceRollCache, Roller

_FIRST_SEASON = OpenSeason("Season 1")


def validate_request(
    campaign: Campaign, request: ActionRequest, roller: Roller
) -> tuple[RuleContext, RetinueFounding | None]:
    """Check the preconditions of `request`, and return the rule context and the founding of any new retinue."""
    action = request.action
    guards.check_season(campaign, action, request.caller.member.id, request.preconditions)
    access.check_permissions(campaign, request.caller, action)
    retinue = None
    if action.for_retinue:
        retinue = access.resolve_action_retinue(campaign, request.caller, action, request.retinue, request.owner)
    if not retinue and not (action.for_retinue and action.founds_retinue):
        return RuleContext(campaign=campaign, retinue_id=None, dice_cache=DiceRollCache(roller), now=request.at), None

    founded = None
    is_addition = isinstance(action, AddRetinue) or (isinstance(action, ImportRetinue) and action.is_new)
    if retinue and not is_addition:
        retinue_id = retinue.id
    else:
        retinue_id = build_id(campaign.season, campaign.last_entry_number + 1)
        owner = retinue.owner if retinue else request.owner or request.caller.member
        name = action.name if isinstance(action, AddRetinue | ImportRetinue) and is_addition else None
        founded = build_founding(campaign, owner, name, is_held=isinstance(action, ImportRetinue) and action.is_held)
        campaign = add_founded_retinue(campaign, retinue_id, founded)
    context = RuleContext(campaign=campaign, retinue_id=retinue_id, dice_cache=DiceRollCache(roller), now=request.at)
    guards.check_retinue(campaign, context.retinue, action, request.preconditions, request.at)
    return context, founded


def build_hashed_entry(
    request: ActionRequest,
    action: AnyAction,
    context: RuleContext,
    events: Events,
    founded: RetinueFounding | None = None,
) -> tuple[EntryRow, Entry]:
    """Return the row and the entry for `action`, chained to the head hash of `context.campaign`."""
    campaign = context.campaign
    opens_season = isinstance(action, OpenSeason)
    entry = Entry(
        season=campaign.season + 1 if opens_season else campaign.season,
        number=1 if opens_season else campaign.last_entry_number + 1,
        at=request.at,
        actor=request.caller.member,
        action=action,
        facts=events,
        retinue=context.retinue_id,
        founded=founded,
        dice=context.dice_cache.dice,
    )
    # A first command opens the season as well, and the interaction belongs to the command.
    interaction = None if action is _FIRST_SEASON or request.is_additional else request.interaction_id
    return hash_chain.hash_entry(request.guild_id, interaction, campaign.head_hash, entry)


def prepare_rows(campaign: Campaign, request: ActionRequest, roller: Roller) -> tuple[list[StoredRow], SubmitResult]:
    """Return the rows to save for `request` and its result, or raise `ActionRejectedError`."""
    rows: list[StoredRow] = []
    if not campaign.season and not isinstance(request.action, OpenSeason):
        context = RuleContext(campaign=campaign, retinue_id=None, dice_cache=DiceRollCache(roller), now=request.at)
        row, entry = build_hashed_entry(request, _FIRST_SEASON, context, execute_action(_FIRST_SEASON, context))
        campaign, _ = apply_entry(campaign, entry)
        rows.append(row)

    context, founded = validate_request(campaign, request, roller)
    action = resolve_references(request.action, context)
    if isinstance(action, Survive):
        action = confirm_survival_roll(campaign, context.retinue, action, request.preconditions, request.at)
    if context.retinue_id:
        check_confirmations(campaign, context.retinue, action, request.caller.member.id, request.preconditions)
    events = execute_action(action, context)
    guards.check_price(request.preconditions, events)
    row, entry = build_hashed_entry(request, action, context, events, founded)
    after, record = apply_entry(campaign, entry)
    rows.append(row)

    # Only create the cursor. The log worker moves or ends it, after handling the old channel's backlog.
    if after.settings.log_channel and not campaign.settings.log_channel:
        rows.append(hash_chain.build_log_cursor(request.guild_id, after, last_sent_number=entry.number - 1))
    rows += (hash_chain.build_balance_row(request.guild_id, after.season, change.after) for change in record.changes)
    if isinstance(action, OpenSeason):
        rows += (
            hash_chain.build_balance_row(request.guild_id, after.season, retinue) for retinue in after.retinues.values()
        )
    return rows, SubmitResult(record=record, campaign=after)


def prepare_group_rows(
    campaign: Campaign, request: ActionRequest, roller: Roller
) -> tuple[list[StoredRow], SubmitResult]:
    """Return the result of `prepare_rows` for `request` and its additional requests. One rejection rejects them all."""
    rows, first_result = prepare_rows(campaign, request, roller)
    campaign = first_result.campaign
    results = []
    for additional_request in request.additional:
        additional_rows, result = prepare_rows(campaign, replace(additional_request, is_additional=True), roller)
        rows += additional_rows
        results.append(replace(result, previous_campaign=campaign))
        campaign = result.campaign
    return rows, replace(first_result, additional=tuple(results))
