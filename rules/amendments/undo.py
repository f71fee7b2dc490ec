"""Selection and confirmation of the target of `/undo`."""

from bisect import bisect_right
from collections.abc import Iterator
from datetime import datetime, timedelta

from rules.base import MemberId
from rules.errors import ActionRejectedError
from rules.model.actions import ActionKind, KeepDice, Undo
from rules.model.campaign import Retinue
from rules.model.confirmation import ConfirmationChoice, ConfirmationRequired
from rules.model.effective_entry import EffectiveEntry
from rules.model.events import Rolled, filter_events
from rules.model.preconditions import ConfirmationTopic
from rules.projections.history import History

_MAX_UNCONFIRMED_AGE = timedelta(hours=1)
_NOTHING_TO_UNDO = (
    "You have nothing to undo in this post-game. "
    "A roll is never undone, but a moderator can correct one with /ledger fix, "
    "and take back anything earlier with /ledger void."
)


def get_undo_target(
    history: History, undo: Undo, retinue: Retinue | None, actor: MemberId, now: datetime
) -> EffectiveEntry:
    """Return the latest entry by `actor` that is not a roll, within the current post-game of `retinue`."""
    warning = None
    for record in _iter_undo_candidates(history, retinue, actor):
        entry = record.entry
        if record.is_void or isinstance(record.action, KeepDice):
            continue
        if retinue and entry.actor.id != actor:
            warning = f"{entry.actor.name} has changed {retinue.name} since, in #{entry.number}."
        elif filter_events(Rolled, record.events):
            warning = f"Your #{entry.number} is a roll, and a roll is never undone."
        elif record.action.undoable:
            if now - entry.at > _MAX_UNCONFIRMED_AGE:
                warning = warning or "You have done nothing in the last hour."
            _check_undo_confirmed(record, undo, warning)
            return record
        elif not isinstance(record.action, Undo):
            warning = f"Your #{entry.number} is a moderator's entry, which /undo does not take back."
    raise ActionRejectedError(_NOTHING_TO_UNDO)


def _iter_undo_candidates(history: History, retinue: Retinue | None, actor: MemberId) -> Iterator[EffectiveEntry]:
    """Return the post-game entries of `retinue`, newest first, or the battle answers of `actor` if it is None."""
    if not retinue:
        answers = map(history.get_record, reversed(history.find_entry_numbers(player=actor, kind=ActionKind.BATTLE)))
        return (record for record in answers if record.entry.retinue is None)
    numbers = history.find_entry_numbers(retinue=retinue.id)
    records = map(history.get_record, reversed(numbers[bisect_right(numbers, retinue.post_game.id) :]))
    return (record for record in records if record.entry.retinue == retinue.id)  # only its giver undoes a gift


def _check_undo_confirmed(target: EffectiveEntry, undo: Undo, warning: str | None) -> None:
    number = target.entry.number
    if target.amendments:
        raise ActionRejectedError(f"A moderator restored #{number}, so only a moderator can void it.")
    if undo.entry is not None and undo.entry != number:
        raise ActionRejectedError(f"#{undo.entry} is already undone, or is no longer your latest. Use /undo again.")
    if undo.entry is None and warning:
        choice = ConfirmationChoice("Undo it", Undo(entry=number))
        raise ConfirmationRequired(
            f"{warning}\n/undo would take back #{number}, below.",
            ConfirmationTopic.UNDO,
            [choice],
            related_entry_number=number,
        )
