"""After random post-games and amendments, no card contradicts the ledger or offers a completed step."""

import re
from random import Random

import pytest

from bot.cogs.cards.messages import render_card
from rules.model.actions import Survive
from tests.support.club import DAY, CapturedResponse, get_message_text

pytestmark = pytest.mark.simcord(settle_timeout=30)

STEP_COUNT = 70
CHECK_INTERVAL = 7  # steps
PASS_DELAY_SECONDS = 60
MODAL_ANSWERS = {
    "Buy": {"item": "Axe", "price": "2"},
    "Upkeep": {"crowns": "1"},
    "Experience": {},
    "Choose fighter": {"fighter": "Pike"},
    "Resolve": {"note": "Done"},
    "Roll mine": {"scavengers": "0"},
}
STEP_WEIGHTS = {"roll": 2, "tap": 5, "sell": 1, "market": 1, "undo": 2, "void": 1, "restore": 1, "fix": 1}
LABELS = {"Undo": "Undone", "Void": "Voided", "Restore": "Restored", "Fix": "Fixed"}


def list_button_labels(message):
    return [button.label for row in message.components for button in row.children]


async def press_button(member, message, label):
    return await member.run_interaction(member.actor.click(message, label=label), pressed=message)


async def complete_interaction(response: CapturedResponse, label, random):
    """Submit the modal of `response`, or answer its prompts with their first or last button."""
    if response.modal:
        answers = dict(MODAL_ANSWERS.get(label, {}))
        for name, field in response.fields.items():
            if field.get("options") and field.get("required", True) and name not in answers:
                answers[name] = random.choice(field["options"])["label"]
        response = await response.submit(**{name: answers[name] for name in answers if name in response.fields})
    for _ in range(2):
        if not response.is_private or not response.buttons:
            return
        response = await response.press(random.choice([response.buttons[0], response.buttons[-1]]))


async def play_random_step(club, random, roll_cards):
    member, opponent = random.sample([club.alice, club.bob], 2)
    [(entry_count,)] = await club.execute_sql("SELECT count(*) FROM entries")
    entry = random.randint(max(2, entry_count - 12), entry_count)
    label = None
    match random.choice(
        ["roll", "roll", "tap", "tap", "tap", "tap", "sell", "market", "undo", "void", "restore", "fix"]
    ):
        case "roll":
            result = random.choice(["Lost", "village", "chapel"])
            response = await member("survive", result=result, scavengers=0, scenario_relics=2, opponent=opponent)
        case "tap" if roll_cards:
            member, message = random.choice(roll_cards[-3:])
            label = random.choice(list_button_labels(message) or [None])
            if not label:
                return
            if label == "Roll mine":
                member = club.bob if member is club.alice else club.alice
            response = await press_button(member, message, label)
        case "sell":
            response = await member("sell", relics=1)
        case "market":
            response = await member("buy", item="Charm", price=1, shadow_market=True)
        case "undo":
            response = await member("undo")
        case "fix" if roll_cards:
            entry = int(random.choice(roll_cards[-4:])[1].embeds[0].footer.text.split()[0][1:])
            response = await club.mod("ledger fix", entry=entry, reason="Test", result=random.choice(["Lost", "fen"]))
        case "restore":
            history = await club.env.bot.ledger.get_history(club.guild.id)
            void_numbers = [record.entry.number for record in history.records if record.is_void]
            response = await club.mod("ledger restore", entry=random.choice(void_numbers or [entry]), reason="Test")
        case _:
            response = await club.mod("ledger void", entry=entry, reason="Test")
    await complete_interaction(response, label, random)


def list_public_cards(club, history):
    """Return each public message of the channel with the record that its first footer names."""
    messages = [message for message in club.channel.history() if not message.flags.ephemeral]
    return [(message, history.get_record(int(message.embeds[0].footer.text.split()[0][1:]))) for message in messages]


def assert_summary_matches_retinue(message, record, campaign):
    text = get_message_text(message)
    labels = list_button_labels(message)
    retinue = campaign.retinues[record.entry.retinue]
    post_game = retinue.find_post_game(record.entry.id)
    is_current = post_game is retinue.post_game
    assert ("Experience" in labels) == bool(post_game and post_game.experience_due)
    assert ("Upkeep" in labels) == (is_current and not post_game.upkeep_paid)
    assert ("Shadow Market" in labels) == (is_current and not post_game.market)
    assert "Sell Relics" not in labels or (is_current and retinue.relics)
    assert "Nothing more is due" not in text or set(labels) <= {"Buy", "Roll mine"}
    balances = re.findall(r"^Now (\d+) Crowns?, (\d+) Relics?$", text, flags=re.MULTILINE)
    assert balances == ([(str(retinue.crowns), str(retinue.relics))] if is_current else [])


async def assert_channel_matches_ledger(club):
    history = await club.env.bot.ledger.get_history(club.guild.id)
    campaign = history.campaign
    shown_numbers = {1}
    for message, record in list_public_cards(club, history):
        text = get_message_text(message)
        labels = list_button_labels(message)
        shown_numbers.add(record.entry.number)
        if record.amendments:
            amendment = record.amendments[-1]
            assert f"{LABELS[type(amendment.action).__name__]} by #{amendment.number}" in text
        assert not (record.is_void and labels)
        for number, strike_marker in re.findall(r"^#(\d+) (?!·)(~~)?", text, flags=re.MULTILINE):
            if len(message.embeds) > 1:
                shown_numbers.add(int(number))
                assert bool(strike_marker) == history.get_record(int(number)).is_void
        if isinstance(record.action, Survive) and not record.is_void:
            assert_summary_matches_retinue(message, record, campaign)
            assert ("Roll mine" in labels) == bool(campaign.battles.by_entry_id[record.entry.id].waiting_seats)
        elif not record.is_void:
            assert len(message.embeds) == 1
        if "Not bought yet" in text:
            assert campaign.retinues[record.entry.retinue].post_game.market.order

        expected = render_card(history, record, campaign)
        assert [embed.description for embed in message.embeds] == [embed.description for embed in expected.embeds]
        assert labels == [button.label for button in expected.buttons]
    assert shown_numbers == set(range(1, campaign.last_entry_number + 1))


@pytest.mark.parametrize("seed", range(4))
async def test_random_post_games_leave_no_stale_card(club, monkeypatch, seed):
    random = Random(seed)
    for member in club.alice, club.bob:
        await member("fighter add", names="Pike, Rook")
    # Odd seeds delay the edits, so that steps are played on stale cards and a restart interrupts the redraws.
    monkeypatch.setattr("bot.cogs.outbox.service.PASS_DELAY_SECONDS", PASS_DELAY_SECONDS if seed % 2 else 0)
    members = {str(member.id): member for member in (club.alice, club.bob)}

    for step in range(1, STEP_COUNT + 1):
        history = await club.env.bot.ledger.get_history(club.guild.id)
        roll_cards = [
            (members[record.before.owner.id], message)
            for message, record in list_public_cards(club, history)
            if isinstance(record.action, Survive)
        ]
        await play_random_step(club, random, roll_cards)
        if step % CHECK_INTERVAL == 0:
            if random.random() < 0.3:
                await club.restart_bot()
            await club.advance_time(DAY)
            await assert_channel_matches_ledger(club)

    history = await club.env.bot.ledger.get_history(club.guild.id)
    assert sum(bool(record.amendments) for record in history.records) >= 3
