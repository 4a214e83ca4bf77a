"""`deixis route`: one JSON line for each JSON line. It runs nothing and keeps no conversation."""

import json
from dataclasses import replace
from functools import lru_cache

from deixis.assistant import Assistant
from deixis.front.exits import Exit
from deixis.front.jsonl import serve_lines
from deixis.front.options import Parser, add_table_options, open_assistant, open_config
from deixis.front.screen import print_json
from deixis.reply import Outcome, Reply
from deixis.route.decision import AskArgument, AskWhich
from deixis.setup import read_parts, read_routing
from deixis.table.files import load_table, parse_servers
from deixis.table.model import Json, Table

TABLES_KEPT = 32


def main(argv: list[str]) -> int:
    parser = Parser("deixis route", "Decide sentences without running anything.")
    parser.add_argument("sentence", nargs="*", help="one sentence, instead of --jsonl")
    parser.add_argument("--jsonl", action="store_true", help='answer each {"id", "text"} line of the input')
    parser.add_argument("--tools", metavar="FILE", help="the table, as JSON; without it, your own tools")
    parser.add_argument("--inventory", metavar="FILE", help="the real names, as JSON")
    parser.add_argument("--examples", metavar="FILE", help="sentences for each tool, as JSON")
    parser.add_argument("--why", action="store_true", help="add the candidates and their signals")
    add_table_options(parser)
    options = parser.parse_intermixed_args(argv)
    if bool(options.sentence) == options.jsonl:
        parser.error("give either a sentence or --jsonl")
    if not options.tools and (options.inventory or options.examples):
        parser.error("--inventory and --examples go with --tools")
    config = open_config(options)
    routing, parts = read_routing(config, options.variant, options.caution), read_parts(config)
    if options.tools:
        table = load_table(options.tools, options.inventory, options.examples)
    else:
        with open_assistant(options) as live:
            table = live.router(wake=True).table

    def on(table: Table) -> Assistant:
        return Assistant.from_table(table, routing=routing, parts=parts)

    @lru_cache(TABLES_KEPT)
    def own(tools: str) -> Assistant:
        return on(replace(table, servers=parse_servers(json.loads(tools), "tools")))

    def answer(request: Json) -> Json:
        tools = request.get("tools")
        return routed(usual if tools is None else own(json.dumps(tools)), request["text"], options.why)

    usual = on(table)
    if not options.jsonl:
        print_json(routed(usual, " ".join(options.sentence), options.why))
        return Exit.OK
    usual.router()  # an encoder that cannot be loaded ends the command, not each line
    serve_lines(answer)
    return Exit.OK


def routed(assistant: Assistant, text: str, why: bool = False) -> Json:
    reply = assistant.conversation(learns=False).say(text, dry_run=True, explain=why)
    return protocol(reply) | ({"why": reply.to_json(why=True).get("why", [])} if why else {})


def protocol(reply: Reply) -> Json:
    """A reply as `deixis route` prints it."""
    decision = reply.decision
    common = {"stage": decision.stage if decision else None, "language": reply.language}
    if reply.steps and reply.outcome is not Outcome.REFUSED:
        calls = [{"tool": step.tool, "args": step.args, "risk": step.risk} for step in reply.steps]
        return {"outcome": "call", "calls": calls} | common
    if reply.outcome is Outcome.ASK and isinstance(decision, AskWhich | AskArgument):
        offered = decision.candidates if isinstance(decision, AskWhich) else (decision.candidate,)
        candidates = [{"tool": c.tool, "args": c.args, "probability": round(c.probability, 4)} for c in offered]
        return {"outcome": "ask", "candidates": candidates, "question": reply.text} | common
    return {"outcome": "none", "reason": getattr(decision, "reason", reply.text)} | common
