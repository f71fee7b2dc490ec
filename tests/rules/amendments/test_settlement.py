"""Settling a false report leaves the treasury of the true report. Expected values come from the rulebook only."""

import random
from collections import Counter

import pytest

from bot.cogs.reports import spreadsheet
from bot.ledger.verify import VerificationReport
from rules.model.actions import Buy, Fix, Gain, Order, Restore, Sell, Spend, Survive, VisitMarket, Void
from rules.model.events import Rolled, Settled, filter_events, get_last_event, sum_banked
from rules.model.preconditions import ConfirmationTopic, Preconditions
from rules.projections.standings import compute_standings
from rules.tables.results import Result
from tests.support.game import InMemoryGame, ScriptedDice
from tests.support.rulebook import PRICES, ROW_INDEX_BY_TOTAL, SURVIVAL, get_reward_total

CONFIRMED = Preconditions(answered=(ConfirmationTopic.MISHAP, ConfirmationTopic.SCAVENGERS, ConfirmationTopic.SOURCE))
SWINDLED_FACES = (1, 1)


def generate_report(rng):
    table = rng.choice(list(SURVIVAL))
    result = Result(rng.choice(["lost", "drew"])) if table == "Generic" else Result("won", table)
    return Survive(result, rng.randrange(4), scenario_relics=rng.randrange(3), scenario_crowns=rng.choice([0, 20]))


def calculate_treasury(actions, dice):
    """Return the Crowns and Relics after `actions`, a dict by entry number in which a void report is None."""
    crowns = relics = sold = unpaid = 0
    for number, action in actions.items():
        match action:
            case Survive():
                row = ROW_INDEX_BY_TOTAL[get_reward_total(dice[number][: 2 + action.scavengers])]
                _, won_relics, won_crowns, _ = SURVIVAL[action.result.location or "Generic"][row]
                crowns += won_crowns + action.scenario_crowns
                relics += won_relics + action.scenario_relics
                sold = unpaid = 0
            case Sell():
                relic_count = min(action.relics, relics)
                price = get_price(sold + relic_count) - get_price(sold)
                crowns += max(price - unpaid, 0)
                unpaid = max(unpaid - price, 0)
                relics -= relic_count
                sold += relic_count
            case VisitMarket():
                loss = 5 * dice[number][2]
                unpaid = max(loss - max(crowns, 0), 0)
                crowns -= loss - unpaid
            case Gain():
                crowns += action.crowns
                relics += action.relics
            case Spend():
                crowns -= action.crowns
            case Buy():
                crowns -= action.order.price
    return crowns, relics


def get_price(relic_count):
    return PRICES.get(relic_count, 15 * relic_count - 5 * (relic_count // 3))


def build_repair(number, old_report, new_report):
    if not new_report:
        return Void(number, "x", settle=True)
    if not old_report:
        return Restore(number, "x", settle=True)
    return Fix(
        number,
        "x",
        settle=True,
        result=str(new_report.result),
        scavengers=new_report.scavengers,
        scenario_relics=new_report.scenario_relics,
        scenario_crowns=new_report.scenario_crowns,
    )


class RandomSeason:
    """One retinue's random season, played on an `InMemoryGame` and mirrored in `actions` and `dice`."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.game = InMemoryGame(ScriptedDice(seed))
        self.actions = {}
        self.dice = {}
        self.reports = {}  # the latest report of each roll, void or not
        for _ in range(4):
            self.game.advance_time(days=7)
            report = generate_report(self.rng)
            self.reports[self.submit_action(report)] = report
            self.submit_economy_actions()

    def submit_action(self, action, dice=()):
        record = self.game.submit_action(action, dice=dice, preconditions=CONFIRMED)
        self.actions[record.entry.number] = action
        self.dice[record.entry.number] = dice or record.entry.dice.get("pool")
        return record.entry.number

    def submit_economy_actions(self):
        for _ in range(self.rng.randrange(5)):
            crowns, relics = self.game.treasury
            post_game = self.game.retinue.post_game
            steps = [Gain("x", 10, 1), Buy(Order("x", crowns // 3))]
            if crowns:
                steps.append(Spend("x", self.rng.randint(1, crowns)))
            if relics and post_game.relics_sold < 8:
                steps += [Sell(min(relics, 8 - post_game.relics_sold))] * 2
            if not post_game.market:
                steps.append(VisitMarket())
            action = self.rng.choice(steps)
            self.submit_action(
                action, (*SWINDLED_FACES, self.rng.randint(1, 6)) if isinstance(action, VisitMarket) else ()
            )

    def amend_roll(self, number, report):
        """Amend roll `number` to match `report`. Return whether the treasury covered the difference."""
        amendment = self.game.submit_amendment(build_repair(number, self.actions[number], report))
        faces = get_last_event(Rolled, self.game.history.get_record(number).events).faces
        shared_count = min(len(faces), len(self.dice[number]))
        assert faces[:shared_count] == self.dice[number][:shared_count]
        self.dice[number] = max(faces, self.dice[number], key=len)
        self.actions[number] = report
        self.reports[number] = report or self.reports[number]
        booked = sum_banked(amendment.events)
        return all(
            (booked.crowns, booked.relics) == (owed.crowns, owed.relics)
            for owed in filter_events(Settled, amendment.events)
        )

    def choose_repair(self):
        while True:
            number = self.rng.choice(list(self.reports))
            report = self.reports[number]
            if self.actions[number]:
                report = self.rng.choice([generate_report(self.rng), generate_report(self.rng), None])
            if report != self.actions[number]:
                return number, report


@pytest.mark.parametrize("seed", range(60))
def test_settled_fix_gives_true_treasury_and_is_reversible(seed):
    season = RandomSeason(seed)
    original_treasury = season.game.treasury
    number, true_report = season.choose_repair()
    false_report = season.actions[number]

    season.amend_roll(number, true_report)

    crowns, relics = calculate_treasury(season.actions, season.dice)
    assert season.game.treasury == (max(crowns, 0), relics)

    season.amend_roll(number, false_report)

    assert season.game.treasury == original_treasury


@pytest.mark.parametrize("seed", range(40))
def test_interleaved_repairs_give_true_treasury_while_funds_suffice(seed):
    season = RandomSeason(seed)
    season.submit_action(Gain("x", 300))
    is_covered = True

    for _ in range(8):
        is_covered &= season.amend_roll(*season.choose_repair())
        if is_covered:
            assert season.game.treasury == calculate_treasury(season.actions, season.dice)
        season.submit_economy_actions()

    game = season.game
    [standing] = compute_standings(game.history)
    reports = [action for action in season.actions.values() if isinstance(action, Survive)]
    assert standing.outcomes == Counter(report.result.outcome for report in reports)
    rows = spreadsheet.build_ledger_rows(game.history, game.now)
    assert sum(row.get("Crowns change", 0) for row in rows) == game.retinue.crowns
    assert sum(row.get("Relics change", 0) for row in rows) == game.retinue.relics
    verification = VerificationReport(1)
    assert verification.verify_season(game.rows) == game.campaign
    assert verification.problems == []
