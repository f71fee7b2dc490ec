"""A scenario's location and rewards in `/battle`, `/survive` and `/ledger fix`.

Dice of 1 and 2 give no reward on the Generic table, and 10 Crowns on every location's.
"""

import csv
import io

import pytest


async def roll_mine(card, member, **answers):
    form = await card.press("Roll mine", by=member)
    member.club.dice.queue_faces(1, 2)
    return await form.submit(**answers)


async def play_ambush(club):
    """Return the cards of a scheduled Ambush at the Chapel, of Alice's win and of Bob's loss."""
    battle = await club.alice("battle", opponent=club.bob, scenario="Ambush", rolling=[5])
    win = await roll_mine(battle, club.alice, result="Won at Chapel", scavengers="0")
    loss = await roll_mine(battle, club.bob, result="Lost", scavengers="0")
    return battle, win, loss


async def test_scheduled_scenario_pays_both_sides(scenario_club):
    club = scenario_club
    battle, _, _ = await play_ambush(club)

    assert battle.is_public
    assert "At Chapel" in battle
    assert await club.alice.get_treasury() == (10 + 5 + 20, 1)
    assert await club.bob.get_treasury() == (5, 0)


async def test_losers_form_has_result_selected_and_no_scenario_field(scenario_club):
    club = scenario_club
    battle = await club.alice("battle", opponent=club.bob, scenario="Ambush", rolling=[5])
    await roll_mine(battle, club.alice, result="Won at Chapel", scavengers="0")

    form = await battle.press("Roll mine", by=club.bob)

    assert form.get_selected_labels("result") == ["Lost"]
    assert list(form.fields) == ["result", "scavengers", "rewards"]
    assert not form.modal["custom_id"].startswith("held:")


async def test_reports_show_scenario(scenario_club):
    club = scenario_club
    await play_ambush(club)

    [content] = await (await club.alice("export")).read_files()
    rows = csv.DictReader(io.StringIO(content.decode("utf-8-sig")))

    assert [row["Scenario"] for row in rows if row["Kind"] in ("battle", "survival")] == ["Ambush"] * 3
    assert "Ambush" in await club.alice("battles")
    assert "Scenario: Ambush" in await club.alice("history", kind="survival")


async def test_form_without_scenarios_has_no_extra_field(club):
    form = await club.alice("survive")

    assert list(form.fields) == ["result", "scavengers", "scenario_relics", "scenario_crowns", "opponent"]


async def test_draft_with_scenario_and_opponent_fits_custom_id(scenario_club):
    club = scenario_club
    await club.bob("retinue setup", name="Wardens")
    await club.alice("retinue setup", name="Hunters")

    form = await club.alice("survive", result="Won", scenario="Ambush", opponent=club.bob)

    assert not form.modal["custom_id"].startswith("held:")


@pytest.mark.parametrize(
    ("scenario", "faces", "location"),
    [("Ambush", [4, 1, 2], "Chapel"), ("Vigil", [1, 2], "Chapel"), ("Skirmish", [4, 1, 2], "Hidden Grove")],
)
async def test_bare_won_uses_scenario_location_method(scenario_club, scenario, faces, location):
    card = await scenario_club.alice("survive", result="Won", scavengers=0, scenario=scenario, rolling=faces)

    assert f"won at {location}" in card


@pytest.mark.parametrize(
    ("options", "treasury"),
    [({}, (35, 1)), ({"scenario_crowns": 0}, (10, 1)), ({"scenario_relics": 0, "scenario_crowns": 3}, (13, 0))],
)
async def test_typed_amount_replaces_scenario_reward(scenario_club, options, treasury):
    await scenario_club.alice.roll_survival(1, 2, result="Won at Ruins", scenario="Ambush", **options)

    assert await scenario_club.alice.get_treasury() == treasury


@pytest.mark.parametrize(
    ("rewards", "treasury"),
    [
        ("", (35, 1)),
        ("0", (10, 0)),
        ("0 Relics", (35, 0)),
        ("1,000 crowns and 2 relics", (1010, 2)),
        ("2r 3c", (13, 2)),
    ],
)
async def test_form_reads_scenario_and_rewards(scenario_club, rewards, treasury):
    form = await scenario_club.alice("survive")
    scenario_club.dice.queue_faces(1, 2)

    await form.submit(result="Won at Ruins", scavengers="0", scenario="Ambush", rewards=rewards)

    assert await scenario_club.alice.get_treasury() == treasury


@pytest.mark.parametrize("rewards", ["20", "-5 Crowns", "1 Relic, 2 Relics", "1.5 Crowns"])
async def test_form_rejects_unreadable_rewards(scenario_club, rewards):
    form = await scenario_club.alice("survive")

    await scenario_club.assert_rejected(form.submit(result="Lost", scavengers="0", rewards=rewards), rewards)


async def test_form_opened_before_first_scenario_still_submits(club):
    form = await club.alice("survive")
    await club.mod("scenario add", name="Raid", crowns=5)
    club.dice.queue_faces(1, 2)

    await form.submit(result="Lost", scavengers="0", scenario_crowns="4")

    assert await club.alice.get_treasury() == (4, 0)


async def test_form_rejects_removed_scenario(scenario_club):
    form = await scenario_club.alice("survive", scenario="Vigil")
    await scenario_club.mod("scenario remove", name="Vigil")

    await scenario_club.assert_rejected(form.submit(result="Lost", scavengers="0"), "removed")


async def test_battle_chosen_after_form_applies_its_scenario(scenario_club):
    club = scenario_club
    await club.bob("battle", opponent=club.alice, scenario="Ambush", rolling=[6])
    question = await (await club.alice("survive")).submit(result="Won (roll the location)", scavengers="0")
    club.dice.queue_faces(1, 2)

    card = await question.press(question.buttons[0])

    assert "won at Graveyard" in card
    assert await club.alice.get_treasury() == (35, 1)


async def test_other_scenario_than_battles_asks_first(scenario_club):
    club = scenario_club
    battle = await club.bob("battle", opponent=club.alice, scenario="Vigil")
    attempt = club.alice("survive", result="Lost", scavengers=0, scenario="Ambush", battle=str(battle.entry_number))
    question = await club.assert_rejected(attempt, "is Vigil, not Ambush")
    club.dice.queue_faces(1, 2)

    await question.press("Same battle")

    assert await club.alice.get_treasury() == (7, 0)


async def test_losers_fixed_location_scenario_fills_winners_form(scenario_club):
    club = scenario_club
    loss = await club.bob.roll_survival(1, 2, scenario="Vigil", opponent=club.alice)

    assert (await loss.press("Roll mine", by=club.alice)).get_selected_labels("result") == ["Won at Chapel"]


@pytest.mark.parametrize(("options", "finding_count"), [({}, 0), ({"scenario_crowns": 208}, 1)])
async def test_only_amount_above_scenario_reward_is_audit_finding(scenario_club, options, finding_count):
    await scenario_club.alice.roll_survival(1, 2, result="Won", scenario="Vigil", **options)

    assert len(await scenario_club.get_review_queue()) == finding_count


async def test_fix_of_result_moves_winners_share(scenario_club):
    club = scenario_club
    _, win, loss = await play_ambush(club)

    await club.mod("ledger fix", entry=win.entry_number, reason="swapped", result="Lost")
    await club.mod("ledger fix", entry=loss.entry_number, reason="swapped", result="Won at Chapel")

    assert await club.alice.get_treasury() == (5, 0)
    assert await club.bob.get_treasury() == (35, 1)


@pytest.mark.parametrize("target_index", [0, 1, 2])
@pytest.mark.parametrize(("scenario", "winner", "loser"), [("Vigil", (217, 0), (7, 0)), ("none", (10, 0), (0, 0))])
async def test_fix_of_scenario_offers_other_sides_fixes(scenario_club, target_index, scenario, winner, loser):
    club = scenario_club
    cards = await play_ambush(club)
    roll_count = club.dice.roll_count

    fix = await club.mod("ledger fix", entry=cards[target_index].entry_number, reason="wrong", scenario=scenario)
    for label in [label for label in fix.buttons if label.startswith("Fix the scenario")]:
        await fix.press(label)

    assert await club.alice.get_treasury() == winner
    assert await club.bob.get_treasury() == loser
    assert club.dice.roll_count == roll_count
    assert "Ambush" not in await club.alice("battles")
    assert "Ambush" not in cards[0]
    assert ("Vigil" in cards[0]) == (scenario == "Vigil")
    assert await club.get_review_queue() == []


async def test_fix_of_scenario_applies_to_side_that_rolls_later(scenario_club):
    club = scenario_club
    loss = await club.bob.roll_survival(1, 2, opponent=club.alice)

    await club.mod("ledger fix", entry=loss.entry_number, reason="forgot", scenario="Vigil")
    await roll_mine(loss, club.alice, result="Won at Chapel", scavengers="0")

    assert await club.alice.get_treasury() == (217, 0)
    assert await club.bob.get_treasury() == (7, 0)


async def test_fix_to_table_of_other_die_keeps_each_dies_face(scenario_club):
    club = scenario_club
    await club.mod("scenario add", name="Trek", location="1-7 Ruins, 8 Ancient Road")
    win = await club.alice("survive", result="Won", scavengers=0, scenario="Trek", rolling=[8, 1, 2])

    first = await club.mod("ledger fix", entry=win.entry_number, reason="x", scenario="Ambush", rolling=[4])
    second = await club.mod("ledger fix", entry=win.entry_number, reason="x", scenario="Skirmish")
    third = await club.mod("ledger fix", entry=win.entry_number, reason="x", scenario="Trek")

    assert "won at Chapel" in first
    assert "won at Hidden Grove" in second
    assert "won at Ancient Road" in third
    assert club.dice.roll_count == 4


async def test_fix_of_scenario_asks_if_reward_was_gained(scenario_club):
    club = scenario_club
    loss = await club.bob.roll_survival(1, 2)
    await club.bob("gain", note="scenario", crowns=7)

    attempt = club.mod("ledger fix", entry=loss.entry_number, reason="forgot", scenario="Vigil")

    await club.assert_rejected(attempt, "banked already")


async def test_roll_without_later_sides_scenario_is_fixed_from_audit(scenario_club):
    club = scenario_club
    loss = await club.bob.roll_survival(1, 2, opponent=club.alice)
    await roll_mine(loss, club.alice, result="Won at Ruins", scenario="Ambush", scavengers="0")

    details = await (await club.mod("audit")).press(f"#{loss.entry_number}")
    assert "Bob rolled with no scenario, but the battle has Ambush" in details
    await details.press(f"Fix the scenario of #{loss.entry_number}")

    assert await club.bob.get_treasury() == (5, 0)
    assert await club.get_review_queue() == []


@pytest.mark.parametrize("target_index", [0, 1, 2])
async def test_fix_to_fixed_location_moves_winners_roll(scenario_club, target_index):
    club = scenario_club
    await club.mod("scenario add", name="Wake", location="Graveyard")
    cards = await play_ambush(club)

    fix = await club.mod("ledger fix", entry=cards[target_index].entry_number, reason="wrong", scenario="Wake")
    for label in [label for label in fix.buttons if label.startswith("Fix the scenario")]:
        await fix.press(label)

    assert "Bone Scraps" in await club.alice("history", entry=cards[1].entry_number)
    assert "Wake · Graveyard" in await club.alice("battles")
    assert await club.get_review_queue() == []
