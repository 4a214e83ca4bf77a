"""`deixis teach`: written once, sifted, and counted only after the owner's review."""

import json

import pytest
from model_servers import DROP

from deixis.act.store import Store
from deixis.front.cli import main

FUNCTIONS = '''
from deixis import Toolbox
box = Toolbox("shed")

@box.tool(examples=["open the garage door"])
def open_garage_door():
    """Open the garage door."""

@box.tool
def zorble():
    """Zorble the quince."""

@box.tool
def frobnicate():
    """Frobnicate the medlar."""
'''
WRITTEN = """Here are some ideas:
1. "time for the quince ritual"
2. Open the garage door!
3. please open the garage door now
- zorble(force=True)
* give the quince its treatment
"""


@pytest.fixture
def teach(home, capsys):
    (home / "config" / "shed.py").write_text(FUNCTIONS)
    (home / "config" / "config.toml").write_text('functions = ["shed.py"]\n[builtins]\nenabled = false\n')

    def run(*words, server=None):
        code = main(["teach", *words, *(["--language", "en", "--model", f"big@{server.url}"] if server else [])])
        return code, "".join(capsys.readouterr())

    return run


def pending(teach):
    return {row["sentence"]: row["id"] for row in map(json.loads, teach("list", "--json")[1].splitlines())}


def learned():
    store = Store.default()
    examples = [(one.tool, one.sentence) for one in store.examples()]
    store.close()
    return examples


def test_paraphrases_are_sifted_then_wait_for_the_owner(teach, scripted, capsys):
    code, out = teach("shed.zorble", server=scripted(WRITTEN))
    assert (code, "collides with shed.open_garage_door" in out, "already an example" in out) == (0, True, True)
    waiting = pending(teach)
    assert (list(waiting), learned()) == (["time for the quince ritual", "give the quince its treatment"], [])
    teach("accept", waiting["time for the quince ritual"])
    teach("reject", "--all")
    assert (pending(teach), learned()) == ({}, [("shed.zorble", "time for the quince ritual")])
    assert main(["--dry-run", "time for the quince ritual"]) == 0
    assert "shed.zorble()" in capsys.readouterr().out


def test_the_weak_tools_are_taught_once_and_a_sentence_for_two_is_dropped(teach, scripted):
    server = scripted("give the fruit its treatment")
    teach(server=server)
    asked = [request["messages"][-1]["content"] for request in server.requests]
    assert all(any(name in line for line in asked) for name in ("zorble", "frobnicate"))
    assert pending(teach) == {}
    assert "already taught" in teach(server=server)[1]
    teach("shed.zorble", "--again", server=server)
    assert len(server.requests) == len(asked) + 1


def test_the_review_takes_one_answer_for_each_sentence(teach, scripted, monkeypatch):
    teach("shed.zorble", server=scripted("time for the quince ritual\nhail the quince\nquince o'clock"))
    assert "needs a terminal" in teach("review")[1]
    answers = iter(["y", "", "n"])
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("builtins.input", lambda prompt: next(answers))
    teach("review")
    assert (list(pending(teach)), learned()) == (["hail the quince"], [("shed.zorble", "time for the quince ritual")])


def test_faults_get_one_line_and_lose_nothing(teach, scripted, home):
    assert teach()[1].startswith("deixis: teaching needs a language model")
    assert "there is no tool shed.nope" in teach("shed.nope", server=scripted("x"))[1]
    assert "nothing pending matches" in teach("accept", "abc123")[1]
    code, out = teach("shed.*", server=scripted("up with the garage shutter", DROP))
    assert (code, "The model big failed" in out) == (2, True)
    (file,) = (home / "state" / "taught").iterdir()
    file.write_text(file.read_text().replace('"version": 1', '"version": 2'))
    assert "newer release" in teach("list")[1]
