"""The command line, in real processes and on a real terminal where that matters."""

import json
import os
import pty
import select
import shutil
import signal
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from core.kit import BIN, DEIXIS, Odd, run, tool, until
from support import need

from deixis.act.store import Store
from deixis.front.cli import COMMANDS, main

ROOT = Path(__file__).parents[2]


@pytest.fixture
def shed(home, tmp_path):
    tools = [tool("open_door", "Open the shed's door"), tool("burn", "Burn it down"), tool("saw", "Saw"), tool("frob")]
    odd = Odd(tmp_path, "shed", tools=tools, answers={"saw": {"progress": 600}})
    (home / "config" / "config.toml").write_text(f"""
        builtins.enabled = false
        servers.shed = {{ command = {json.dumps([sys.executable, *odd.args])} }}
        tools."shed.*".risk = "reversible"
        tools."shed.burn".risk = "destructive"
        tools."shed.frob".risk = "unknown"
        rules = [
            {{ tool = "shed.open_door", say = "open sesame" }},
            {{ tool = "shed.burn", say = "torch the shed" }},
            {{ tool = "shed.saw", say = "saw the logs" }},
            {{ tool = "shed.frob", say = "frob the shed" }},
        ]""")
    return odd


@contextmanager
def terminal(*words):
    """Yields the process, a way to wait for text on its screen, and a way to type."""
    ours, theirs = pty.openpty()
    screen = bytearray()

    def shows(text):
        def seen():
            if select.select([ours], [], [], 0)[0]:
                screen.extend(os.read(ours, 65536))
            return text.encode() in screen

        until(seen, 60)
        del screen[: screen.index(text.encode()) + 1]

    env = os.environ | {"TERM": "xterm"}
    with subprocess.Popen([*DEIXIS, *words], stdin=theirs, stdout=theirs, stderr=theirs, env=env) as process:
        try:
            yield process, shows, lambda text: os.write(ours, text.encode())
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


def statuses():
    with closing(Store.default()) as store:
        return [entry.status for entry in store.history()]


def test_exit_codes(shed):
    assert main(["open", "sesame"]) == 0
    assert main(["--dry-run", "torch the shed"]) == 0
    assert main(["frob the shed"]) == 4
    assert main(["frob the shed", "--yes"]) == 0
    assert main(["torch the shed", "--yes"]) == 4
    assert main(["do not open the shed's door"]) == 5
    for answer, code in [({"is_error": True}, 1), ({"die": True}, 6)]:
        shed.set(answers={"open_door": answer})
        assert main(["open sesame"]) == code
    assert [name for name, _ in shed.seen("calls")] == ["open_door", "frob", "open_door", "open_door"]


@pytest.mark.parametrize(
    "words",
    [[""], ["x" * 1001], ["--nonsense"], ["--config", "absent.toml", "hi"], ["--mcp", "absent.json", "hi"], ["route"]],
    ids=range(6),
)
def test_bad_input_gets_one_line(words, capsys):
    assert main(words) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n"), err[:8]) == ("", 1, "deixis: ")


def test_a_failed_download_gets_one_line(tmp_path):
    env = os.environ | {"DEIXIS_HOME": str(tmp_path), "HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    env.pop("HF_HUB_CACHE", None)
    done = run("what time is it", env=env)
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1].startswith("deixis: ")
    assert "Traceback" not in done.stderr


def test_a_pipe_cannot_confirm(shed):
    done = run("--yes", stdin="torch the shed\nyes\nopen sesame\n")
    assert (done.returncode, shed.seen("calls")) == (4, [["open_door", {}]])
    assert "shed.burn()" in done.stdout


def test_the_prompt_confirms_cancels_and_remembers(shed, home):
    with terminal() as (process, shows, types):
        shows("> ")
        types("torch the shed\nyes\n")  # typed before the question was asked
        shows("(yes/no)")
        types("\n")
        shows("I did nothing")
        assert shed.seen("calls") == []
        types("torch the shed\n")
        shows("(yes/no)")
        types("yes\n")
        shows("Done")
        types("saw the logs\n")
        shows("%")
        process.send_signal(signal.SIGINT)
        shows("Cancelled")
        types("exit\n")
        assert process.wait(30) == 0
    assert statuses() == ["done", "cancelled"]
    assert (home / "state" / "prompt-history").read_text() == "torch the shed\ntorch the shed\nsaw the logs\n"


def test_a_kill_in_mid_call_shows_as_unknown(shed):
    with subprocess.Popen([*DEIXIS, "saw the logs"]) as process:
        until(lambda: shed.called("saw"), 60)
        assert statuses() == ["running"]
        process.kill()
    assert statuses() == ["unknown"]


def test_why_tools_history_examples_and_doctor(shed, capsys):
    def printed(*words, code=0):
        assert main(words) == code
        return capsys.readouterr().out

    why = printed("--demo", "--why", "--dry-run", "set the kitchen light to 40%")
    assert all(part in why for part in ("1. demo.set_light_brightness", "signals: ", "brightness = 40  from sentence"))
    assert "destructive" in printed("tools", "burn")
    assert list(json.loads(printed("--demo", "tools", "--names", "--json"))) == ["light", "vm"]
    printed("examples", "add", "shed.open_door", "abracadabra")
    assert json.loads(printed("--json", "abracadabra"))["outcome"] == "done"
    assert "shed.open_door()" in printed("history")
    printed("examples", "forget", str(json.loads(printed("examples", "--json"))["id"]))
    assert printed("examples") == "No example yet.\n"
    assert "tools: 4" in printed("doctor")
    shed.set(crash="out of nails")
    assert "out of nails" in printed("doctor", code=1)


def test_route_answers_each_line_and_never_loads_mcp(tmp_path):
    def table(*tools):
        return {"servers": {"shed": {"tools": tools}}}

    (tmp_path / "tools.json").write_text(json.dumps(table(tool("start_vm", "Start a VM", vm={"type": "string"}))))
    (tmp_path / "names.json").write_text(json.dumps({"vm": {"params": ["shed.*.vm"], "items": ["ash", "elm"]}}))
    lines = [
        {"id": 1, "text": "start the elm VM"},
        {"id": 2, "text": "start a VM"},
        {"id": 3, "text": "do not start the elm VM"},
        {"id": 4, "text": "turn on the fan", "tools": table(tool("turn_on_fan", "Turn the fan on"))},
        {"id": 5, "text": "hello", "tools": 7},
        {"id": 6},
    ]
    stdin = "{broken\n" + "".join(json.dumps(line) + "\n" for line in lines)
    env = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = run("route", "--tools=tools.json", "--inventory=names.json", "--jsonl", stdin=stdin, cwd=tmp_path, env=env)
    replies = [json.loads(line) for line in done.stdout.splitlines()]
    assert [reply["id"] for reply in replies] == [None, 1, 2, 3, 4, 5, 6]
    assert [reply["outcome"] for reply in replies] == ["error", "call", "ask", "none", "call", "error", "error"]
    assert (replies[1]["calls"][0]["args"], replies[4]["calls"][0]["tool"]) == ({"vm": "elm"}, "shed.turn_on_fan")
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert not {"mcp", "rich"} & imported
    assert statuses() == []


def test_bash_completion():
    need(shutil.which("bash"), "bash")
    script = """eval "$(deixis completion bash)"
        COMP_WORDS=(deixis hi) COMP_CWORD=1; _deixis; echo $COMPREPLY
        COMP_WORDS=(deixis history --li) COMP_CWORD=2; _deixis; echo $COMPREPLY"""
    env = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    assert subprocess.check_output(["bash", "-c", script], env=env, text=True).split() == ["history", "--limit"]


def test_every_command_has_its_help(capsys):
    for name in COMMANDS:
        with pytest.raises(SystemExit):
            main([name, "--help"])
        assert f"deixis {name}" in capsys.readouterr().out


def test_the_demo_runs_from_a_built_wheel(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    # An environment of its own, which borrows only the dependencies.
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    python = tmp_path / "env" / "bin" / "python"
    install = [sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-index", "--no-compile"]
    subprocess.run([*install, *tmp_path.glob("*.whl")], check=True, capture_output=True)
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(str(Path(pytest.__file__).parents[1]))
    command = [python.with_name("deixis"), "demo", "--json"]
    done = subprocess.run(command, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True)
    replies = [json.loads(line) for line in done.stdout.splitlines()]
    assert [[(step["tool"], step["args"], step["status"]) for step in reply["steps"]] for reply in replies] == [
        [("demo.turn_on_light", {"light": "kitchen"}, "done")],
        [("demo.turn_off_light", {"light": "kitchen"}, "done")],
        [("demo.list_vms", {}, "done")],
        [],
        [("demo.set_light_brightness", {"light": "living room", "brightness": 40}, "done")],
        [("demo.turn_on_tv", {}, "done"), ("demo.set_amplifier_volume", {"volume": 35}, "done")],
        [("demo.start_vm", {"vm": "web-02"}, "done")],
    ]
