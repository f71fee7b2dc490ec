"""Handlers that create, rename, retire and transfer a retinue."""

from collections.abc import Iterator

from rules import limits
from rules.base import Member
from rules.errors import ActionRejectedError
from rules.model.actions import AddRetinue, EditRetinue, OpeningRecord, SetUp
from rules.model.campaign import Campaign, Retinue
from rules.model.context import RuleContext
from rules.model.entry import RetinueFounding
from rules.model.events import AnyEvent, Banked, RetinueEdited, RetinuePreferred
from rules.text import casefold_name, normalize_name, normalize_whitespace

_NUMBER_SUFFIX_LENGTH = 4  # characters


def build_founding(
    campaign: Campaign, owner: Member, name: str | None = None, *, is_held: bool = False
) -> RetinueFounding:
    """Return the founding of a retinue called `name` or, so that no setup is required, named after `owner`."""
    if not is_held and len(campaign.list_played_retinues(owner.id)) >= limits.MAX_RETINUES_PER_PLAYER:
        raise ActionRejectedError(
            f"A player can have {limits.MAX_RETINUES_PER_PLAYER} retinues in a season at most, retired ones included.\n"
            "Bring one back with /retinue edit and retired:False."
        )
    if len(campaign.retinues) >= limits.MAX_RETINUES:
        raise ActionRejectedError(
            f"A season holds {limits.MAX_RETINUES} retinues at most.\n"
            "A moderator can hand one on with /retinue edit, or start a new season."
        )
    if name is not None:
        _check_name_unused(campaign, name)
        return RetinueFounding(name=limits.validate_name(name), owner=owner, is_held=is_held)
    used_names = {normalize_name(retinue.name) for retinue in campaign.retinues.values()}
    base_name = normalize_whitespace(owner.name)[: limits.MAX_NAME_LENGTH - _NUMBER_SUFFIX_LENGTH] or "Retinue"
    name = base_name
    number = 1
    while normalize_name(name) in used_names:
        number += 1
        name = f"{base_name} {number}"
    return RetinueFounding(name=name, owner=owner)


def check_retinue_unique(campaign: Campaign, retinue: Retinue) -> None:
    """Reject `retinue` if its name is a duplicate."""
    for other in campaign.retinues.values():
        if other.id != retinue.id and casefold_name(other.name) == casefold_name(retinue.name):
            raise _build_duplicate_name_error(other)


def set_up_retinue(setup: SetUp | AddRetinue, context: RuleContext) -> Iterator[AnyEvent]:
    """Name the retinue, and add any opening balance and opening record in `setup`."""
    limits.validate_range("Crowns", setup.crowns)
    limits.validate_range("Relics", setup.relics)
    name = limits.validate_name(setup.name)
    record = validate_opening_record(setup.record)
    if record and context.retinue.opening_record:
        raise ActionRejectedError(
            f"{context.retinue.name} already has its opening wins, draws and losses for this season.\n"
            f"{_format_undo_advice(context.retinue)}A moderator can take that entry back with /ledger void."
        )
    if not (setup.crowns or setup.relics):
        yield validate_edit(context, RetinueEdited(name=name, opening_record=record))
        return
    if context.retinue.opening_balance:
        raise ActionRejectedError(
            f"{context.retinue.name} already has its opening balance for this season, typed in or carried over.\n"
            f"{_format_undo_advice(context.retinue)}A moderator can correct it with /ledger adjust. "
            "/gain adds to the treasury, and /retinue edit renames."
        )
    yield validate_edit(context, RetinueEdited(name=name, opening_balance=True, opening_record=record))
    yield Banked(crowns=setup.crowns, relics=setup.relics)


def validate_opening_record(record: OpeningRecord) -> OpeningRecord | None:
    """Return `record`, or None if it has no results."""
    for label, result_count in (("Wins", record.wins), ("Draws", record.draws), ("Losses", record.losses)):
        limits.validate_range(label, result_count, 0, limits.MAX_OPENING_RESULTS)
    return None if record == OpeningRecord() else record


def _format_undo_advice(retinue: Retinue) -> str:
    """Return advice to undo the setup of `retinue` if that is its latest step, or else ""."""
    steps = retinue.post_game.steps
    if steps and isinstance(steps[-1].action, SetUp | AddRetinue):
        return "If you have just mistyped it, use /undo. "
    return ""


def edit_retinue(edit: EditRetinue, context: RuleContext) -> Iterator[AnyEvent]:
    retinue = context.retinue
    if edit == EditRetinue():
        raise ActionRejectedError("Say what to change: name, roster_cost, retired or owner.")
    if edit.retired is True and retinue.retired:
        raise ActionRejectedError(f"{retinue.name} is already retired.")
    if edit.retired is False and not retinue.retired:
        raise ActionRejectedError(f"{retinue.name} is not retired.")
    name = None
    if edit.name is not None:
        name = limits.validate_name(edit.name)
    if edit.roster_cost is not None:
        limits.validate_range("Roster Cost", edit.roster_cost)
    retired = edit.retired
    if edit.owner and retinue.retired and retired is None:
        retired = False  # a transfer reactivates the retinue
    change = RetinueEdited(name=name, roster_cost=edit.roster_cost, retired=retired, owner=edit.owner)
    yield validate_edit(context, change)


def use_retinue(context: RuleContext) -> Iterator[AnyEvent]:
    retinue = context.retinue
    if retinue.is_held:
        raise ActionRejectedError(
            f"{retinue.name} has no player yet.\n/retinue edit with owner hands it on, even to you."
        )
    if context.campaign.find_active_retinue(retinue.owner.id) is retinue:
        raise ActionRejectedError(f"{retinue.name} is already the default retinue of {retinue.owner.name}.")
    yield RetinuePreferred()


def validate_edit(context: RuleContext, edit: RetinueEdited) -> RetinueEdited:
    retinue = context.retinue
    check_retinue_unique(context.campaign, retinue.apply_edit(edit))
    # Two stored names may differ only by an accent, and stay as they are. A new name must differ by more.
    if edit.name and normalize_name(edit.name) != normalize_name(retinue.name):
        _check_name_unused(context.campaign, edit.name)
    return edit


def _check_name_unused(campaign: Campaign, name: str) -> None:
    for other in campaign.retinues.values():
        if normalize_name(other.name) == normalize_name(name):
            raise _build_duplicate_name_error(other)


def _build_duplicate_name_error(other: Retinue) -> ActionRejectedError:
    return ActionRejectedError(f"Another retinue is already called {other.name}.\nChoose another name.")
