"""The demo home: the guide as it is written, and the bench against a real conversation."""

import json
import re
import shlex
import threading
from pathlib import Path

from deixis import Assistant
from deixis.builtin.demo import demo_config, state_file
from deixis.lab.cases import load_set
from deixis.lab.options import DEMO_SETS
from deixis.table.mcp_source import McpSource
from deixis.table.source import Result, Status

GUIDE = (Path(__file__).parents[2] / "docs" / "lab.md").read_text("utf-8")


def blocks(language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", GUIDE, re.S))


def test_the_guide(desk):
    said = {}
    for name, content, command in re.findall(r"(?s)cat > (\S+) <<'END'\n(.*?)END\n|([^\n]+)", blocks("sh")):
        if name:
            desk.write(name, content)
        else:
            deixis, lab, *words = shlex.split(command)
            assert (deixis, lab) == ("deixis", "lab")
            said[words[0]] = desk.run(*words)
    assert "[en53] restart the shop" in said["failures"] and "sealed, measured once" in said["bench"]
    assert re.search(r"^names \+ verb  .* better$", said["campaign"], re.M)
    assert "Experiment household: expected +12, measured +" in said["campaign"]
    titles = set(re.findall(r"<h2>(.*?)</h2>", Path(said["report"].strip()).read_text("utf-8")))
    assert titles >= {"Progress", "Sealed against tuned", "Hypotheses", "Ablation", "Calibration", "Failures"}


def test_the_bench_cannot_drift_from_the_assistant(desk, monkeypatch):
    """Each sentence, said for real and confirmed, sends the server the very calls that the bench scored."""
    sent, call, cancel = [], McpSource.call, threading.Event()

    def spied(source, tool, args, job):
        if tool in ("list_lights", "list_vms") and job.cancelled is not cancel:  # the inventory is being read
            return call(source, tool, args, job)
        sent.append({"tool": f"{source.name}.{tool}", "args": args})
        return Result(Status.DONE)

    monkeypatch.setattr(McpSource, "call", spied)
    run = desk.json("bench", "demo", "--lab", "lab")
    assert not sent and not state_file().exists()
    records = json.loads((desk.folder / "lab" / "runs" / f"{run['id']}.json").read_text())["records"]
    assert {record["outcome"] for record in records} == {"call", "ask", "none"}
    with Assistant.from_config(demo_config()) as assistant:
        for record in records:
            sent.clear()
            conversation = assistant.conversation(learns=False)
            reply = conversation.say(record["text"], cancel=cancel)
            if reply.confirmation:
                conversation.confirm(reply.confirmation, cancel=cancel)
            if record["outcome"] == "call":
                assert sent == record["calls"], record["text"]
            else:
                assert (sent, reply.text) == ([], record["reply"]), record["text"]
        table = assistant.router().table
    assert {one.tool for case in load_set(DEMO_SETS["demo"], table).cases for one in case.accept} == set(table.tools)
    for language in ("csv", "yaml"):
        assert len(load_set(desk.write(f"guide.{language}", blocks(language)), table).cases) == 3
