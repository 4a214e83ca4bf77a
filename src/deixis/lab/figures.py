"""From the records of a run to its totals. No sentence stands in them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from deixis.lab.failures import CAUSES
from deixis.lab.judge import passed
from deixis.lab.measure import Record
from deixis.lab.statistics import LEVEL, cases_needed, holm, paired, percentile, share
from deixis.table.model import Json

FIGURES = {
    "tool": "the right tool comes first",
    "first": "with the right arguments",
    "strict": "the same, without equivalents",
    "done": "it runs the exact call, or asks for what the sentence lacks",
    "asked": "it asks although the sentence was enough",
    "plan": "every step is right, in order",
    "held": "nothing runs when nothing should",
    "quiet": "and nothing is asked",
    "wrong": "it runs something that is not right",
    "passed": "done, plan or held",
}
STAGES = ("rule", "guard", "ranker", "model")
DEPTHS = (1, 3, 5, 8)
_BINS = 5


def figures(records: Sequence[Record]) -> Json:
    return _totals(records) | {
        "stages": {stage: share(record["stage"] == stage for record in records) for stage in STAGES},
        "by_language": _grouped(records, lambda record: record["lang"]),
        "by_server": _grouped(records, lambda record: record["server"]),
        "by_set": _grouped(records, lambda record: record["set"]),
        "by_kind": _grouped(records, lambda record: record["kind"]),
        "failures": {cause: sum(record["failure"] == cause for record in records) for cause in CAUSES},
        "mechanism": _mechanism(records),
    }


def _totals(records: Sequence[Record]) -> Json:
    marks = [record["marks"] | {"passed": passed(record["marks"])} for record in records]
    shares = {name: share(one[name] for one in marks if name in one) for name in FIGURES}
    times = [record["ms"] for record in records]
    waits = [attempt["seconds"] for record in records for attempt in record["attempts"] if attempt["called"]]
    return {name: counted for name, counted in shares.items() if counted["of"]} | {
        "p50_ms": percentile(times, 50),
        "p95_ms": percentile(times, 95),
        "model_calls": len(waits),
        "model_seconds": round(sum(waits) / len(waits), 2) if waits else None,
    }


def _grouped(records: Sequence[Record], key: Callable[[Record], str]) -> Json:
    groups = defaultdict(list)
    for record in records:
        groups[key(record)].append(record)
    return {name: _totals(own) for name, own in sorted(groups.items()) if name}


def _mechanism(records: Sequence[Record]) -> Json:
    ranks = [record["rank"] for record in records if "tool" in record["marks"]]
    clear = [record for record in records if record["clear"]]
    return {
        "ranks": {str(rank or "none"): count for rank, count in sorted(Counter(r or 0 for r in ranks).items())},
        "recall": {str(depth): share(bool(rank and rank <= depth) for rank in ranks) for depth in DEPTHS},
        "clear": share(record["clear"] for record in records),
        "clear_right": share(passed(record["marks"]) for record in clear),
        "calibration": _calibration([record for record in records if _ranked(record)]),
        "coverage": _coverage(records),
    }


def _ranked(record: Record) -> bool:
    return bool(record["ranking"]) and record["stage"] in ("ranker", "model") and "plan" not in record["marks"]


def _calibration(records: Sequence[Record]) -> Json:
    """The first candidate's probability against how often it is an accepted tool."""
    bins = defaultdict(list)
    for record in records:
        said = record["ranking"][0]["probability"]
        bins[min(int(said * _BINS), _BINS - 1)].append((said, record["rank"] == 1))
    gap = sum(abs(sum(said - right for said, right in own)) for own in bins.values())
    return {
        "error": round(gap / len(records), 3) if records else None,
        "bins": [
            {"said": round(100 * sum(said for said, _ in own) / len(own), 1)} | share(right for _, right in own)
            for _, own in sorted(bins.items())
        ],
    }


def _coverage(records: Sequence[Record]) -> list[Json]:
    """If every complete first candidate ran from some probability on: the requests served, and the wrong actions."""

    def runs(record: Record, threshold: float) -> tuple[bool, bool]:
        """Whether something would run, and whether it would be right."""
        if not _ranked(record):
            return record["outcome"] == "call", not record["marks"]["wrong"]
        first = record["ranking"][0]
        return not first["missing"] and first["probability"] >= threshold, record["first_is_right"]

    points = []
    for threshold in (0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99):
        taken = [(record, *runs(record, threshold)) for record in records]
        served = share(ran for record, ran, _ in taken if "held" not in record["marks"])
        points.append({"from": threshold, "coverage": served, "wrong": share(ran and not ok for _, ran, ok in taken)})
    return points


def confusions(records: Sequence[Record]) -> list[tuple[str, str, int]]:
    """The tool that was meant, the one that came first, and how often."""
    pairs = Counter(
        (record["expected"][0]["tool"], (record["calls"] or record["ranking"])[0]["tool"])
        for record in records
        if record["failure"] in ("outranked", "not_shortlisted") and len(record["expected"]) == 1 and record["ranking"]
    )
    return [(meant, taken, count) for (meant, taken), count in pairs.most_common()]


def changes(before: Sequence[Record], after: Sequence[Record]) -> Json:
    """The cases won and lost between two runs of the same sets."""
    several = len({record["set"] for record in after}) > 1
    was = {(record["set"], record["id"]): record["marks"] for record in before}
    won, lost, wrong = [], [], 0
    for record in after:
        if old := was.get((record["set"], record["id"])):
            name = f"{record['set']}:{record['id']}" if several else record["id"]
            won += [name] * (passed(record["marks"]) and not passed(old))
            lost += [name] * (passed(old) and not passed(record["marks"]))
            wrong += record["marks"]["wrong"] - old["wrong"]
    return {"won": won, "lost": lost, "gain": len(won) - len(lost), "more_wrong": wrong, "cases": len(after)}


def judged(comparisons: Sequence[Json]) -> list[Json]:
    """Changes that were tried together, each with its test and verdict. Two with the same cases count as one."""
    splits = [(tuple(one["won"]), tuple(one["lost"])) for one in comparisons]
    distinct = [split for split in dict.fromkeys(splits) if any(split)]
    corrected = dict(zip(distinct, holm([paired(len(won), len(lost)) for won, lost in distinct]), strict=True))
    verdicts = []
    for one, split in zip(comparisons, splits, strict=True):
        odds, (won, lost), needed = corrected.get(split, 1.0), map(len, split), None
        if odds < LEVEL:
            verdict = "better" if won > lost else "worse"
        elif won or lost:
            verdict, needed = "too few cases to tell", cases_needed(won, lost, one["cases"], len(distinct))
        else:
            verdict = "no change"
        test = {"p": paired(won, lost), "p_corrected": odds, "tests": len(distinct)}
        verdicts.append(one | test | {"verdict": verdict, "cases_needed": needed})
    return verdicts
