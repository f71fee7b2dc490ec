"""Detect what a moderator should review about a battle."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

from rules.battles.candidates import SESSION_DURATION, WEEK_DURATION
from rules.battles.text import format_entry_id, format_results
from rules.model.battles import Battle, BattleIndex, BattleRoll
from rules.model.campaign import Campaign
from rules.model.effective_entry import AuditFinding, FindingReason
from rules.model.ids import parse_id

_GRACE_PERIOD = timedelta(days=3)  # for a named opponent to answer


def detect_battle_findings(campaign: Campaign, battle: Battle, now: datetime) -> Iterator[AuditFinding]:
    """Yield the findings about the rolls of `battle` that were made in the season of `campaign`."""
    rolls = battle.get_season_rolls(campaign.season)
    if not rolls:
        return
    is_in_grace = bool(battle.waiting_seats) and now - rolls[-1].at <= _GRACE_PERIOD
    if conflict := _find_conflict(battle, is_in_grace):
        reason, heading = conflict
        entries = tuple(roll.entry_number for roll in rolls)
        text = f"{heading}: {format_results(campaign, battle)}"
        yield AuditFinding(reason, text, entries=entries, raised_in=max(battle.updated_in, entries[-1]))
        return
    for roll in rolls:
        if roll.format == 1 or battle.is_confirmed(roll):  # format 1 had no way to clear a finding
            continue
        name = campaign.get_side_name(battle.get_seat(roll).side)
        for reason, text, related in _detect_unconfirmed(campaign, battle, roll, is_in_grace, now):
            raised_in = max([roll.entry_number, *related])
            yield AuditFinding(reason, f"{name} {text}", (roll.entry_number,), raised_in, related_entries=related)


def find_repeat(
    battles: BattleIndex, at: datetime, previous_roll_ids: Iterable[int]
) -> tuple[FindingReason, str, list[BattleRoll]] | None:
    """Return why an unconfirmed roll at `at` is too soon after its player's previous ones, and which they are."""
    previous = [battles.get_roll(roll_id) for roll_id in previous_roll_ids]
    if previous and at - (latest := previous[-1][0]).at < SESSION_DURATION:
        text = f"rolled again within 6 hours of #{latest.entry_number}, and no opponent bears it out"
        return FindingReason.REPEAT, text, [latest]
    unconfirmed = [roll for roll, battle in previous if at - roll.at <= WEEK_DURATION and not battle.is_confirmed(roll)]
    text = f"has {len(unconfirmed) + 1} rolls within 6 days that no opponent bears out"
    return (FindingReason.UNCONFIRMED, text, unconfirmed[-2:]) if len(unconfirmed) >= 2 else None


def _find_conflict(battle: Battle, is_in_grace: bool) -> tuple[FindingReason, str] | None:
    outcomes = [roll.result.outcome for roll in battle.rolls]
    # A seat that waits may be the winner's, but it does not put the finding off for ever.
    if len(outcomes) > 1 and set(outcomes) == {"lost"} and not is_in_grace:
        return FindingReason.NO_WINNER, "Nobody won"
    if battle.is_disputed:
        return FindingReason.DISPUTED, "One battle in two seasons" if battle.is_split_across_seasons else "Disputed"
    if battle.has_repeated_side:
        return FindingReason.ROLLED_TWICE, "One battle, rolled twice"
    if outcomes.count("won") > max(outcomes.count("lost"), 1) and not is_in_grace and not _could_be_allies(battle):
        return FindingReason.EXTRA_WINNERS, "More winners than losers"
    return None


def _could_be_allies(battle: Battle) -> bool:
    """Return whether the winners of `battle` could be one team, some of whose opponents have no seat in it."""
    wins = battle.wins
    winner_ids = {battle.get_seat(win).side.member.id for win in wins}
    if any(winner_ids.issubset(roll.opponent_ids) for roll in battle.rolls if roll not in wins):
        return True
    are_opposed = battle.has_merged_wins or any(winner_ids.intersection(win.opponent_ids) for win in wins)
    return len(wins) < len(battle.rolls) and (not are_opposed or wins[-1].at - wins[0].at < SESSION_DURATION)


def _detect_unconfirmed(
    campaign: Campaign, battle: Battle, roll: BattleRoll, is_in_grace: bool, now: datetime
) -> Iterator[tuple[FindingReason, str, tuple[int, ...]]]:
    """Yield each reason to review the unconfirmed `roll`, with its text and the numbers of the related entries."""
    for other in battle.seats:
        if other.declined_in:
            text = f"named {campaign.get_side_name(other.side)}, who says that it was not their battle"
            yield FindingReason.DECLINED, text, (other.declined_in,)

    seat = battle.get_seat(roll)
    if roll.result.outcome != "lost" and now - roll.at > _GRACE_PERIOD:
        for skipped in campaign.battles.get_waiting_battles(seat.side):
            if skipped.rolls and skipped.rolls[0].id < roll.id and not skipped.put_seat(seat).is_consistent:
                report = f"{format_entry_id(campaign, skipped.id)}: {format_results(campaign, skipped)}"
                text = f"{roll.result.description} in another battle, and has not answered {report}"
                yield FindingReason.SKIPPED_SEAT, text, ()
                break

    # One member's two retinues can fight each other, and their two rolls for that game are no repeat.
    previous_roll_ids = [roll_id for roll_id in roll.previous_rolls if roll_id not in battle.entry_ids]
    repeat = find_repeat(campaign.battles, roll.at, previous_roll_ids)
    if repeat and not is_in_grace and not roll.last_season:
        reason, text, earlier = repeat
        yield reason, text, tuple(each.entry_number for each in earlier if parse_id(each.id)[0] == campaign.season)
