"""Dependency detection: a rejected amendment lists exactly the later entries that depend on its target."""

import pytest

from rules.amendments.amend import DependentEntriesError
from rules.errors import ActionRejectedError
from rules.model.actions import (
    AddFighters,
    AwardExperience,
    ChooseFighter,
    EditFighter,
    EditRetinue,
    Fix,
    Gain,
    Resolve,
    Spend,
    Void,
)
from rules.tables.results import Result
from tests.support.game import BOB

WON_AT_RUINS = Result("won", "Ruins")


def build_void(record, **options):
    return Void(record.entry.number, "mistake", **options)


def get_dependent_entries(game, repair):
    with pytest.raises(DependentEntriesError) as exc_info:
        game.submit_amendment(repair)
    return [dependent.record.entry for dependent in exc_info.value.dependent_entries]


@pytest.mark.parametrize(("currency", "other_currency"), [("crowns", "relics"), ("relics", "crowns")])
def test_shortfall_lists_only_overdrawing_entries(game, currency, other_currency):
    game.submit_action(Gain("loot", **{other_currency: 3}))
    mistake = game.submit_action(Gain("mistake", **{currency: 10}))
    first = game.submit_action(Spend("depends on it", **{currency: 9}))
    game.submit_action(Spend("paid from the loot", **{other_currency: 3}))
    game.submit_action(Gain("more loot", **{currency: 5}))
    game.submit_action(Spend("paid from that", **{currency: 5}))
    second = game.submit_action(Spend("depends on it too", **{currency: 1}))

    assert get_dependent_entries(game, build_void(mistake)) == [first.entry, second.entry]


@pytest.mark.parametrize("gained", [{"crowns": 1}, {"relics": 1}])
def test_settlement_depends_on_gain_that_funded_it(game, gained):
    gain = game.submit_action(Gain("loot", **gained))
    deep_vault = game.roll_survival(6, 6, result=WON_AT_RUINS)
    game.submit_action(Spend("gear", crowns=30, relics=2))
    settlement = game.submit_amendment(build_void(deep_vault, settle=True))

    assert get_dependent_entries(game, build_void(gain)) == [settlement.entry]


def test_settlement_deducts_only_amount_owed(game):
    deep_vault = game.roll_survival(6, 6, result=WON_AT_RUINS)
    game.submit_action(Spend("gear", crowns=30, relics=2))
    game.submit_action(Gain("loot", crowns=100, relics=5))

    game.submit_amendment(build_void(deep_vault, settle=True))

    assert game.treasury == (70, 3)


def test_experience_award_depends_on_added_fighters(game):
    game.submit_action(AddFighters(("Pike",)))
    listing = game.submit_action(AddFighters(("Oss",)))
    game.roll_survival(3, 4)
    award = game.submit_action(AwardExperience())

    assert get_dependent_entries(game, build_void(listing)) == [award.entry]


@pytest.mark.parametrize(
    ("old_location", "new_location"),
    [("Chapel", "Hidden Grove"), ("Ruins", "Abandoned Village")],
    ids=["conditions", "open items"],
)
def test_fighter_choice_depends_on_mishap_effect(game, old_location, new_location):
    roll = game.roll_survival(1, 1, result=Result("won", old_location))
    choice = game.submit_action(ChooseFighter(game.retinue.items[0].id, "Pike"))

    assert get_dependent_entries(game, Fix(roll.entry.number, "mistake", result=new_location)) == [choice.entry]


def test_item_without_fighter_does_not_block_void(game):
    gain = game.submit_action(Gain("mistake", crowns=5))
    game.roll_survival(2, 3, result=WON_AT_RUINS)
    game.submit_action(Resolve(game.retinue.items[0].id, "an axe"))

    game.submit_amendment(build_void(gain))

    assert game.treasury == (0, 0)
    assert game.retinue.items == ()


def test_void_rejects_reverting_to_name_used_by_older_retinue(game):
    game.submit_action(Gain("loot", crowns=1), BOB)
    game.submit_action(EditRetinue(name="Hunters"))
    rename = game.submit_action(EditRetinue(name="Wolves"))
    game.submit_action(EditRetinue(name="Hunters"), BOB)

    with pytest.raises(ActionRejectedError, match="already called Hunters"):
        game.submit_amendment(build_void(rename))


def test_gain_depends_on_retinue_reactivation(game):
    game.submit_action(Gain("loot", crowns=1))
    game.submit_action(EditRetinue(retired=True))
    reactivation = game.submit_action(EditRetinue(retired=False))
    gain = game.submit_action(Gain("loot", crowns=1))

    assert get_dependent_entries(game, build_void(reactivation)) == [gain.entry]


def test_fighter_choice_does_not_depend_on_fighter_name(game):
    game.submit_action(AddFighters(("Pike",)))
    rename = game.submit_action(EditFighter("Pike", name="Oss"))
    game.roll_survival(6, 6, result=Result("won", "Chapel"))
    game.submit_action(ChooseFighter(game.retinue.items[0].id, game.retinue.fighters[0].id))

    game.submit_amendment(build_void(rename))

    assert [(fighter.name, fighter.experience) for fighter in game.retinue.fighters] == [("Pike", 1)]
