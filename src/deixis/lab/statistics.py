"""Intervals, and the paired test between two runs of the same cases."""

import math
from collections.abc import Iterable, Sequence

from deixis.table.model import Json

LEVEL = 0.05
_Z = 1.96
_LARGEST_GROWTH = 200


def share(values: Iterable[bool]) -> Json:
    """A count and its percentage, with Wilson's 95% interval."""
    seen = list(values)
    hits, total = sum(seen), len(seen)
    if not total:
        return {"hits": 0, "of": 0, "percent": None, "interval": [0, 100]}
    rate, widening = hits / total, _Z**2 / total
    reach = math.sqrt(widening * rate * (1 - rate) + widening**2 / 4)
    ends = [round(100 * (rate + widening / 2 + side * reach) / (1 + widening)) for side in (-1, 1)]
    return {"hits": hits, "of": total, "percent": round(100 * hits / total, 1), "interval": ends}


def percentile(values: Sequence[float], percent: int) -> float:
    return round(sorted(values)[len(values) * percent // 100], 2)


def paired(won: int, lost: int) -> float:
    """McNemar's exact test: the odds of so uneven a split if the change did nothing."""
    changed = won + lost
    ways = sum(math.comb(changed, fewer) for fewer in range(min(won, lost) + 1))
    return min(1.0, 2 * ways / (1 << changed))


def holm(odds: Sequence[float]) -> list[float]:
    """Each p-value, corrected for how many ideas were tried at once."""
    corrected, floor = [1.0] * len(odds), 0.0
    for place, at in enumerate(sorted(range(len(odds)), key=odds.__getitem__)):
        corrected[at] = floor = max(floor, min(1.0, odds[at] * (len(odds) - place)))
    return corrected


def fewest_wins(tests: int) -> int:
    """How many cases a change must win, losing none, to be told from chance."""
    return math.floor(math.log2(2 * tests / LEVEL)) + 1


def cases_needed(won: int, lost: int, cases: int, tests: int) -> int | None:
    """The size of a set on which the same rates of wins and losses would be told from chance."""
    for times in range(2, _LARGEST_GROWTH if won != lost else 0):
        if times * (won + lost) > 2000:
            break
        if paired(times * won, times * lost) * tests < LEVEL:
            return times * cases
    return None
