"""The resident process, through HTTP and the command line."""

import json
import os
import pty
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from resident import CONFIG, Served, furnish, serving, until

from deixis.front import remote
from deixis.front.options import Parser, add_table_options


def outcome(state):
    return state["reply"]["outcome"]


def test_a_command_runs_in_the_resident_process(served):
    ran = served.run("--json", "--why", "turn on the kitchen light")
    reply = json.loads(ran.stdout)
    assert (ran.returncode, reply["outcome"], reply["why"][0]["tool"]) == (0, "done", "shed.turn_on_light")
    assert served.calls == [{"call": "on kitchen", "pid": served.process.pid}]


def test_the_fast_path_imports_nothing_heavy(served):
    command = [sys.executable, "-X", "importtime", "-m", "deixis", "list the virtual machines"]
    ran = subprocess.run(command, env=served.env, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "web-01" in ran.stdout and "json" in imported
    assert not imported & {"numpy", "pydantic", "rich", "mcp", "starlette", "asyncio", "deixis.assistant"}


def test_with_or_without_it_the_command_says_the_same(served):
    lines = "turn on the porch light\nturn it off\nlist the virtual machines\ndelete the VM web-01\nyes\n"
    through, alone = served.run(stdin=lines), served.run("--no-resident", stdin=lines)
    assert (through.returncode, through.stdout) == (alone.returncode, alone.stdout)
    assert served.done == ["on porch", "off porch"] * 2  # a pipe never confirms
    assert [call["pid"] == served.process.pid for call in served.calls] == [True, True, False, False]


def test_another_set_up_is_not_sent_to_it(served, monkeypatch):
    parser = Parser("deixis")
    add_table_options(parser)
    remote.add_resident_options(parser)
    monkeypatch.setenv("DEIXIS_HOME", str(served.home))
    for flags in (["--demo"], ["--config", "other.toml"], ["--mcp", "a.json"], ["--caution", "0"]):
        assert remote.attach(parser.parse_args(flags), print) is None
    assert remote.attach(parser.parse_args(["--config", str(served.config)]), print)


def test_a_terminal_confirms_through_it(served):
    keyboard, terminal = pty.openpty()
    with served.start("delete the VM db-01", stdin=terminal) as command:
        until(lambda: command.stderr.read(1) == "(" and command.stderr.readline().startswith("yes"))
        assert served.done == []
        os.write(keyboard, b"yes\n")
        assert command.wait(30) == 0
    os.close(keyboard), os.close(terminal)
    assert served.calls == [{"call": "delete db-01", "pid": served.process.pid}]


def test_conversations_are_separate(served):
    def talk(light):
        return served.say("turn it off", served.say(f"turn on the {light} light"))["reply"]["steps"][0]["args"]

    lights = ["kitchen", "porch", "attic"] * 4
    with ThreadPoolExecutor(12) as pool:
        assert list(pool.map(talk, lights)) == [{"light": light} for light in lights]


def test_a_confirmation_is_for_one_conversation_and_one_call_once(served):
    mine, other = served.say("delete the VM web-01"), served.say("delete the VM db-01")

    def press(state, ticket):
        confirmation = ticket["reply"]["confirmation"]
        return outcome(served.post("confirm", conversation=state["conversation"], confirmation=confirmation, yes=True))

    assert press(other, mine) == "declined"
    assert not served.say("yes")["reply"]["steps"]
    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(press, [mine] * 6, [mine] * 6)) == ["declined"] * 5 + ["done"]
    served.say("list the virtual machines", other)
    assert press(other, other) == "declined"
    assert served.done == ["delete web-01"]


def test_a_long_call_goes_on_delays_nobody_and_reports(served):
    slow = served.say("run the backup", wait=0)
    until(lambda: (served.get(f"operations/{slow['operation']}")["progress"] or {}).get("total"))
    listed = served.get("operations")["operations"][0]
    assert (listed["operation"], listed["progress"]["message"]) == (slow["operation"], "copying")
    assert outcome(served.say("turn on the attic light")) == "done"
    assert outcome(served.say("turn on the porch light", slow)) == "done"
    assert served.get(f"operations/{slow['operation']}")["running"]
    served.release()
    assert "4 files saved" in served.get(f"operations/{slow['operation']}?wait=20")["reply"]["text"]


def test_the_command_can_leave_a_call_in_the_background(served):
    ran = served.run("--background", "run the backup")
    assert (ran.returncode, "background" in ran.stdout) == (0, True)
    assert served.get("history?limit=1")["calls"][0]["status"] == "running"
    served.release()
    until(lambda: served.get("history?limit=1")["calls"][0]["status"] == "done")
    until(lambda: "shed.run_backup: done" in served.log)


def test_the_prompt_tells_when_a_background_call_ends(served):
    with served.start("--background", stdin=subprocess.PIPE) as prompt:
        print("run the backup\nturn on the attic light", file=prompt.stdin, flush=True)
        assert "background" in prompt.stdout.readline()
        assert "attic" in prompt.stdout.readline()
        served.release()
        assert "4 files saved" in prompt.stdout.readline()


def test_ctrl_c_cancels_the_call(served):
    with served.start("run the backup") as command:
        until(lambda: any(one["running"] and one["seconds"] > 0.6 for one in served.get("operations")["operations"]))
        command.send_signal(signal.SIGINT)
        assert command.wait(30) == 130
    until(lambda: served.get("history?limit=1")["calls"][0]["status"] == "cancelled")


def test_a_negation_cannot_be_corrected_into_its_action(served):
    state = served.post("correct", text="don't turn on the attic light", tool="shed.turn_on_light")
    assert (outcome(state), served.done) == ("abstained", [])
    assert "attic" not in served.run("examples").stdout


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"{", 400, "not JSON"),
        (b"[]", 400, "JSON object"),
        (b"\xff", 400, "UTF-8"),
        (b"{}", 400, '"text" must be a string'),
        (b'{"text": " "}', 400, "empty"),
        (b'{"text": "\\ud800"}', 400, "does not allow"),
        (b'{"text": "hi", "yes": "true"}', 400, "true or false"),
        (b'{"text": "hi", "wait": -1}', 400, "from 0 to 300"),
        (b'{"text": "hi", "conversation": "gone"}', 404, "has ended"),
        pytest.param(b'{"text": "' + b"a" * 1001 + b'"}', 400, "limit of 1000", id="long"),
        pytest.param(b'{"text": ' + b"[" * 99 + b"]" * 99 + b"}", 400, "64 levels", id="deep"),
        pytest.param(b" " * 70_000, 413, "65,536 bytes", id="large"),
    ],
)
def test_a_bad_request_gets_one_line(served, body, status, cause):
    response = served.http.post("/assistant/say", content=body)
    assert (response.status_code, cause in response.json()["error"]) == (status, True)


def test_a_body_that_announces_no_length_is_limited_too(served):
    assert served.http.post("/assistant/say", content=iter([b" " * 40_000] * 2)).status_code == 413


def test_only_the_owner_opens_the_socket_or_reads_the_token(served, monkeypatch):
    monkeypatch.setenv("DEIXIS_HOME", str(served.home))
    assert {stat.S_IMODE(path.stat().st_mode) for path in (remote.socket_path(), served.home / "state/token.json")} == {
        0o600
    }
    assert served.url.startswith("http://127.0.0.1:") and served.token not in served.log
    assert served.run("serve", "--link").stdout.strip() == f"{served.url}/#token={served.token}"


def test_a_second_one_or_a_taken_port_is_refused(served, home):
    again = served.run("serve", "--port", "0")
    assert (again.returncode, "already running" in again.stderr) == (2, True)
    command = [sys.executable, "-m", "deixis", "serve", "--port", served.url.rpartition(":")[2]]
    elsewhere = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (elsewhere.returncode, "--port" in elsewhere.stderr, elsewhere.stderr.count("\n")) == (2, True, 1)
    assert served.run("serve", "--status").returncode == 0


def test_a_changed_config_is_picked_up_and_a_broken_one_is_not(tmp_path, shared_cache):
    home = tmp_path / ("long " * 20)  # too long for a socket's address
    home.mkdir()
    with serving(furnish(home, shared_cache)) as served:
        slow, asked = served.say("run the backup", wait=0), served.say("delete the VM web-01")
        until(lambda: served.done)
        rule = '\n[[rules]]\ntool = "shed.ring_bell"\nsay = "à table"\n'
        served.config.write_bytes((CONFIG + rule).replace("\n", "\r\n").encode("utf-8-sig"))
        until(lambda: "config reloaded" in served.log)
        assert served.run("à table").returncode == 0
        assert not served.say("yes", asked)["reply"]["steps"]  # it was asked under another config
        served.release()
        assert outcome(served.get(f"operations/{slow['operation']}?wait=20")) == "done"

        served.config.write_text("[serve]\nprot = 1\n")
        kept = served.run("à table")
        assert (kept.returncode, "serve.prot: unknown key" in kept.stderr) == (0, True)
        served.config.write_text(CONFIG)
        with (home / "config" / "shed.py").open("a") as tools:
            tools.write("\n\n@box.tool\ndef feed_cat():\n    pass\n")
        until(lambda: "shed.feed_cat" in str(served.get("tools")))
        assert served.get("status")["config_fault"] is None
        assert served.calls == [{"call": call, "pid": served.process.pid} for call in ("backup", "ring", "ring")]

        served.run("serve", "--new-token")
        until(lambda: served.http.get("/assistant/status").status_code == 401)
    assert served.process.returncode == 0
    assert served.run("serve", "--status").returncode == 1


def test_a_kill_in_mid_call_loses_nothing_and_repeats_nothing(home, shared_cache):
    with serving(furnish(home, shared_cache)) as first:
        first.post("correct", text="dinner is ready", tool="shed.ring_bell")
        first.reset()
        first.say("turn on the attic light")
        asked = first.say("delete the VM web-01")
        with first.start("run the backup") as command:
            until(lambda: "backup" in first.done)
            first.process.kill()
            said, _ = command.communicate(timeout=30)
        assert (command.returncode, "do not know whether" in said) == (6, True)
    assert first.run("turn on the porch light").returncode == 0  # past the socket that it left behind
    second = Served(home)
    try:
        calls = [(call["tool"], call["status"]) for call in second.get("history")["calls"]]
        assert calls[-3:] == [("shed.turn_on_light", "done"), ("shed.run_backup", "unknown"), calls[-3]]
        late = {"conversation": asked["conversation"], "confirmation": asked["reply"]["confirmation"], "yes": True}
        assert second.http.post("/assistant/confirm", json=late).status_code == 404
        assert second.run("dinner is ready").returncode == 0
        assert second.done == ["on attic", "backup", "on porch", "ring"]
    finally:
        second.stop()
