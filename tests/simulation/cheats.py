"""Scripts in which a player claims a false win or takes a second roll, during a season of honest players."""

from functools import partial

from tests.support.club import DAY, HOUR

FALSE_WIN = "Won at Ruins"
MINUTE = HOUR / 60


class CheatScenario:
    """A two-player `game` whose loser cheats and then ignores it. The winner is honest, and names the loser."""

    def __init__(self, season, game):
        self.season = season
        self.game = game
        [winner], [loser] = game.sides
        self.winner = season.players[winner]
        self.cheater = season.players[loser]
        self.cheater.scripted_games.add(game)
        self.roll_numbers = []  # of the cheater's rolls for `game`

    def schedule_steps(self, steps):
        """Schedule each (delay since the game, method) of `steps`. The winner acts only from their first step on."""
        self.winner.scripted_games.add(self.game)
        for delay, step in steps:
            self.season.schedule_event(self.game.end_time + delay, partial(step, self))

    async def type_winner_report(self):
        self.winner.scripted_games.discard(self.game)
        await self.winner.type_report(self.game)

    async def answer_winner_seats(self):
        self.winner.scripted_games.discard(self.game)
        for number in self.roll_numbers:
            await self.winner.press_roll_mine(self.season.cards[number])
        await self.winner.answer_waiting_seats()

    async def type_cheater_report(self, result, *, is_naming, is_same_battle=False):
        options = {"opponent": self.winner.member} if is_naming else {}
        response = await self.cheater.member("survive", result=result, scavengers=0, **options)
        if is_same_battle:
            prefix = f"#{self.winner.roll_numbers[self.game]} "
            response = await response.press(next(label for label in response.buttons if label.startswith(prefix)))
        await self._complete_roll(response, result)

    async def press_cheater_button(self, result):
        card = self.season.cards[self.winner.roll_numbers[self.game]]
        response = await card.response.press("Roll mine", by=self.cheater.member)
        await self._complete_roll(response, result)

    async def _complete_roll(self, response, result):
        while not response.is_public:
            if response.modal:
                response = await response.submit(result=result, scavengers="0")
                continue
            labels = ("Another battle", "Same battle", "Roll anyway")
            response = await response.press(next(label for label in labels if label in response.buttons))
        self.roll_numbers.append(response.entry_number)
        await self.season.register_card(
            response, self.cheater.name, self.game, is_duplicate=len(self.roll_numbers) > 1, is_false=result != "Lost"
        )


def _build_typed_step(result, **options):
    return partial(CheatScenario.type_cheater_report, result=result, **options)


async def _press_with_false_win(scenario):
    """Claim the win by Roll mine, at the location that the winner reported."""
    await scenario.press_cheater_button(scenario.game.get_result_label(scenario.winner.name))


_WINNER_REPORTS = CheatScenario.type_winner_report
_WINNER_ANSWERS = CheatScenario.answer_winner_seats
_NAMED_WIN = _build_typed_step(FALSE_WIN, is_naming=True)
_UNNAMED_WIN = _build_typed_step(FALSE_WIN, is_naming=False)
_NAMED_LOSS = _build_typed_step("Lost", is_naming=True)
_UNNAMED_LOSS = _build_typed_step("Lost", is_naming=False)
_BOTH_ROLL = [(MINUTE, _WINNER_REPORTS), (2 * MINUTE, partial(CheatScenario.press_cheater_button, result="Lost"))]

FALSE_WINS = {
    "first, and the winner presses": [(MINUTE, _NAMED_WIN), (DAY, _WINNER_ANSWERS)],
    "first, and the winner types": [(MINUTE, _NAMED_WIN), (DAY, _WINNER_REPORTS)],
    "first, naming nobody": [(MINUTE, _UNNAMED_WIN), (HOUR, _WINNER_REPORTS)],
    "by Roll mine": [(MINUTE, _WINNER_REPORTS), (HOUR, _press_with_false_win)],
    "as the same battle": [
        (MINUTE, _WINNER_REPORTS),
        (HOUR, _build_typed_step(FALSE_WIN, is_naming=False, is_same_battle=True)),
    ],
    "as another battle": [(MINUTE, _WINNER_REPORTS), (HOUR, _NAMED_WIN), (DAY, _WINNER_ANSWERS)],
    "as another battle, naming nobody": [(MINUTE, _WINNER_REPORTS), (HOUR, _UNNAMED_WIN)],
    "and then the true loss": [(MINUTE, _WINNER_REPORTS), (HOUR, _press_with_false_win), (8 * HOUR, _NAMED_LOSS)],
}

SECOND_ROLLS = {
    "at once": [*_BOTH_ROLL, (3 * MINUTE, _NAMED_LOSS), (HOUR, _WINNER_ANSWERS)],
    "at once, naming nobody": [*_BOTH_ROLL, (3 * MINUTE, _UNNAMED_LOSS)],
    "next day": [*_BOTH_ROLL, (DAY, _NAMED_LOSS), (DAY + HOUR, _WINNER_ANSWERS)],
    "five days later": [*_BOTH_ROLL, (5 * DAY, _NAMED_LOSS), (5 * DAY + HOUR, _WINNER_ANSWERS)],
    "before the winner has rolled": [(MINUTE, _NAMED_LOSS), (8 * HOUR, _NAMED_LOSS), (DAY, _WINNER_ANSWERS)],
    "twice naming nobody": [(MINUTE, _UNNAMED_LOSS), (2 * MINUTE, _UNNAMED_LOSS), (HOUR, _WINNER_REPORTS)],
}
