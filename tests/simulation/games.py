"""The ground truth of a simulation: which games a club played, and the result of each for each player."""

from collections import Counter
from dataclasses import dataclass

from tests.support.club import HOUR, WEEK

LOCATIONS = ("Ruins", "Chapel", "Abandoned Village", "Hidden Grove", "Ancient Road", "Graveyard")
PLAYER_NAMES = ("Ada", "Ben", "Cleo", "Dev", "Edda", "Finn", "Gus", "Hana", "Ivo", "Juno")
_GAME_DURATION = 2 * HOUR


@dataclass(frozen=True, eq=False)
class Game:
    end_time: float  # seconds since the start of the season
    sides: tuple[tuple[str, ...], ...]  # the winners first
    location: str | None  # None for a draw

    @property
    def players(self):
        return [player for side in self.sides for player in side]

    def get_opponents(self, player):
        return [other for side in self.sides if player not in side for other in side]

    def get_outcome(self, player):
        if not self.location:
            return "drew"
        if player in self.sides[0]:
            return "won"
        return "lost"

    def is_interchangeable(self, other, player):
        """Return whether `player` reports this game and `other` in the same words, for the same night."""
        is_same_night = self.end_time // WEEK == other.end_time // WEEK
        is_same_result = self.get_result_label(player) == other.get_result_label(player)
        return is_same_night and set(self.players) == set(other.players) and is_same_result

    def get_result_label(self, player):
        if self.get_outcome(player) == "won":
            return f"Won at {self.location}"
        return self.get_outcome(player).capitalize()


def generate_games(random, *, week_count, players=PLAYER_NAMES):
    """Return the games of one session a week, which each of `players` attends with probability 0.9.

    A quarter of the groups meet again the next week, and a sixth of the new ones have three or four players. A third
    of the groups play a second game: half of those as a rematch, and the rest in new groups.
    """
    games = []
    groups = []
    for week in range(week_count):
        present = [player for player in players if random.random() < 0.9]
        groups = [group for group in groups if set(group) <= set(present) and random.random() < 1 / 4]
        grouped = {player for group in groups for player in group}
        groups += _generate_groups(random, [player for player in present if player not in grouped])
        games += [_generate_game(random, group, week * WEEK + _GAME_DURATION) for group in groups]

        remaining = [group for group in groups if random.random() < 1 / 3]
        rematches = [group for group in remaining if random.random() < 1 / 2]
        regrouped = [player for group in remaining if group not in rematches for player in group]
        second_groups = rematches + _generate_groups(random, regrouped)
        games += [_generate_game(random, group, week * WEEK + 2 * _GAME_DURATION) for group in second_groups]
    return games


def _generate_groups(random, players):
    players = random.sample(players, len(players))
    groups = []
    while len(players) >= 2:
        [size] = random.choices((2, 3, 4), weights=(10, 1, 1))
        groups.append(players[:size])
        players = players[size:]
    return groups


def _generate_game(random, group, end_time):
    """Return a game of `group`. One in eight is a draw, and half of the four-player games are two against two."""
    players = random.sample(group, len(group))
    sides = tuple((player,) for player in players)
    if len(players) == 4 and random.random() < 1 / 2:
        sides = (tuple(players[:2]), tuple(players[2:]))
    location = None
    if random.random() >= 1 / 8:
        location = random.choice(LOCATIONS)
    return Game(end_time=end_time, sides=sides, location=location)


def count_outcomes(games):
    """Return the number of `games` for each (player, outcome)."""
    return Counter((player, game.get_outcome(player)) for game in games for player in game.players)


def filter_decisive_duels(games):
    """Return the two-player `games` that have a winner."""
    return [game for game in games if len(game.players) == 2 and game.location]
