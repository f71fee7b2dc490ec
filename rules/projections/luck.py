"""Statistics of each retinue's bot-rolled dice, compared with the exact expectation for its pools."""

from collections import Counter, defaultdict
from functools import cache
from math import sqrt

from rules.base import FrozenStruct
from rules.model.actions import Survive, VisitMarket
from rules.model.campaign import Retinue
from rules.model.events import Rolled, filter_events
from rules.projections.history import History
from rules.tables.dice import BONUS_TOTAL, MISHAP_TOTAL, TWO_D6, Faces
from rules.tables.odds import compute_pool_probabilities


class LuckStatistics(FrozenStruct):
    retinue: Retinue
    roll_count: int
    average: float
    expected_average: float
    mishap_count: int
    expected_mishaps: float
    bonus_count: int
    expected_bonuses: float
    z_score: float  # how far the total is from expectation, in standard deviations


def compute_luck(history: History) -> list[LuckStatistics]:
    """Return each retinue's statistics in `history`. Void rolls count, as omitting them would bias the sample."""
    pools: dict[int, list[Faces]] = defaultdict(list)
    for record in history.records:
        if record.entry.retinue and isinstance(record.action, (Survive, VisitMarket)):
            for roll in filter_events(Rolled, record.events):
                if roll.reward and not roll.typed:
                    pools[record.entry.retinue].append(roll.faces)
    return [_compute_retinue_luck(history.campaign.retinues[retinue], rolled) for retinue, rolled in pools.items()]


@cache
def _compute_mean_and_variance(pool_size: int) -> tuple[float, float]:
    probabilities = compute_pool_probabilities(pool_size)
    mean = sum(total * probability for total, probability in probabilities.items())
    variance = sum((total - mean) ** 2 * probability for total, probability in probabilities.items())
    return float(mean), float(variance)


def _compute_retinue_luck(retinue: Retinue, pools: list[Faces]) -> LuckStatistics:
    expected = 0.0
    variance = 0.0
    mishaps = 0.0
    bonuses = 0.0
    for size, roll_count in Counter(map(len, pools)).items():
        probabilities = compute_pool_probabilities(size)
        pool_mean, pool_variance = _compute_mean_and_variance(size)
        expected += roll_count * pool_mean
        variance += roll_count * pool_variance
        mishaps += roll_count * probabilities[MISHAP_TOTAL]
        bonuses += roll_count * probabilities[BONUS_TOTAL]
    totals = list(map(TWO_D6.get_natural_total, pools))
    return LuckStatistics(
        retinue=retinue,
        roll_count=len(totals),
        average=sum(totals) / len(totals),
        expected_average=expected / len(totals),
        mishap_count=totals.count(MISHAP_TOTAL),
        expected_mishaps=mishaps,
        bonus_count=totals.count(BONUS_TOTAL),
        expected_bonuses=bonuses,
        z_score=(sum(totals) - expected) / sqrt(variance),
    )
