"""Boundary cases of the review queue, as specified in docs/moderating.md."""

import pytest

from rules.model.actions import (
    AddFighters,
    Adjust,
    ChooseFighter,
    EditRetinue,
    Fix,
    Gain,
    Restore,
    Review,
    Roll,
    Side,
    Survive,
    VisitMarket,
    Void,
)
from rules.model.effective_entry import FindingReason
from rules.model.ids import build_id
from rules.model.preconditions import ConfirmationTopic, Preconditions
from rules.projections.review import EntryLabel, get_labels, get_review_queue
from rules.tables.results import Result
from tests.support.game import ALICE, BOB, MOD


def list_findings(game):
    return [
        (number, finding.reason)
        for number, findings in get_review_queue(game.history, game.now).items()
        for finding in findings
    ]


def void_entry(game, record):
    game.submit_amendment(Void(record.entry.number, "mistake"))


def test_gain_above_largest_sale_is_flagged_unless_by_moderator(game):
    game.submit_action(Gain("loot", crowns=110, relics=8))
    crowns = game.submit_action(Gain("loot", crowns=111))
    relics = game.submit_action(Gain("loot", relics=9))
    game.submit_action(Gain("prize", crowns=500), MOD, retinue="Alice")

    assert list_findings(game) == [
        (crowns.entry.number, FindingReason.LARGE_GAIN),
        (relics.entry.number, FindingReason.LARGE_GAIN),
    ]


def test_scavengers_are_flagged_only_above_nonempty_roster_size(game):
    game.roll_survival(3, 4, 1, 1)
    game.submit_action(AddFighters(("Pike",)))
    game.roll_survival(3, 4, 1)
    excess_roll = game.roll_survival(3, 4, 1, 1)

    assert list_findings(game) == [(excess_roll.entry.number, FindingReason.SCAVENGERS)]


def test_moderator_action_is_flagged_only_for_own_retinue(game):
    game.submit_action(Gain("loot", crowns=1))
    game.submit_action(Adjust("prize", crowns=5), MOD, retinue="Alice")
    game.submit_action(EditRetinue(owner=BOB.member), MOD, retinue="Alice")
    transfer = game.submit_action(EditRetinue(owner=MOD.member), MOD, retinue="Alice")
    adjusted = game.submit_action(Adjust("prize", crowns=5), MOD, retinue="Alice")

    assert list_findings(game) == [
        (transfer.entry.number, FindingReason.OWN_RETINUE),
        (adjusted.entry.number, FindingReason.OWN_RETINUE),
    ]


def test_no_survivors_is_flagged_only_with_roster(game):
    def assign_mishap(fighter):
        game.roll_survival(1, 1)
        return game.submit_action(ChooseFighter(game.retinue.items[0].id, fighter))

    assign_mishap(None)
    game.submit_action(AddFighters(("Pike",)))
    assign_mishap("Pike")
    unassigned_mishap = assign_mishap(None)

    assert list_findings(game) == [(unassigned_mishap.entry.number, FindingReason.MISHAP)]


def test_expired_mishap_finding_references_both_rolls(game):
    mishap = game.roll_survival(1, 1).entry.number
    next_roll = game.roll_survival(3, 4).entry.number

    [finding] = get_review_queue(game.history, game.now)[next_roll]

    assert finding.reason == FindingReason.MISHAP
    assert finding.entries == (mishap, next_roll)


def test_only_first_matching_roll_is_flagged_as_replacing_void(game):
    game.submit_action(Gain("loot", crowns=1), BOB)
    game.submit_action(Gain("loot", crowns=1))
    void_entry(game, game.submit_action(Roll("d6")))
    game.submit_action(Roll("d6"), BOB)
    game.submit_action(VisitMarket(), dice=(4, 4))
    reroll = game.submit_action(Roll("d6"))
    game.submit_action(Roll("d6"))

    assert list_findings(game) == [(reroll.entry.number, FindingReason.REPLACES_VOID)]


@pytest.mark.parametrize(("minutes", "finding_count"), [(359, 1), (360, 0)])
def test_roll_is_flagged_as_replacing_void_only_within_six_hours(game, minutes, finding_count):
    void_entry(game, game.submit_action(VisitMarket(), dice=(1, 2)))
    game.advance_time(minutes=minutes)

    game.submit_action(VisitMarket(), dice=(6, 6))

    assert len(list_findings(game)) == finding_count


def test_fixed_restored_and_diceless_entries_cause_no_replacement_finding(game):
    void_entry(game, game.submit_action(Gain("slip", crowns=1)))
    game.submit_action(Gain("loot", crowns=1))
    game.submit_amendment(Fix(game.submit_action(Roll("d6")).entry.number, "mistake", modifier=1))
    roll = game.submit_action(Roll("d6"))
    void_entry(game, roll)
    game.submit_amendment(Restore(roll.entry.number, "it stood"))
    game.submit_action(Roll("d6"))

    assert list_findings(game) == []


def test_fix_or_review_clears_finding_and_voided_review_restores_it(game):
    modified = game.roll_survival(3, 4, modifier=2).entry.number
    gain = game.submit_action(Gain("loot", crowns=500), ALICE).entry.number

    game.submit_amendment(Fix(modified, "mistake", modifier=1))
    review = game.submit_amendment(Review(gain))
    assert list_findings(game) == []

    void_entry(game, review)
    assert list_findings(game) == [(gain, FindingReason.LARGE_GAIN)]


def test_review_of_own_dispute_is_marked_own(game):
    won = Result("won", "Ruins")
    report = game.roll_survival(3, 4, result=won, by=MOD, opponents=(Side(ALICE.member),))
    disputed = game.submit_action(
        Survive(won, battle=build_id(1, report.entry.number)),
        dice=(3, 4),
        preconditions=Preconditions(answered=(ConfirmationTopic.CONTRADICTION,)),
    )

    [event] = game.submit_amendment(Review(disputed.entry.number)).events

    assert event.own


def test_get_labels_returns_labels_for_each_entry_type(game):
    game.submit_action(Gain("loot", crowns=1))
    game.submit_action(Adjust("prize", crowns=5), MOD, retinue="Alice")
    game.submit_action(Gain("prize", crowns=5), MOD, retinue="Alice")
    game.roll_survival(2, table_dice=(3, 4), scavengers=0, result=Result("won"), by=MOD)  # the bot rolls the location
    void_entry(game, game.submit_action(Roll()))

    labels = [list(get_labels(record)) for record in game.history.records[1:]]

    assert labels == [[], [], [EntryLabel.OTHER_PLAYER], [EntryLabel.TABLE_DICE], [EntryLabel.AMENDED], []]
