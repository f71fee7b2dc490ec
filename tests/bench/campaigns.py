"""Seeded campaigns of any length, generated through the rules as database rows."""

import random
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import permutations

from bot.ledger import hash_chain
from bot.ledger.prepare import prepare_rows
from bot.ledger.requests import ActionRequest, Caller
from bot.storage.schema import EntryRow
from rules.base import Member
from rules.errors import ActionRejectedError
from rules.model import actions
from rules.model.gear import STASH_ID, Gear, ListedItem
from rules.model.preconditions import ConfirmationTopic, Preconditions
from rules.model.scenario import Scenario
from rules.projections.history import History
from rules.tables.results import Result, list_results
from tests.support.loopback import build_user_id

_WORDS = "ash bone crow dusk ember fen gallows hollow iron lantern mire oath pike rook salt thorn vigil wolf".split()  # noqa: SIM905
_ALL_CONFIRMED = Preconditions(answered=tuple(ConfirmationTopic))
_FIRST_INTERACTION_ID = 10**17
_ROUND_INTERVAL = timedelta(days=3)


class CampaignGenerator:
    """A simulation of players who are paired in rounds. `rows` holds the generated database rows."""

    def __init__(self, seed, guild, *, players=10, total_entry_count=1000):
        self.rng = random.Random(f"{seed} {guild}")
        self.guild = guild
        self.players = [Member(str(build_user_id(number)), f"Player {number}") for number in range(players)]
        self.campaign = History.create_empty().campaign
        self.rows = []
        # A post-game has more than five entries, so the last round is in the past.
        self.now = datetime.now(UTC) - _ROUND_INTERVAL * (total_entry_count // (5 * players) + 10)

    def generate_entries(self, entries):
        """Generate rounds until the season has `entries` entries."""
        if not self.rows:
            self._load_prices_and_scenarios()
        while True:
            for player, action in self._generate_round():
                if self.campaign.last_entry_number >= entries:
                    return self
                with suppress(ActionRejectedError):
                    self._record_action(Caller(player), action)

    def start_season(self):
        opening = actions.OpenSeason(f"Season {self.campaign.season + 1}", carry=True)
        self._record_action(Caller(self.players[0], can_manage_guild=True), opening)

    def copy_rows_for_guild(self, guild):
        """Yield this one-season ledger rehashed for `guild`, which is faster than generating it again."""
        head_hash = ""
        for row in self.rows:
            if isinstance(row, EntryRow):
                entry = hash_chain.decode_body(row.body).entry
                row, _ = hash_chain.hash_entry(guild, row.interaction_id, head_hash, entry)
                head_hash = row.hash
                yield row
        yield from hash_chain.build_balance_rows(guild, self.campaign)

    def _load_prices_and_scenarios(self):
        rng, moderator = self.rng, Caller(self.players[0], can_manage_guild=True)
        names = (f"{first} {second}" for first, second in rng.sample(list(permutations(_WORDS, 2)), 150))
        items = tuple(ListedItem(name=name, price=rng.randint(5, 40)) for name in names)
        self._record_action(moderator, actions.LoadPrices(items))
        for name in rng.sample(_WORDS, 6):
            scenario = Scenario(name=name.title(), winner_crowns=rng.randint(0, 20), crowns=rng.randint(0, 10))
            self._record_action(moderator, actions.SaveScenario(scenario))

    def _record_action(self, caller, action):
        self.now += timedelta(seconds=10)
        request = ActionRequest(
            self.guild, _FIRST_INTERACTION_ID + len(self.rows), self.now, caller, action, preconditions=_ALL_CONFIRMED
        )
        rows, result = prepare_rows(self.campaign, request, lambda sides: self.rng.randint(1, sides))
        self.rows += rows
        self.campaign = result.campaign

    def _generate_round(self):
        """Yield one round's players and actions. 5% of battles are disputed, and 5% have no second report."""
        rng = self.rng
        self.now += _ROUND_INTERVAL
        wins = [result for result in list_results(self.campaign.rules) if result.outcome == "won"]
        order = rng.sample(self.players, len(self.players))
        for first, second in zip(order[::2], order[1::2], strict=True):
            first_result, second_result = rng.choices(
                [(rng.choice(wins), Result("lost")), (Result("drew"), Result("drew")), (wins[0], wins[0])], [16, 3, 1]
            )[0]
            scenario = rng.choice(self.campaign.scenarios) if rng.random() < 0.5 else None
            for action in self._generate_post_game(first, second, first_result, scenario, battle_id=None):
                yield first, action
            if rng.random() < 0.95:
                retinue = self.campaign.find_active_retinue(first.id)
                battle_id = self.campaign.battles.get_latest_rolls(retinue.id)[0][1].id
                for action in self._generate_post_game(second, first, second_result, scenario, battle_id):
                    yield second, action

    def _generate_post_game(self, player, opponent, result, scenario, battle_id):
        """Yield the post-game actions of `player`, leaving about 20% of open items unresolved."""
        rng = self.rng

        def get_retinue():
            return self.campaign.find_active_retinue(player.id)

        if not get_retinue():
            yield actions.SetUp(f"{self._generate_words(3).title()} {player.id[-3:]}", crowns=rng.randint(1, 200))
        if not get_retinue().fighters:  # a season can end between these two actions
            yield actions.AddFighters(tuple(name.title() for name in rng.sample(_WORDS, 10)))
            for fighter in get_retinue().fighters[:3]:
                yield actions.AddGear(tuple(Gear(name=name) for name in rng.sample(_WORDS, 3)), fighter.id)
        yield actions.Survive(
            result=result,
            scavengers=rng.randint(0, 4),
            scenario_relics=rng.randint(0, 2),
            opponents=(self.campaign.get_member_side(opponent),),
            battle=battle_id,
            scenario=scenario,
        )
        for item in get_retinue().items[-1:] if rng.random() < 0.8 else ():
            yield actions.ChooseFighter(item.id, rng.choice(get_retinue().fighters).id)
            yield actions.Resolve(item.id, self._generate_words(6))
        casualty_id = rng.choice(get_retinue().fighters).id
        yield actions.AwardExperience(out_of_action=(casualty_id,))
        yield actions.RecordCasualties(get_retinue().post_game.key, (actions.Casualty(casualty_id),))
        yield actions.Sell(min(get_retinue().relics, 8))
        yield actions.VisitMarket()
        yield from self._generate_gear_actions(get_retinue(), self.campaign.find_active_retinue(opponent.id))
        yield actions.Gain(self._generate_words(8), crowns=rng.randint(1, 20))
        yield actions.PayUpkeep(crowns=rng.randint(0, 10), roster_cost=rng.randint(200, 600))

    def _generate_gear_actions(self, retinue, opponent_retinue):
        """Yield a purchase, which is then usually moved to a fighter, and otherwise given away or lost."""
        rng = self.rng
        item = rng.choice(list(self.campaign.price_list.values()))
        yield actions.Buy(actions.Order(item.name, item.price), shadow_market=rng.random() < 0.3)
        choices = [
            actions.MoveGear(item=item.name, fighter=rng.choice(retinue.fighters).id, source=STASH_ID),
            actions.Give(recipient=(opponent_retinue or retinue).id, crowns=1, item=item.name, source=STASH_ID),
            actions.RemoveGear(item=item.name, source=STASH_ID),
        ]
        yield rng.choices(choices, [3, 1, 1])[0]

    def _generate_words(self, max_word_count):
        return " ".join(self.rng.sample(_WORDS, self.rng.randint(1, max_word_count)))


def generate_campaign(seed, guild, entries, *, seasons=1, players=10):
    """Return a generator that holds `seasons` seasons of `entries` entries each."""
    generator = CampaignGenerator(seed, guild, players=players, total_entry_count=entries * seasons).generate_entries(
        entries
    )
    for _ in range(seasons - 1):
        generator.start_season()
        generator.generate_entries(entries)
    return generator
