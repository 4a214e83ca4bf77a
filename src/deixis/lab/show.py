"""The lab's results in a terminal."""

import sys
from collections.abc import Iterable, Sequence

from deixis.assistant.display import printable
from deixis.front.screen import print_rows
from deixis.lab import wording
from deixis.lab.check import Weakness
from deixis.lab.experiments import Experiment
from deixis.lab.failures import CAUSES
from deixis.lab.figures import FIGURES
from deixis.lab.measure import Record
from deixis.lab.runs import Run
from deixis.lab.wording import interval, percent, spread
from deixis.table.model import Json

_MOST_IDS = 12
_LONGEST = 100_000  # characters
_WEAKNESSES = {"confused": "Easily confused", "uncovered": "No pack covers", "argument": "Hard to bind"}


def _print(*lines: str) -> None:
    print(*(printable(line, _LONGEST) for line in lines), sep="\n")


def rows(columns: Sequence[str], lines: Iterable[Sequence[str]]) -> None:
    print_rows(columns, [[printable(cell) for cell in line] for line in lines])


def counter(name: str, done: int, total: int) -> None:
    """One line that rewrites itself, on a terminal only."""
    if sys.stderr.isatty():
        line = f"{printable(name)[:60]}  {done}/{total}" if done < total else ""
        print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)


def steps(name: str, done: int, total: int) -> None:
    counter(name, done, total)
    if done == total:
        print(printable(name), file=sys.stderr, flush=True)


def _heading(found: Run) -> None:
    if found.valid:
        _print(*map(wording.standing, found.sets), "")
    else:
        _print(f"Run {found.id} is INVALID, and has no figures:", *(f"  {problem}" for problem in found.problems))


def run(found: Run, settled: Sequence[Experiment]) -> None:
    _heading(found)
    if not found.valid:
        return
    figures = found.figures
    shares = [(name, figures[name], meaning) for name, meaning in FIGURES.items() if name in figures]
    rows(
        ("Figure", "Share", "Cases", "95% interval", ""),
        [(name, percent(one), f"{one['hits']}/{one['of']}", interval(one), meaning) for name, one, meaning in shares],
    )
    if (grouped := wording.groups(figures))[1]:
        print()
        rows(*grouped)
    stages = ", ".join(f"{stage} {spread(share)}" for stage, share in figures["stages"].items() if share["hits"])
    causes = ", ".join(f"{count} {CAUSES[cause][0]}" for cause, count in figures["failures"].items() if count)
    latency = f"{figures['p50_ms']:.1f} ms median, {figures['p95_ms']:.1f} ms at the 95th percentile"
    _print("", f"Settled by: {stages}", f"Model calls: {figures['model_calls']}", f"Latency: {latency}")
    _print(f"Failures: {causes or 'none'}")
    if found.kind == "mechanism":
        _mechanism(figures["mechanism"])
    if change := found.change:
        _print("", f"Since run {change['since']}: {_ids(change)} ({wording.verdict(change)})")
    _ending(found, settled)


def _mechanism(figures: Json) -> None:
    ranks = ", ".join(f"{rank}: {count}" for rank, count in figures["ranks"].items())
    recall = ", ".join(f"{spread(share)} at {depth}" for depth, share in figures["recall"].items())
    _print("", f"Rank of the right tool: {ranks or '-'}", f"Recall: {recall}")
    _print(f"Clear: {spread(figures['clear'])} of the decisions, and {spread(figures['clear_right'])} of those right")
    if bins := figures["calibration"]["bins"]:
        _print("", f"Calibration (mean error {figures['calibration']['error']:.1%})")
        rows(("Said", "Right", "Cases"), [(f"{one['said']:.0f}%", spread(one), str(one["of"])) for one in bins])
    _print("", "Wrong actions against coverage, if the first candidate always ran from a probability on")
    points = [(f"{one['from']:.0%}", spread(one["coverage"]), spread(one["wrong"])) for one in figures["coverage"]]
    rows(("From", "Coverage", "Wrong"), points)


def campaign(found: Run, settled: Sequence[Experiment]) -> None:
    _heading(found)
    if found.valid:
        rows(*wording.arms(found))
        _print("", wording.power(found), "")
        _print(*(f"{arm['name']}: {_ids(arm)}" for arm in found.arms if arm["won"] or arm["lost"]))
        _ending(found, settled)


def _ids(change: Json) -> str:
    def some(ids: list[str]) -> str:
        return f" [{' '.join(ids[:_MOST_IDS])}{' …' * (len(ids) > _MOST_IDS)}]" if ids else ""

    return ", ".join(f"{key} {len(change[key])}{some(change[key])}" for key in ("won", "lost"))


def _ending(found: Run, settled: Sequence[Experiment]) -> None:
    _print("", *(f"Experiment {one.name}: expected {one.expected:+d}, {one.outcome}" for one in settled))
    _print(f"Saved as run {found.id}.")


def failures(records: Sequence[Record]) -> None:
    for cause, (title, advice) in CAUSES.items():
        if own := [record for record in records if record["failure"] == cause]:
            _print(f"{title.capitalize()} ({len(own)}): {advice}")
            for record in own:
                _print(*(f"  {line}" for line in _case(record)))
            print()
    if not any(record["failure"] for record in records):
        print("No failure.")


def _case(record: Record) -> list[str]:
    wanted = wording.calls(record["expected"])
    return [f"[{record['id']}] {record['text']}", f"    wanted {wanted}", f"    got    {wording.got(record)}"]


def traces(records: Sequence[Record]) -> None:
    for record in records:
        cause = [f"cause: {CAUSES[record['failure']][0]}"] if record["failure"] else []
        _print(*_case(record), *cause, *wording.trace(record))


def weaknesses(found: Sequence[Weakness], tools: int) -> None:
    for kind, title in _WEAKNESSES.items():
        if own := [one for one in found if one.kind == kind]:
            _print(f"{title} ({len(own)})")
            for one in own:
                _print(f"  {' and '.join(one.tools)}: {one.problem}", f"      {one.advice}")
            print()
    print(f"{len({tool for one in found for tool in one.tools})} of {tools} tools have a weak spot.")
