"""Figures as words and rows, the same in the terminal and in the report."""

import json
from collections.abc import Iterator, Sequence

from deixis.lab.measure import Record
from deixis.lab.runs import Run
from deixis.lab.statistics import fewest_wins
from deixis.table.model import Json

Rows = tuple[Sequence[str], list[Sequence[str]]]  # the columns, then the lines

_BY_GROUP = ("tool", "done", "held", "wrong")


def percent(share: Json | None) -> str:
    return f"{share['percent']:.1f}%" if share and share["of"] else "-"


def interval(share: Json) -> str:
    return "{}–{}".format(*share["interval"])


def spread(share: Json | None) -> str:
    return f"{share['percent']:.0f}% ({interval(share)})" if share and share["of"] else "-"


def calls(found: Sequence[Json]) -> str:
    def one(call: Json) -> str:
        args = ", ".join(f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in call["args"].items())
        return f"{call['tool']}({args})"

    return ", then ".join(map(one, found)) or "nothing"


def got(record: Record) -> str:
    return calls(record["calls"]) if record["outcome"] == "call" else f"“{' '.join(record['reply'].split())}”"


def standing(one: Json) -> str:
    kind = "sealed, measured once" if one["standing"] == "sealed" else "development set"
    return f"{one['name']}: {one['cases']} cases, {kind}" + (f" ({one['note']})" if one["note"] else "")


def groups(figures: Json) -> Rows:
    """A line for each language, server, set and kind, where there are several."""
    lines: list[Sequence[str]] = []
    for key in ("language", "server", "set", "kind"):
        for name, own in found.items() if len(found := figures[f"by_{key}"]) > 1 else ():
            shares = [spread(own.get(figure)) for figure in _BY_GROUP]
            costs = str(own["model_calls"]), f"{own['p50_ms']:.1f}"
            lines.append((f"{key} {name}", str(own["wrong"]["of"]), *shares, *costs))
    return ("", "Cases", *map(str.capitalize, _BY_GROUP), "Model calls", "Median ms"), lines


def verdict(change: Json) -> str:
    notes = [change["verdict"]]
    notes += [f"about {change['cases_needed']} would"] if change["cases_needed"] else []
    notes += [f"wrong actions +{change['more_wrong']}"] if change["more_wrong"] > 0 else []
    notes += ["helps only together"] if change.get("only_together") else []
    notes += ["no mechanical effect: model run skipped"] if change.get("model_skipped") else []
    return "; ".join(notes)


def arms(run: Run) -> Rows:
    modelled = any(arm["models"] for arm in run.arms)
    lines: list[Sequence[str]] = []
    for arm in run.arms:
        own = [arm["name"], percent(arm["passed"]), str(arm["wrong"]["hits"]), *[str(arm["model_calls"])] * modelled]
        tested = [str(len(arm["won"])), str(len(arm["lost"])), f"{arm['p_corrected']:.3f}", verdict(arm)]
        lines.append([*own, *(tested if arm["variants"] else [""] * len(tested))])
    return ("Assembly", "Passed", "Wrong", *["Model calls"] * modelled, "Won", "Lost", "p", "Verdict"), lines


def power(run: Run) -> str:
    cases, tests = run.arms[0]["cases"], max(run.arms[0]["tests"], 1)
    wins, failing = fewest_wins(tests), cases - run.arms[0]["passed"]["hits"]
    text = f"A variant must win at least {wins} cases, and lose none, to be told from chance"
    text += f" among these {tests} different results." if tests > 1 else "."
    return f"{text} With {failing} failures, this set is too small to show a gain." if failing < wins else text


def trace(record: Record) -> Iterator[str]:
    yield f"settled by: {record['stage'] or 'nothing'}, in {record['ms']:.1f} ms"
    for rank, one in enumerate(record["ranking"], 1):
        notes = "".join(f"  {key}: {', '.join(one[key])}" for key in ("missing", "unexplained") if one[key])
        yield f"{rank}. {one['probability']:4.0%}  {calls([one])}{notes}"
    for attempt in record["attempts"]:
        yield f"model {attempt['tier']}: {attempt['outcome']} {attempt['detail']}".rstrip()
        yield from (f"[{message['role']}]\n{message['content']}" for message in attempt["prompt"])
        yield f"[raw reply]\n{attempt['reply']}"


def provenance(run: Run) -> str:
    code, machine = run.code, run.machine
    release = f"Deixis {code['release']}" + (f" at {code['commit']}" if code["commit"] else "")
    return f"{release}, on {machine['processor']} ({machine['cores']} cores), Python {machine['python']}"
