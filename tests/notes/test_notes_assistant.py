import threading

import pytest

from deixis.assistant import Assistant
from deixis.builtin.notes import part
from deixis.config import Config
from deixis.reply import Outcome
from deixis.table.model import Risk
from deixis.table.source import Job, Status
from deixis.table.toolbox import Toolbox


@pytest.fixture
def config(tmp_path):
    (tmp_path / "Boiler.md").write_text("# Boiler\nThe manual is in the drawer.\nIf it whistles, turn off the lamp.\n")
    return Config(
        {"builtins": {"enabled": False}, "notes": {"folders": [str(tmp_path)], "journal": str(tmp_path / "Journal.md")}}
    )


@pytest.fixture
def calls():
    return []


@pytest.fixture
def talk(config, calls):
    box = Toolbox("room")

    @box.tool(risk=Risk.REVERSIBLE)
    def turn_off_lamp():
        """Turn off the lamp."""
        calls.append("off")

    with Assistant.from_config(config, sources=[box]) as assistant:
        yield assistant.conversation()


def test_without_the_section_there_are_no_notes():
    assert part(Config()) is None


def test_a_question_that_no_tool_serves_goes_to_the_notes(talk):
    assert talk.say("Where is the boiler's manual?").text.startswith("The manual is in the drawer.\n(Boiler.md")
    assert talk.say("Combien a coûté la chaudière ?").text == "Tes notes ne le disent pas."
    assert "drawer" in talk.say("search my notes for the boiler manual").text


def test_text_in_a_note_is_never_run(talk, calls):
    assert "turn off the lamp" in talk.say("What should I do if the boiler whistles?").text
    assert calls == []
    talk.say("turn off the lamp")
    assert calls == ["off"]


@pytest.mark.parametrize(
    ("sentence", "entry"),
    [
        ("remember that the ladder is in the attic", "the ladder is in the attic"),
        ("note que l'échelle est au grenier", "l'échelle est au grenier"),
        ("note qu'il faut éteindre la lampe", "il faut éteindre la lampe"),
        ("Please note that the lamp turns off at 22:00.", "the lamp turns off at 22:00."),
        ("remember that I must not turn off the lamp at night", "I must not turn off the lamp at night"),
        (
            "note que la lampe ne s'éteint pas et qu'il faut la changer",
            "la lampe ne s'éteint pas et qu'il faut la changer",
        ),
    ],
)
def test_remembering_appends_the_very_words(talk, calls, tmp_path, sentence, entry):
    assert talk.say(sentence).outcome is Outcome.DONE
    assert (tmp_path / "Journal.md").read_text("utf-8").endswith(f": {entry}\n")
    assert calls == []


def test_a_question_about_remembering_writes_nothing(talk, tmp_path):
    for sentence in ("do you remember where the manual is?", "don't note that the lamp is off"):
        talk.say(sentence)
    assert not (tmp_path / "Journal.md").exists()


def test_the_tool_shows_its_first_indexing_and_can_be_stopped(config, tmp_path):
    for number in range(80):
        (tmp_path / f"{number}.md").write_text(f"Shelf {number} is empty.")
    notes, stop, seen = part(config), threading.Event(), []
    (tools,) = notes.sources
    query = {"query": "Where is the boiler's manual?"}
    stopped = tools.call("search_memory", query, Job(progress=lambda *news: stop.set(), cancelled=stop))
    assert stopped.status is Status.CANCELLED
    found = tools.call("search_memory", query, Job(progress=lambda done, total, message: seen.append(done)))
    assert "drawer" in found.text
    assert len(seen) > 1
    notes.close()
