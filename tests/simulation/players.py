"""An honest player, who acts only on the buttons, modals and entry numbers that the bot shows.

The player knows the result of each of their games, and recognizes the game of any battle or roll that is shown to them.
They do not remember having rolled: they accept any roll that the bot offers, unless it shows them their earlier one.
"""

import re
from dataclasses import dataclass
from functools import partial

from tests.support.battles import get_result_hint
from tests.support.club import DAY, HOUR

_MAX_RETYPE_DELAY = 3 * DAY


@dataclass(frozen=True)
class PlayerProfile:
    late_probability: float  # of delaying a step by up to `max_delay`; other steps take a day at most
    max_delay: float = 10 * DAY
    naming_probability: float = 0.6  # of naming an opponent in /survive, unprompted
    button_probability: float = 0.5  # of looking for Roll mine before typing /survive
    retype_probability: float = 0.1  # of typing a report again
    misnaming_probability: float = 0  # of naming the wrong player for a two-player game

    def sample_delay(self, random):
        if random.random() < self.late_probability:
            return random.uniform(0, self.max_delay)
        if random.random() < 2 / 3:
            return random.uniform(0, HOUR / 2)
        return random.uniform(0, DAY)


PROMPT = PlayerProfile(late_probability=0)
LATE = PlayerProfile(late_probability=0.6)
CLUMSY = PlayerProfile(late_probability=0, misnaming_probability=0.15)


def parse_entry_numbers(text):
    return [int(number) for number in re.findall(r"#(\d+)", text)]


class Player:
    def __init__(self, season, name):
        self.season = season
        self.name = name
        self.member = season.club.add_member(name)
        self.roll_numbers = {}  # by game
        self.scripted_games = set()  # a test acts for the player in these
        self.prompted_games = set()  # the bot asked a question before the roll for these

    async def report_game(self, game, random):
        """Roll for `game` by Roll mine, a complete command or the modal, unless the player has rolled for it."""
        if game in self.scripted_games:
            return
        profile = self.season.profile
        uses_button = random.random() < profile.button_probability
        is_naming = random.random() < profile.naming_probability
        uses_options = random.random() < 1 / 2
        opponents = game.get_opponents(self.name)
        if uses_options:
            opponents = [random.choice(opponents)]  # the command has one `opponent` option
        if len(game.players) == 2 and random.random() < profile.misnaming_probability:
            opponents = [random.choice([name for name in self.season.players if name not in game.players])]

        for card in self.season.get_cards(game):
            if uses_button and game not in self.roll_numbers and self.name in card.named_players:
                await self.press_roll_mine(card)
        if game in self.roll_numbers:
            return
        opponents = opponents if is_naming else []
        response = await (self._send_command(game, opponents) if uses_options else self.member("survive"))
        await self._complete_roll(response, game, opponents)
        if random.random() < profile.retype_probability:
            retype_time = self.season.now + random.uniform(0, _MAX_RETYPE_DELAY)
            self.season.schedule_event(retype_time, partial(self._retype_report, game, opponents))

    async def _retype_report(self, game, opponents):
        self.season.counts["retyped reports"] += 1
        await self._complete_roll(await self._send_command(game, opponents), game, opponents)

    async def type_report(self, game):
        """Roll for `game` by a command that names an opponent."""
        opponents = game.get_opponents(self.name)
        await self._complete_roll(await self._send_command(game, opponents), game, opponents)

    async def repair_wrong_name(self, card):
        """Type the report of `card` again with its true opponent, if `/history` shows that it needs a look."""
        if "Needs a look" not in await self.member("history", entry=card.number):
            return
        opponents = card.game.get_opponents(self.name)
        response = await self._send_command(card.game, opponents)
        if response.is_public or self._list_roll_labels(response, card.game):
            await self._complete_roll(response, card.game, opponents)

    async def press_roll_mine(self, card):
        """Press Roll mine on `card`, whatever its age and whoever it is for."""
        if "Roll mine" in card.response.buttons:
            await self._answer_seat(await card.response.press("Roll mine", by=self.member), card)

    async def answer_waiting_seats(self):
        """Press each Roll mine in /treasury once."""
        attempted_numbers = set()
        while True:
            treasury, suffixes = await self._get_seat_buttons()
            number = next((number for number in suffixes if number not in attempted_numbers), None)
            if number is None:
                return
            attempted_numbers.add(number)
            await self._answer_seat(await treasury.press(f"Roll mine{suffixes[number]}"), self.season.cards[number])

    async def _get_seat_buttons(self):
        """Return the response to /treasury, and the suffix of its buttons' labels for each waiting battle's number."""
        treasury = await self.member("treasury")
        labels = [label for label in treasury.buttons if label.startswith("Roll mine")]
        if labels == ["Roll mine"]:
            return treasury, {parse_entry_numbers(treasury.text.partition("Waiting for your roll")[2])[0]: ""}
        return treasury, {parse_entry_numbers(label)[0]: label.removeprefix("Roll mine") for label in labels}

    async def _answer_seat(self, response, card):
        """Act on the `response` to Roll mine for the battle of `card`."""
        game = card.game
        if game in self.scripted_games:
            return
        is_own_game = self.name in game.players and not (card.is_duplicate or self._is_refuted(card))
        if response.modal or "Not my battle" in response.buttons:
            if is_own_game:
                await self._complete_roll(response, game, [], seat_card=card)
            elif response.modal:
                await self._decline_seat(card)
            elif (await response.press("Not my battle")).is_public:
                self.season.schedule_repairs(card)
        elif is_own_game and f"I played {card.player}" in response.buttons:
            if self.roll_numbers.get(game) in parse_entry_numbers(response.text):
                return
            await self._complete_roll(await response.press(f"I played {card.player}"), game, [])

    def _is_refuted(self, card):
        """Return whether `card` has a false result for a game that the player has rolled for."""
        return card.is_false and card.game in self.roll_numbers

    async def _decline_seat(self, card):
        """Press Not my battle in /treasury, then Already rolled if that lists the player's roll for the game."""
        treasury, suffixes = await self._get_seat_buttons()
        for number, suffix in suffixes.items():
            if number == card.number or (not card.is_duplicate and self.season.cards[number].game is card.game):
                response = await treasury.press(f"Not my battle{suffix}")
                if response.is_private:
                    is_valid = not (card.is_duplicate or card.is_false)
                    labels = self._list_roll_labels(response, card.game) if is_valid else []
                    await response.press(labels[0] if labels else "Not my battle")
                self.season.schedule_repairs(card)
                return

    def _list_roll_labels(self, response, game):
        """Return the labels of the Already rolled buttons in `response` for the player's roll for `game`."""
        number = self.roll_numbers.get(game)
        return [label for label in response.buttons if re.match(rf"Already rolled #{number}\b", label)]

    async def _press_already_rolled(self, response, game):
        """Press Already rolled for the roll for `game`, unless that would move it to another game's battle."""
        labels = self._list_roll_labels(response, game)
        match = re.search(rf"Yours: #{self.roll_numbers[game]},.* would fill (.*)", response.text)
        if not match:
            return await response.press(labels[0])
        for label, number in zip(labels, parse_entry_numbers(match[1]), strict=True):
            if self.season.cards[number].game is game:
                return await response.press(label)
        return None

    def _find_battle_label(self, response, game):
        for label in response.buttons:
            if label.startswith("#"):
                card = self.season.cards[parse_entry_numbers(label)[0]]
                if card.game is game and not card.is_duplicate:
                    return label
        return None

    async def _send_command(self, game, opponents):
        options = {"opponent": self.season.players[opponents[0]].member} if opponents else {}
        return await self.member("survive", result=game.get_result_label(self.name), scavengers=0, **options)

    async def _submit_modal(self, response, game, opponents):
        answers = {"result": game.get_result_label(self.name), "scavengers": "0"}
        if opponents and "opponent" in response.fields:
            answers["opponent"] = [self.season.players[name].member for name in opponents]
        return await response.submit(**answers)

    async def _complete_roll(self, response, game, opponents, seat_card=None):
        """Submit modals and answer questions, until the player has rolled or recognized their roll for `game`."""
        all_opponents = game.get_opponents(self.name)
        while not response.is_public:
            if response.modal:
                if self.roll_numbers.get(game) in parse_entry_numbers(get_result_hint(response)):
                    self.season.counts["second rolls that only the modal's hint prevented"] += 1
                    if seat_card:
                        await self._decline_seat(seat_card)
                    return
                response = await self._submit_modal(response, game, opponents)
                continue
            if self._list_roll_labels(response, game):
                await self._press_already_rolled(response, game)
                return
            if game not in self.roll_numbers:
                self.prompted_games.add(game)
            label = self._find_battle_label(response, game)
            if not label and "Name opponent" in response.buttons:
                label, opponents = "Name opponent", all_opponents
            if not label and "Who won?" in response and opponents != all_opponents:
                label, opponents = "Change my report", all_opponents
            default_labels = ("Another battle", "Same battle", "Roll anyway")
            label = label or next((label for label in default_labels if label in response.buttons), None)
            if not label:
                if game not in self.roll_numbers:
                    self.season.record_failure("rejected rolls", f"{self.name} got {response}")
                return
            response = await response.press(label)

        is_duplicate = game in self.roll_numbers
        if is_duplicate:
            numbers = f"#{self.roll_numbers[game]} and #{response.entry_number}"
            self.season.record_failure("second rolls", f"{self.name} rolled {numbers} for one game")
        self.roll_numbers.setdefault(game, response.entry_number)
        await self.season.register_card(response, self.name, game, is_duplicate=is_duplicate)
