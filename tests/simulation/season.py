"""A discrete-event simulation of a season, played through the commands."""

import heapq
import os
from collections import Counter
from dataclasses import dataclass
from functools import partial
from itertools import count
from random import Random

from rules.projections.review import get_review_queue
from rules.projections.standings import compute_standings
from tests.simulation.games import Game
from tests.simulation.players import Player
from tests.support.club import DAY, WEEK, CapturedResponse


def get_seeds(default_count):
    """Return the seeds to test: TEST_SEEDS of them from 0, or `default_count` if it is not set."""
    return range(int(os.environ.get("TEST_SEEDS", default_count)))


@dataclass
class Card:
    """The card of a Survival Roll, with its ground truth."""

    number: int
    response: CapturedResponse
    player: str
    named_players: tuple[str, ...]
    game: Game
    is_duplicate: bool  # its player had already rolled for `game`
    is_false: bool  # its result is not that of `game`


class Season:
    def __init__(self, club, games, profile, seed):
        club.dice.default_face = 4  # a total of 8 opens no item, so only battles can be left to do
        self.club = club
        self.games = games
        self.profile = profile
        self.seed = seed
        names = sorted({name for game in games for name in game.players})
        self.players = {name: Player(self, name) for name in names}
        self.cards = {}  # by entry number
        self.failures = []
        self.counts = Counter()
        self.now = 0
        self._event_queue = []
        self._sequence_numbers = count()

    def schedule_event(self, time, callback):
        heapq.heappush(self._event_queue, (time, next(self._sequence_numbers), callback))

    def get_cards(self, game):
        return [card for card in self.cards.values() if card.game is game]

    def record_failure(self, category, message):
        self.counts[category] += 1
        self.failures.append(f"{category}: {message}")

    async def get_history(self):
        return await self.club.env.bot.ledger.get_history(self.club.guild.id)

    async def run_simulation(self):
        """Have each player report each game, and open /treasury in about one week of three and again at the end."""
        for game in self.games:
            for name in game.players:
                random = self._create_random("report", game, name)
                report = partial(self.players[name].report_game, game, random)
                self.schedule_event(game.end_time + self.profile.sample_delay(random), report)
        random = Random(f"{self.seed} treasury")
        end_time = self.games[-1].end_time + 11 * DAY
        for player in self.players.values():
            for _ in range(round(end_time / (3 * WEEK))):
                self.schedule_event(random.uniform(0, end_time), player.answer_waiting_seats)
        await self._drain_event_queue()
        for player in self.players.values():
            await player.answer_waiting_seats()
        await self._drain_event_queue()

    async def _drain_event_queue(self):
        while self._event_queue:
            time, _, callback = heapq.heappop(self._event_queue)
            await self.club.advance_time(time - self.now)
            self.now = time
            await callback()

    def _create_random(self, purpose, game, name):
        """Return a separate generator for each decision, so that a change to the bot leaves the others as they were."""
        return Random(f"{self.seed} {purpose} {self.games.index(game)} {name}")

    async def register_card(self, response, player, game, *, is_duplicate, is_false=False):
        """Store a roll's card, and schedule presses of its Roll mine: by each opponent, and two up to 3 weeks later."""
        action = (await self.get_history()).get_record(response.entry_number).action
        member_ids = {opponent.member.id for opponent in action.named_opponents}
        card = Card(
            number=response.entry_number,
            response=response,
            player=player,
            named_players=tuple(name for name, each in self.players.items() if str(each.member.id) in member_ids),
            game=game,
            is_duplicate=is_duplicate,
            is_false=is_false,
        )
        self.cards[card.number] = card
        await self._exchange_identical_reports(card)
        self.schedule_repairs(card)
        if "Roll mine" not in response.buttons:
            return
        random = self._create_random("press", game, player)
        names = dict.fromkeys([*game.players, *card.named_players])  # the card mentions a wrongly named player too
        delays = [(name, self.profile.sample_delay(random)) for name in names if name != player]
        for name in random.choice(game.players), random.choice(list(self.players)):
            delays.append((name, random.uniform(0, 3 * WEEK)))
        for name, delay in delays:
            self.schedule_event(self.now + delay, partial(self.players[name].press_roll_mine, card))

    async def _exchange_identical_reports(self, card):
        """If `card` joined a report of the night's other game, count an interchangeable roll for that game instead.

        Two losses to one opponent in one night are the same command, and nothing on a card tells them apart.
        """
        history = await self.get_history()
        battle = history.campaign.battles.by_entry_id[history.get_record(card.number).entry.id]
        first = self.cards[battle.rolls[0].entry_number]
        for own, other in (card, first), (first, card):
            if own.game is not other.game and own.game.is_interchangeable(other.game, own.player):
                self.counts["identical reports exchanged"] += 1
                self._exchange_games(self.players[own.player], own.game, other.game)

    def _exchange_games(self, player, first, second):
        """Swap the rolls of `player` for the two games, and have them report one that is left without a roll."""
        numbers = {second: player.roll_numbers.pop(first), first: player.roll_numbers.pop(second, None)}
        for game, number in numbers.items():
            if number:
                player.roll_numbers[game] = number
                self.cards[number].game = game
            else:
                random = self._create_random("exchange", game, player.name)
                self.schedule_event(
                    self.now + self.profile.sample_delay(random), partial(player.report_game, game, random)
                )

    def schedule_repairs(self, trigger):
        """Have each player who named a wrong opponent for the game of card `trigger` try to repair that."""
        game = trigger.game
        for card in self.get_cards(game):
            if not trigger.is_duplicate and not set(card.named_players) <= set(game.players):
                delay = self.profile.sample_delay(self._create_random("repair", game, card.player))
                self.schedule_event(self.now + delay, partial(self.players[card.player].repair_wrong_name, card))

    async def get_outcome_counts(self):
        """Return the standings as a count for each (retinue name, outcome)."""
        standings = compute_standings(await self.get_history())
        return Counter(
            {(row.retinue.name, outcome): total for row in standings for outcome, total in row.outcomes.items()}
        )

    async def get_pending_text(self):
        return (await self.club.mod("standings")).text.partition("Still to do\n")[2]

    async def get_findings(self):
        """Return the text of each finding under "Needs a look", by entry number."""
        queue = get_review_queue(await self.get_history(), self.club.env.now())
        return {number: [finding.text for finding in findings] for number, findings in queue.items()}

    async def list_misfiled_rolls(self):
        """Return the numbers of the rolls that are in a battle whose first roll is for another game."""
        numbers = []
        for battle in (await self.get_history()).campaign.battles.iter_battles():
            first, *others = (self.cards[roll.entry_number] for roll in battle.rolls)
            numbers += [card.number for card in others if card.game is not first.game]
        return sorted(numbers)

    async def compute_statistics(self):
        battles = list((await self.get_history()).campaign.battles.iter_battles())
        battle_counts = Counter(self.cards[battle.rolls[0].entry_number].game for battle in battles)
        statistics = self.counts.copy()
        statistics["rolls"] = len(self.cards)
        statistics["rolls with a question"] = sum(len(player.prompted_games) for player in self.players.values())
        game_counts = Counter((name, game.end_time // WEEK) for game in self.games for name in game.players)
        for card in self.cards.values():
            if game_counts[card.player, card.game.end_time // WEEK] == 1:
                statistics["one-game nights"] += 1
                statistics["one-game nights with a question"] += card.game in self.players[card.player].prompted_games
        statistics["misfiled rolls"] = len(await self.list_misfiled_rolls())
        statistics["games stored as several battles"] = sum(total > 1 for total in battle_counts.values())
        statistics["entries listed at the end"] = len(await self.get_findings())
        statistics["seats waiting at the end"] = sum(len(battle.waiting_seats) for battle in battles)
        return statistics
