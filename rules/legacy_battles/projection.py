"""Apply entries of formats 1 and 2 to the matcher's state. An amendment applies at its own position."""

from msgspec.structs import replace

from rules.legacy_battles import matching, operations
from rules.legacy_battles.model import Decline, LegacyBattle, LegacyIndex, Report
from rules.legacy_battles.pairing import assign_seat, infer_pairing, merge_opponent_reports
from rules.model.actions import SeatAction, Survive
from rules.model.campaign import Retinue
from rules.model.entry import Entry
from rules.model.events import (
    Amended,
    BattleFought,
    EntryVersion,
    RetinueEdited,
    SeatDeclined,
    SeatTaken,
    filter_events,
    get_last_event,
)

_MAX_LATEST_ROLLS = 20  # for each player


def apply_legacy_entry(
    battles: LegacyIndex, entry: Entry, before: Retinue | None, after: Retinue | None, *, is_void: bool
) -> LegacyIndex:
    event = entry.facts[0]
    if isinstance(entry.action, Survive) and before:
        return _apply_roll(battles, entry, entry.action, before)
    if isinstance(event, Amended) and event.target in battles.by_entry and before:
        battles = _apply_amendment(battles, event)
        return _transfer_seat_to_owner(battles, event.target, before)
    if isinstance(entry.action, SeatAction) and not is_void:
        for claim in filter_events(SeatTaken, entry.facts):
            battles = _apply_claim(battles, claim)
        for decline in filter_events(SeatDeclined, entry.facts):
            battles = _apply_decline(battles, entry, decline)
    if isinstance(event, RetinueEdited) and before and after:
        return _apply_retinue_edit(battles, before, after)
    return battles


def _apply_roll(battles: LegacyIndex, entry: Entry, roll: Survive, retinue: Retinue) -> LegacyIndex:
    player = retinue.owner
    report = Report(entry=entry.number, at=entry.at, player=player, result=roll.result)
    report = _build_report_version(report, EntryVersion(action=roll, facts=entry.facts))
    answers = roll.answers
    if entry.format == 1:
        battles = _close_stale_seats(battles, report)
        answers = answers or _find_same_day_dispute(battles, report)
    else:
        report = _mark_repeat_and_contradiction(battles, report, answers)

    battles = operations.replace_battles(battles, old=[], new=[LegacyBattle(reports=(report,))])
    latest_rolls = (*battles.latest_rolls.get(player.id, ()), report.entry)[-_MAX_LATEST_ROLLS:]
    battles = replace(battles, latest_rolls={**battles.latest_rolls, player.id: latest_rolls})
    if answers is not None and answers in battles.by_entry:
        battles = assign_seat(battles, report.entry, answers)
        return merge_opponent_reports(battles, report)
    return infer_pairing(battles, report.entry)


def _build_report_version(report: Report, roll: EntryVersion) -> Report:
    """Return `report` with the result, opponents and season of `roll`, and with no repeat or contradiction."""
    assert isinstance(roll.action, Survive)
    return Report(
        entry=report.entry,
        at=report.at,
        player=report.player,
        is_pairing_explicit=report.is_pairing_explicit,
        last_season=roll.action.last_season,
        result=get_last_event(BattleFought, roll.facts).result,
        named_opponents=tuple(opponent.member for opponent in roll.action.named_opponents),
    )


def _mark_repeat_and_contradiction(battles: LegacyIndex, report: Report, answers: int | None) -> Report:
    """Return `report` with `is_repeat` and `contradicted_entry` set."""
    if report.last_season:
        return report
    earlier = battles.get_active_rolls(report.player.id)
    if earlier and report.at - earlier[0].at < matching.SESSION_DURATION:
        report = replace(report, is_repeat=True)
    if answers is None:
        contradicted = matching.find_contradicted_report(battles, report)
        if contradicted and report.result.outcome != "lost":
            report = replace(report, contradicted_entry=contradicted.entry)
    return report


def _apply_claim(battles: LegacyIndex, claim: SeatTaken) -> LegacyIndex:
    """Merge the battles of the roll and the report in `claim`. If they conflict, move only the roll."""
    battles = _correct_misnamed_seat(battles, claim)
    roll = battles.get_report(claim.roll)
    old = battles.by_entry[claim.roll]
    new = battles.by_entry[claim.report]
    if old is new:
        return assign_seat(battles, claim.roll, claim.report)

    reporter_roll = old.find_player_report(battles.get_report(claim.report).player.id)
    if reporter_roll:
        battles = operations.replace_battles(
            battles, old=[old], new=[old.replace_report(replace(roll, unpaired_entry=reporter_roll.entry))]
        )

    others = [report for report in old.active_reports if report is not roll]
    conflicting_reports = [
        report for report in new.active_reports if any(each.player.id == report.player.id for each in others)
    ]
    is_with_named_opponents = roll.is_pairing_explicit or any(roll.has_named(report.player.id) for report in others)
    if not is_with_named_opponents or any(
        conflicting.is_pairing_explicit or conflicting.entry == claim.report for conflicting in conflicting_reports
    ):
        battles = operations.detach_roll(battles, claim.roll)
    else:
        for conflicting in conflicting_reports:  # inferred into a seat that another roll of its player fills
            battles = operations.detach_roll(battles, conflicting.entry)
    return assign_seat(battles, claim.roll, claim.report)


def _correct_misnamed_seat(battles: LegacyIndex, claim: SeatTaken) -> LegacyIndex:
    """Transfer the seat that the roll in `claim` opened to the claimed reporter, if it named the wrong player."""
    if claim.misnamed:
        battles = operations.detach_roll(battles, claim.roll)
    battle = battles.by_entry[claim.roll]
    claimed_battle = battles.by_entry[claim.report]
    is_declined = any(
        not each.is_duplicate and not claimed_battle.find_seated_player(each.player.id) for each in battle.declines
    )
    if not (claim.misnamed or is_declined) or len(battle.reports) > 1 or len(battle.players_without_roll) != 1:
        return battles
    reopened = replace(battle, declines=())
    battles = operations.replace_battles(battles, old=[battle], new=[reopened])
    return operations.transfer_seat(
        battles, reopened, battle.players_without_roll[0].id, battles.get_report(claim.report).player
    )


def _apply_decline(battles: LegacyIndex, entry: Entry, declined: SeatDeclined) -> LegacyIndex:
    inferred_roll = battles.by_entry[declined.report].find_player_report(declined.player.id)
    if inferred_roll:
        battles = operations.detach_roll(battles, inferred_roll.entry)
    battle = battles.by_entry[declined.report]
    decline = Decline(
        entry=entry.number, report=declined.report, player=declined.player, is_duplicate=bool(declined.same_as)
    )
    battles = operations.replace_battles(
        battles, old=[battle], new=[replace(battle, declines=(*battle.declines, decline))]
    )
    if inferred_roll:
        battles = infer_pairing(battles, inferred_roll.entry)
    return battles


def _apply_retinue_edit(battles: LegacyIndex, before: Retinue, after: Retinue) -> LegacyIndex:
    """Transfer a retinue's waiting seats to its new owner, and close them while it is retired."""
    player = before.owner.id
    retired_seats = dict(battles.retired_seats)
    waiting_reports = retired_seats.pop(before.id, ()) if before.retired else battles.seats.get(player, ())
    for report in waiting_reports:
        if before.retired:
            battles = operations.reopen_seat(battles, report, player)
        if after.owner.id != player:
            battles = operations.transfer_seat(battles, battles.by_entry[report], player, after.owner)
        if after.retired:
            battles = operations.close_seat(battles, report, after.owner.id)
    if after.retired:
        retired_seats[after.id] = waiting_reports
    return replace(battles, retired_seats=retired_seats)


def _apply_amendment(battles: LegacyIndex, amended: Amended) -> LegacyIndex:
    """Update the amended report, turn its declines into closed seats, and pair it again if necessary."""
    old_report = battles.get_report(amended.target)
    if amended.before and amended.after:
        fixed = _build_report_version(old_report, amended.after)
        if (
            fixed.result == old_report.result
            and fixed.named_opponents == old_report.named_opponents
            and fixed.last_season == old_report.last_season
        ):
            return battles
        if fixed.last_season and not old_report.is_pairing_explicit:
            battles = operations.detach_roll(battles, old_report.entry)
    if old_report.is_void and battles.by_entry[old_report.entry].find_player_report(old_report.player.id):
        battles = operations.detach_roll(battles, old_report.entry)  # it cannot return to a seat that has been filled
    battle = battles.by_entry[amended.target]
    old_report = battle.get_report(amended.target)
    if amended.after is None:
        new_report = replace(old_report, is_void=True)
    else:
        new_report = _build_report_version(old_report, amended.after)
    cleared_declines = [decline for decline in battle.declines if decline.report == old_report.entry]
    repaired = replace(
        battle.replace_report(new_report),
        declines=tuple(decline for decline in battle.declines if decline not in cleared_declines),
        closed_seats=(*battle.closed_seats, *(decline.player.id for decline in cleared_declines)),
    )
    battles = operations.replace_battles(battles, old=[battle], new=[operations.update_dispute(repaired)])

    has_new_opponents = {each.id for each in new_report.named_opponents} != {
        each.id for each in old_report.named_opponents
    }
    if has_new_opponents and not any(
        battle.find_player_report(battle.get_seat_holder(each).id) for each in new_report.named_opponents
    ):
        battles = operations.detach_roll(battles, new_report.entry)
    has_new_result = new_report.result != old_report.result or new_report.last_season != old_report.last_season
    if has_new_opponents or (has_new_result and len(battle.active_reports) == 1):
        battles = infer_pairing(battles, new_report.entry)
    return battles


def _transfer_seat_to_owner(battles: LegacyIndex, roll: int, retinue: Retinue) -> LegacyIndex:
    """Transfer the seat that a void `roll` reopens to the current owner of `retinue`."""
    battle = battles.by_entry[roll]
    player = battle.get_report(roll).player
    if player.id == retinue.owner.id or all(each.id != player.id for each in battle.waiting_players):
        return battles
    return operations.transfer_seat(battles, battle, player.id, retinue.owner)


# Format 1 had no seats, so its players could neither choose nor decline one.


def _close_stale_seats(battles: LegacyIndex, roll: Report) -> LegacyIndex:
    """Close the seats that are older than `MAX_REPORT_DELAY`, and the old ones that `roll` skips."""
    filled_battle = matching.find_waiting_seat(battles, roll)
    for player, reports in battles.seats.items():
        for entry in reports:
            age = roll.at - battles.get_report(entry).at
            is_skipped = (
                player == roll.player.id
                and age > matching.MAX_REPORT_GAP
                and battles.by_entry[entry] is not filled_battle
            )
            if age > matching.MAX_REPORT_DELAY or is_skipped:
                battles = operations.close_seat(battles, entry, player)
    return battles


def _find_same_day_dispute(battles: LegacyIndex, roll: Report) -> int | None:
    """Return the entry number of a contradicted report whose player `roll` names within a day."""
    contradicted = matching.find_contradicted_report(battles, roll)
    if contradicted and roll.has_named(contradicted.player.id) and roll.at - contradicted.at <= matching.ONE_DAY:
        return contradicted.entry
    return None
