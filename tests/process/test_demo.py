"""End-to-end tests of `warchest demo`."""

import re
import socket
import subprocess

import pytest

from tests.support.browser import DESKTOP_VIEWPORT, PHONE_VIEWPORT, open_demo_browser
from tests.support.processes import WARCHEST_EXECUTABLE


def roll_readme_example(phone):
    phone.send_command("survive", result="Won at Abandoned Village", scenario_relics=2, dice="5 2 4")
    phone.assert_visible("Village Hoard", "5 + 4 = 9", "+1 Relic, +15 Crowns", "Now 15 Crowns, 3 Relics")


def roll_as_opponent(phone):
    phone.press("Roll mine")
    phone.select_options("Result of", "Lost")
    phone.fill_field("Dice rolled at the table", "3 4")
    phone.press("Submit")
    phone.assert_visible("Grave Wardens lost", "Ambush: +5 Crowns")


@pytest.mark.browser
def test_post_game_takes_one_command_two_messages_and_22_taps():
    with open_demo_browser() as phone:
        earlier_messages = phone.messages.count()
        roll_readme_example(phone)
        card = phone.find_card("Village Hoard")

        phone.press("Experience")
        phone.check_box("Went Out of Action", "Hand")
        phone.check_box("Felled an enemy Leader", "Captain")
        phone.press("Submit")
        phone.assert_visible("Captain +3, Scout +1, Hound +1")

        phone.press("Casualties")
        phone.fill_field("Hand", "Scarred, Ranged Combat −1")
        phone.press("Submit")
        phone.assert_visible("Hand: Scarred, Ranged Combat −1")

        phone.press("Sell Relics")
        phone.press("Submit")
        phone.assert_visible("Sold 3 Relics for 40 Crowns", "Now 55 Crowns, 0 Relics")

        phone.press("Shadow Market")
        phone.assert_visible("Ash Hunters at the Shadow Market", "🎲")

        # The worst market roll costs 30 Crowns, which leaves enough for all of this.
        for item in "Sword", "Shield":
            phone.press("Buy", on=card)
            phone.fill_field("Item", item)
            if item == "Sword":
                phone.select_options("Who carries it", "Hand")
            phone.press("Submit")
            phone.assert_visible(f"Bought {item} for 10 Crowns", "Upkeep", on=card)

        phone.assert_visible("carried by Hand", on=card)

        phone.press("Upkeep", on=card)
        phone.fill_field("Crowns paid", "5")
        phone.fill_field("Roster Cost", "320")
        phone.press("Submit")
        phone.assert_visible("Paid 5 Crowns of upkeep", "Roster Cost: 320", "✅", on=card)

        assert phone.command_count == 1
        assert phone.messages.count() - earlier_messages == 2
        assert phone.tap_count == 22

        phone.switch_user("Bryn")
        roll_as_opponent(phone)


@pytest.mark.browser
def test_first_screen_shows_gear_scenario_and_waiting_battle():
    with open_demo_browser() as phone:
        phone.assert_visible("Played by Mara", "Sword, Shield", on=phone.find_card("Imported Lantern Guild"))
        phone.assert_visible("Scenario: Ambush", "Roll mine", on=phone.find_card("Crow Company v Grave Wardens"))
        phone.assert_visible("Try these in any order")


@pytest.mark.browser
def test_member_without_retinue_sees_help_on_one_screen():
    with open_demo_browser() as phone:
        phone.switch_user("Dana")
        phone.send_command("treasury")
        phone.assert_visible("You have no retinue yet")

        phone.send_command("help")
        phone.assert_visible("After a battle", "Casualties", "deletes your id and names on request")


@pytest.mark.browser
@pytest.mark.parametrize("viewport", [PHONE_VIEWPORT, DESKTOP_VIEWPORT], ids=["phone", "desktop"])
def test_every_response_scrolls_into_viewport(viewport):
    with open_demo_browser(viewport) as phone:
        phone.assert_visible("Try these in any order")
        phone.switch_user("Bryn")
        roll_as_opponent(phone)
        phone.switch_user("Ash")
        roll_readme_example(phone)
        card = phone.find_card("Village Hoard")

        phone.press("Shadow Market")
        phone.assert_visible("Ash Hunters at the Shadow Market")
        phone.press("Sell Relics", on=card)
        phone.press("Submit")
        phone.assert_visible("Sold 3 Relics for 40 Crowns", "Upkeep", on=card)

        phone.press("Next steps", on=phone.find_card("Bought Crossbow"))
        phone.assert_visible("Crow Company", "Only you can see this")

        phone.switch_user("Mara")
        phone.send_command("audit")
        phone.assert_visible("Disputed: Crow Company won at Ruins and Grave Wardens won at Chapel")
        phone.switch_channel("log")
        phone.assert_visible("Sold 3 Relics for 40 Crowns")
        phone.switch_channel("campaign")
        phone.send_command("campaign settings")
        phone.assert_visible("@Organiser", "#log")

        phone.switch_user("Ash")
        phone.send_command("skip")
        phone.send_command("survive")
        phone.tap(phone.modal.get_by_role("button", name="Cancel"))
        phone.send_command("survive", result="Lost", scavengers=0, opponent="Mara")
        if phone.latest_message.get_by_text("Rolling ends your Shadow Market roll").count():  # it can allow nothing
            phone.press("Roll anyway")
        phone.assert_visible("Ash Hunters lost")


@pytest.mark.slow
def test_port_in_use_exits_2_with_one_line_error():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        command = [WARCHEST_EXECUTABLE, "demo", "--no-browser", "--port", str(port)]
        demo = subprocess.run(command, capture_output=True, text=True, timeout=60)

    assert demo.returncode == 2
    [error_line] = demo.stderr.splitlines()
    assert error_line.startswith(f"Port {port} is in use")


@pytest.mark.browser
def test_settlement_prompt_fits_phone_screen():
    with open_demo_browser() as phone:
        roll_readme_example(phone)
        entry_number = re.search(r"#(\d+) · [0-9a-f]{12}", phone.latest_message.inner_text())[1]
        phone.send_command("sell", relics=3)
        for note in "Rope", "Lantern", "Rations", "Bribes":
            phone.send_command("spend", note=note, crowns=13)
        phone.switch_user("Mara")

        phone.send_command("ledger fix", entry=entry_number, reason="It was a loss", result="Lost", scenario_relics=0)

        phone.assert_visible("Nothing has changed yet", "Settle the difference")
