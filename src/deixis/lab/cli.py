"""`deixis lab`: its actions and their flags."""

import argparse
from typing import Any

from deixis.front.options import Parser, add_table_options
from deixis.lab import commands
from deixis.lab.options import limit

_REPEATED: dict[str, Any] = {"action": "append", "default": []}
_SETS = "a .csv, .yaml or .jsonl file of cases; or demo, or demo-held-out"


def main(argv: list[str]) -> int:
    parser = Parser("deixis lab", "Measure how well a table is understood, why it fails, and whether a change helped.")
    actions = parser.add_subparsers(dest="action", metavar="ACTION")

    def action(name: str, summary: str, sets: bool = False, table: bool = False, json: bool = True) -> Any:
        own = actions.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if name == "expect":
            own.add_argument("name", help="a name for the experiment")
        if sets:
            own.add_argument("sets", nargs="+", metavar="SET", help=_SETS)
        if sets or table:
            _add_table(own)
        if json:
            own.add_argument("--json", action="store_true", help="print JSON")
        own.add_argument("--lab", metavar="DIR", help="keep the records in this folder")
        return own

    action("check", "find a table's weak spots, with no case at all", table=True)
    for name, summary in (("bench", "measure the assistant on sets"), ("mechanism", "the same, with no model")):
        own = action(name, summary, sets=True)
        own.add_argument("--failures", action="store_true", help="list the failures; this opens a sealed set for good")
        own.add_argument("--experiment", metavar="NAME", help="this run is the result of that experiment")
        own.add_argument("--label", default="", metavar="TEXT", help="what changed, for the report")
        _add_without_leaks(own)
        _add_gate(own)
    own = action("failures", "list a run's failures, by cause")
    own.add_argument("run", nargs="?", help="a run's id or file; by default the latest")
    own.add_argument("--case", metavar="ID", help="the whole trace of this case, with any prompt and raw reply")
    action("variants", "list the ideas that can be switched")
    own = action("expect", "register a hypothesis, before measuring it", sets=True, json=False)
    own.add_argument("--gain", type=int, required=True, metavar="N", help="the cases that it should win, net")
    own.add_argument("--why", default="", metavar="TEXT", help="the reasoning")
    _add_try(own, "the variants that it is about, together; without any, a change that you are about to make")
    own = action("campaign", "measure variants alone, in pairs and all together", sets=True)
    _add_try(own, "the variants or models to compare with the baseline", required=True)
    own.add_argument("--alone", action="store_true", help="no pairs, and not all together")
    own.add_argument("--seed", type=int, default=0, metavar="N", help="sent to the models (0)")
    own.add_argument("--fresh", action="store_true", help="measure again what an earlier campaign measured")
    own.add_argument("--label", default="", metavar="TEXT", help="a title, for the report")
    action("experiments", "list the hypotheses beside their results")
    own = action("leaks", "find the sentences that the router has already seen", sets=True)
    own.add_argument("--show", action="store_true", help="quote them; this opens a sealed set for good")
    _add_against(own)
    own = action("seal", "seal sets, to be measured once", sets=True, json=False)
    _add_against(own)
    _add_without_leaks(own)
    own = action("unseal", "turn sealed sets into development sets, for good", json=False)
    own.add_argument("sets", nargs="+", metavar="SET", help=_SETS)
    own = action("report", "draw the runs as one HTML page", json=False)
    own.add_argument("--out", metavar="FILE", help="by default, reports/report.html in the lab folder")
    _add_gate(own)
    options = parser.parse_args(argv)
    if options.action is None:
        parser.print_help()
        return 0
    return commands.ACTIONS[options.action](options)


def _add_table(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the table", "By default, the tools.json beside a set, or else your own tools.")
    which = group.add_mutually_exclusive_group()
    which.add_argument("--tools", metavar="FILE", help="the table, as JSON")
    which.add_argument("--live", action="store_true", help="your own tools, even if a tools.json lies beside the set")
    group.add_argument("--inventory", metavar="FILE", help="the real names, as JSON")
    group.add_argument("--examples", metavar="FILE", help="sentences for each tool, as JSON")
    add_table_options(parser)


def _add_gate(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("gate", "Exit with 1 if the run is invalid, or a figure is past its limit.")
    group.add_argument("--min", type=limit, metavar="FIGURE=N", help="such as done=85, in percent", **_REPEATED)
    group.add_argument("--max", type=limit, metavar="FIGURE=N", help="such as wrong=2 or p95_ms=50", **_REPEATED)


def _add_try(parser: argparse.ArgumentParser, summary: str, required: bool = False) -> None:
    parser.add_argument(
        "--try",
        dest="tried",
        nargs="+",
        action="extend",
        default=[],
        required=required,
        metavar="VARIANT",
        help=summary,
    )


def _add_against(parser: argparse.ArgumentParser) -> None:
    summary = "sets that were tuned on, whose sentences count as seen"
    parser.add_argument("--against", nargs="+", action="extend", default=[], metavar="SET", help=summary)


def _add_without_leaks(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--without-leaks", action="store_true", help="leave a sealed set's leaked cases out")
