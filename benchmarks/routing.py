"""The router's speed and memory, beside semantic-router on the same base encoder.

    python benchmarks/routing.py [--tools FILE [--inventory FILE] --cases FILE...]

By default the table is 88 tools from sets/fit. semantic-router needs PyTorch, so it runs in an environment of its own:
the Python named by DEIXIS_BASELINE_PYTHON, which `make bench` prepares.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from deixis.assembly import build_router
from deixis.table.files import load_table
from deixis.table.model import Item, Table, Tool

FIT = Path(__file__).parent.parent / "sets" / "fit"
FOLDERS = [FIT / name for name in ("smart-home", "hypervisor", "media-box")]
TURN = 40  # sentences
BASELINE = """
import json, sys, time
from semantic_router import IndexedRouter, Route
from semantic_router.encoders import HuggingFaceEncoder
routes = json.loads(input())
encoder = HuggingFaceEncoder(name="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", device="cpu")
router = IndexedRouter(encoder=encoder, routes=[Route(name=name, utterances=[text]) for name, text in routes])
for line in sys.stdin:
    times = []
    for sentence in json.loads(line):
        began = time.perf_counter()
        router(sentence)
        times.append(time.perf_counter() - began)
    print("times", json.dumps(times), flush=True)
"""


def own_files(folder: Path) -> tuple[Path, Path]:
    """Three of our tables as one of 88 tools."""
    servers, inventory, room = {}, {}, 88
    for source in FOLDERS:
        for name, server in json.loads((source / "tools.json").read_text("utf-8"))["servers"].items():
            servers[name] = server | {"tools": server["tools"][:room]}
            room -= len(servers[name]["tools"])
        inventory |= json.loads((source / "inventory.json").read_text("utf-8"))
    (folder / "tools.json").write_text(json.dumps({"servers": servers}))
    (folder / "inventory.json").write_text(json.dumps(inventory))
    return folder / "tools.json", folder / "inventory.json"


def unseen(table: Table, size: int) -> Table:
    """The table over and over up to `size` tools, with ten more names for each and texts that no cache holds."""
    rng, stamp = random.Random(size), time.time_ns() % 10**5
    servers, room = [], size
    for number, server in enumerate(table.servers * -(-size // len(table.tools))):
        name, mark = server.name if number < len(table.servers) else f"{server.name}{number}", f"{stamp + number}"
        tools = [marked(tool, name, mark) for tool in server.tools[:room]]
        servers += [replace(server, name=name, tools=tuple(tools))] if tools else []
        room -= len(tools)
    syllables = ["ka", "lo", "mir", "tan", "vex", "zu", "bor", "fi", "gal", "nop"]
    kinds = []
    for kind in table.inventory:
        made = [
            f"{''.join(rng.choices(syllables, k=3))}{rng.choice(['-', ' lamp ', ' '])}{number}"
            for number in range(-(-10 * size // len(table.inventory)))
        ]
        kinds.append(replace(kind, items=(*kind.items, *(Item(name, (name,)) for name in made))))
    return Table(tuple(servers), tuple(kinds))


def among_others(table: Table, large: Table) -> Table:
    """The table, then tools of our other sets up to the size of `large`, whose names it takes."""
    paths = [path for use in (FIT, FIT.parent / "train") for path in sorted(use.glob("*/tools.json"))]
    paths = [path for path in paths if path.parent not in FOLDERS]
    paths = [path for path in paths if not path.parent.name.startswith("home-")]  # home.py measures Home Assistant
    servers, room = list(table.servers), len(large.tools) - len(table.tools)
    for number, server in enumerate(server for path in paths for server in load_table(path).servers):
        name = f"{server.name}{number}"
        if tools := tuple(replace(tool, server=name) for tool in server.tools[:room]):
            servers.append(replace(server, name=name, tools=tools))
            room -= len(tools)
    assert not room
    return Table(tuple(servers), large.inventory)


def marked(tool: Tool, server: str, mark: str) -> Tool:
    described = {
        name: part | {"description": f"{mark} {part.get('description', '')}"}
        for name, part in tool.schema.get("properties", {}).items()
    }
    schema = tool.schema | {"properties": described}
    return replace(tool, server=server, description=f"{mark} {tool.description}", schema=schema)


def timed(action):
    began = time.perf_counter()
    return action(), time.perf_counter() - began


def quantiles(times: list[float]) -> tuple[float, float]:
    ordered = sorted(times)
    return 1000 * ordered[len(ordered) // 2], 1000 * ordered[len(ordered) * 95 // 100]


def decisions(router, sentences: list[str]) -> tuple[float, float]:
    router.decide("hello")
    return quantiles([timed(lambda text=text: router.decide(text))[1] for text in sentences])


def side_by_side(router, table: Table, sentences: list[str]) -> tuple[tuple[float, float], tuple[float, float] | None]:
    """Ours and semantic-router's. They take turns, so that both meet a shared machine's slow spells."""
    if not (python := os.environ.get("DEIXIS_BASELINE_PYTHON")):
        return decisions(router, sentences), None
    routes = [(f"tool{n}", f"{tool.name} {tool.description}") for n, tool in enumerate(table.tools.values())]
    with subprocess.Popen([python, "-c", BASELINE], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:

        def baseline(texts: list[str]) -> list[float]:
            print(json.dumps(texts), file=child.stdin, flush=True)
            return json.loads(next(line for line in child.stdout if line.startswith("times ")).removeprefix("times "))

        print(json.dumps(routes), file=child.stdin)
        baseline(["hello"])
        router.decide("hello")
        ours, theirs = [], []
        for turn in (sentences[at : at + TURN] for at in range(0, len(sentences), TURN)):
            ours += [timed(lambda text=text: router.decide(text))[1] for text in turn]
            theirs += baseline(turn)
            time.sleep(0.2)  # its idle threads spin for a while
    return quantiles(ours), quantiles(theirs)


def start_up(files: list[str], sentences: list[str]) -> tuple[float, float]:
    """Seconds from launching `deixis route` to its first answer, and its peak memory in MB after all of them."""
    began = time.perf_counter()
    command = [sys.executable, "-m", "deixis", "route", *files, "--jsonl"]
    cached = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # an installed package has its bytecode
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=cached) as child:
        ready = 0.0
        for text in ["hello", *sentences]:
            print(json.dumps({"id": "1", "text": text}), file=child.stdin, flush=True)
            assert json.loads(child.stdout.readline())["outcome"] != "error"
            ready = ready or time.perf_counter() - began
        child.stdin.close()
        usage = os.wait4(child.pid, 0)[2]
    return ready, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def report(what: str, figure: str, target: str = "", met: bool = True) -> bool:
    print(f"{what:52} {figure:>20}   {target}{'' if met else '  MISSED'}")
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tools", type=Path)
    parser.add_argument("--inventory", type=Path)
    parser.add_argument("--cases", type=Path, nargs="+", default=[folder / "cases.jsonl" for folder in FOLDERS])
    options = parser.parse_args()
    lines = [line for path in options.cases for line in path.read_text("utf-8").splitlines() if line.strip()]
    with tempfile.TemporaryDirectory() as scratch:
        tools, inventory = (options.tools, options.inventory) if options.tools else own_files(Path(scratch))
        table = load_table(tools, inventory)
        cases = map(json.loads, lines)  # those for the tools that did not fit in 88 are left out
        sentences = [case["text"] for case in cases if all(one["tool"] in table.tools for one in case["accept"])]
        files = ["--tools", str(tools), *(["--inventory", str(inventory)] if inventory else [])]
        ready, memory = sorted(start_up(files, sentences) for _ in range(4))[1]
    router = build_router(table)
    ours, theirs = side_by_side(router, table, sentences)
    met = [report(f"decision on {len(table.tools)} tools, median / p95", "{:.1f} / {:.1f} ms".format(*ours))]
    if theirs:
        report("semantic-router, median / p95", "{:.1f} / {:.1f} ms".format(*theirs))
        for name, factor, target in (("median", theirs[0] / ours[0], 5), ("p95", theirs[1] / ours[1], 3)):
            met.append(report(f"times faster, {name}", f"{factor:.1f}", f"at least {target}", factor >= target))
    else:
        report("semantic-router", "not measured", "set DEIXIS_BASELINE_PYTHON")
    met.append(report("ready, warm cache", f"{ready:.2f} s", "under 1.5 s", ready < 1.5))
    met.append(report("resident memory", f"{memory:.0f} MB", "under 400 MB", memory < 400))
    small = sorted(timed(lambda: build_router(unseen(table, 88)))[1] for _ in range(3))[1]
    met.append(report("a new table of 88 tools indexed", f"{small:.1f} s", "under 10 s", small < 10))
    learned = timed(lambda: router.learn(next(iter(table.tools)), f"the usual, number {time.time_ns()}"))[1]
    met.append(report("one example learned", f"{learned:.2f} s", "under 0.5 s", learned < 0.5))
    large = unseen(table, 1000)
    big, indexed = timed(lambda: build_router(large))
    growth = indexed / small / (len(large.tools) / 88)
    figure = f"{indexed:.0f} s, {growth:.2f}x a tool"
    met.append(report(f"{len(large.tools)} tools and 10,000 names indexed", figure, "at most 1x", growth <= 1))
    varied = decisions(build_router(among_others(table, large)), sentences)[0]
    usual = decisions(router, sentences)[0]
    figure = f"{varied:.1f} ms, {varied / usual:.1f}x"
    met.append(report("a decision among as many tools, against 88", figure, "at most 3x", varied <= 3 * usual))
    report("if those are all copies of the 88", f"{decisions(big, sentences)[0] / usual:.1f}x")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
