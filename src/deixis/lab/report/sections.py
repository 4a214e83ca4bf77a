"""The report's sections. One that has nothing to show yields nothing."""

from collections.abc import Iterator, Mapping, Sequence

from deixis.lab import wording
from deixis.lab.experiments import Experiment
from deixis.lab.failures import CAUSES
from deixis.lab.figures import FIGURES, confusions
from deixis.lab.measure import Record
from deixis.lab.report.charts import Point, balance, gauge, plot
from deixis.lab.report.markup import Markup, section, table, tag
from deixis.lab.runs import Run
from deixis.lab.wording import interval, percent, spread
from deixis.table.model import Json

_ITERATIONS = 20
_CONFUSIONS = 20


def _title(run: Run) -> str:
    return run.label or " + ".join(run.setup["variants"]) or "baseline"


def _models(run: Run) -> str:
    return ", ".join(tier["name"] for tier in run.setup["models"]) or "no model"


def _by_subject(runs: Sequence[Run]) -> dict[tuple[str, ...], list[Run]]:
    """An edited set is another subject: its figures cannot be compared."""
    grouped: dict[tuple[str, ...], list[Run]] = {}
    for run in runs:
        grouped.setdefault(tuple(run.data), []).append(run)
    return grouped


def invalid(run: Run) -> Iterator[Markup]:
    if not run.valid:
        yield tag("p", f"The latest run is invalid and is left out: {'; '.join(run.problems)}", class_="alarm")


def headline(run: Run) -> Markup:
    figures, cards = run.figures, []
    for name in (name for name in ("tool", "done", "held", "wrong") if name in figures):
        share = figures[name]
        counts = tag("small", f"{share['hits']}/{share['of']}, 95% interval {interval(share)}")
        cards.append(tag("div", tag("span", name), tag("b", percent(share)), counts, title=FIGURES[name]))
    tail = tag("small", f"p95 {figures['p95_ms']:.1f} ms, {figures['model_calls']} model calls")
    if run.kind != "campaign":  # whose sentences are encoded once for all its arms
        cards.append(tag("div", tag("span", "median"), tag("b", f"{figures['p50_ms']:.1f} ms"), tail))
    note = f"{'; '.join(map(wording.standing, run.sets))}. {_title(run)}, {_models(run)}."
    return section("Latest run", note, tag("div", *cards, class_="cards"))


def progress(runs: Sequence[Run]) -> Iterator[Markup]:
    for own in _by_subject([run for run in runs if run.kind != "campaign"]).values():
        shown = list(enumerate(own, 1))[-_ITERATIONS:]
        places = [100 * (at + 0.5) / len(shown) for at in range(len(shown))]
        series: dict[str, Sequence[Point]] = {
            colour: [
                Point(x, run.figures[name], f"{_title(run)}: {name} {percent(run.figures[name])}")
                for x, (_, run) in zip(places, shown, strict=True)
            ]
            for name, colour in (("passed", "good"), ("wrong", "bad"))
        }
        names = [_title(run)[: 64 // len(shown)] if len(shown) < 7 else str(number) for number, run in shown]
        chart = plot(series, "iteration", list(zip(places, names, strict=True)))
        yield section("Progress", f"{own[-1].subject}: cases passed (green) and wrong actions (red).", chart)


def sealed(runs: Sequence[Run], opened: Mapping[str, str]) -> Iterator[Markup]:
    lines = []
    tuned = [own[-1] for own in _by_subject([run for run in runs if not run.sealed]).values()]
    for run in [*(run for run in runs if run.sealed), *tuned]:
        notes = [one["note"] for one in run.sets]
        notes += [f"a development set since: {opened[key]}" for key in run.data if key in opened and run.sealed]
        status = "; ".join(dict.fromkeys(filter(None, ["sealed" if run.sealed else "tuned on", *notes])))
        passed = tag("span", spread(run.figures["passed"]), gauge(run.figures["passed"], "good"))
        name = tag("span", run.subject, tag("small", status))
        lines.append((name, run.figures["passed"]["of"], passed, spread(run.figures["wrong"])))
    note = "Publish a sealed figure: one that you tuned on is optimistic."
    note += "" if any(run.sealed for run in runs) else " No sealed set has been measured."
    if lines:
        yield section("Sealed against tuned", note, table(("Set", "Cases", "Passed", "Wrong"), lines))


def hypotheses(found: Sequence[Experiment]) -> Iterator[Markup]:
    lines = [(one.name, one.why, one.subject, f"{one.expected:+d}", one.outcome) for one in found]
    if lines:
        columns = ("Experiment", "Why", "On", "Expected", "Result")
        yield section("Hypotheses", "Each gain, in cases, was written down first.", table(columns, lines))


def _campaigns(runs: Sequence[Run]) -> list[Run]:
    """The last of each, newest first."""
    last = {(*run.data, *(arm["name"] for arm in run.arms)): run for run in runs if run.kind == "campaign"}
    return sorted(last.values(), key=lambda run: run.time, reverse=True)


def ablations(runs: Sequence[Run]) -> Iterator[Markup]:
    for run in _campaigns(runs):
        columns, lines = wording.arms(run)
        most = max(len(arm[key]) for arm in run.arms for key in ("won", "lost"))
        drawn = [
            (*line[:-2], balance(len(arm["won"]), len(arm["lost"]), most), *line[-2:])
            for line, arm in zip(lines, run.arms, strict=True)
        ]
        grid = table((*columns[:-2], "", *columns[-2:]), drawn)
        note = f"{run.subject}. Exact paired test, corrected by Holm's method. {wording.power(run)}"
        yield section(f"Ablation: {run.label}" if run.label else "Ablation", note, grid, _moved(run))


def _moved(run: Run) -> Markup:
    texts = {key: one["text"] for one in run.records for key in (one["id"], f"{one['set']}:{one['id']}")}
    lines = [
        (arm["name"], *(tag("ul", *(tag("li", texts[case]) for case in arm[key])) for key in ("won", "lost")))
        for arm in run.arms
        if arm["won"] or arm["lost"]
    ]
    return tag("details", tag("summary", "The cases won and lost"), table(("Assembly", "Won", "Lost"), lines))


def models(runs: Sequence[Run]) -> Iterator[Markup]:
    found: dict[tuple[str, str, str], Json] = {}
    for run in runs:
        for arm in run.arms:
            found[run.subject, ", ".join(arm["models"]) or "no model", arm["name"]] = arm
        if not run.arms:
            found[run.subject, _models(run), _title(run)] = run.figures
    subjects = {subject for subject, model, _ in found if model != "no model"}
    lines = [
        (*key, spread(own["passed"]), spread(own["wrong"]), own["model_calls"], own["model_seconds"] or "-")
        for key, own in sorted(found.items(), key=lambda pair: pair[0][:2])
        if key[0] in subjects and (key[1] != "no model" or key[2] in ("baseline", "model=none"))
    ]
    if lines:
        columns = ("Set", "Models", "Assembly", "Passed", "Wrong", "Calls", "Seconds each")
        yield section("Models", "A model is asked only when the mechanism is unsure.", table(columns, lines))


def detail(run: Run) -> Iterator[Markup]:
    mechanism = run.figures["mechanism"]
    bins = [Point(one["said"], one, f"{one['of']} cases") for one in mechanism["calibration"]["bins"]]
    curve = [
        Point(one["coverage"]["percent"], one["wrong"], f"from a probability of {one['from']:.0%}")
        for one in mechanism["coverage"]
        if one["coverage"]["of"]
    ]
    recall = ", ".join(f"{percent(share)} at {depth}" for depth, share in mechanism["recall"].items())
    clear = (
        f"{percent(mechanism['clear'])} of decisions are clear, and {percent(mechanism['clear_right'])} of those right."
    )
    yield tag(
        "div",
        section(
            "Calibration",
            f"How often the first tool is right. Recall: {recall}.",
            plot({"good": bins}, "the probability that the router gave", diagonal=True),
        ),
        section("Wrong actions against coverage", clear, plot({"bad": curve}, "requests acted on", zoom=True)),
        class_="pair",
    )
    stages = ", ".join(f"{stage} {percent(share)}" for stage, share in run.figures["stages"].items())
    yield section("Breakdown", f"{run.subject}. Settled by: {stages}.", table(*wording.groups(run.figures)))
    if pairs := confusions(run.records)[:_CONFUSIONS]:
        yield section("Confusions", "The commonest first.", table(("Meant", "Came first", "Cases"), pairs))
    failed = []
    for cause, (title, advice) in CAUSES.items():
        if own := [record for record in run.records if record["failure"] == cause]:
            failed += [tag("h3", f"{title.capitalize()} ({len(own)}) ", tag("small", advice)), *map(_failure, own)]
    yield section("Failures", "Open one for its trace." if failed else "None.", *failed)


def _failure(record: Record) -> Markup:
    lines = [f"wanted {wording.calls(record['expected'])}", f"got    {wording.got(record)}", *wording.trace(record)]
    return tag("details", tag("summary", record["text"], " ", tag("small", record["id"])), tag("pre", "\n".join(lines)))


def ledger(runs: Sequence[Run]) -> Markup:
    lines = [
        (
            run.id,
            run.kind,
            tag("span", run.subject, tag("small", " ".join(digest[:8] for digest in run.data))),
            _title(run),
            run.code["commit"] or run.code["release"],
            percent(run.figures["passed"]) if run.valid else tag("em", f"invalid: {run.problems[0]}"),
        )
        for run in reversed(runs)
    ]
    columns = ("Run", "Kind", "Sets", "Assembly", "Code", "Passed")
    return section("Runs", "Each is a file of the lab folder, under runs/.", table(columns, lines))
