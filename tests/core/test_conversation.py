"""Questions, follow-ups, plans and corrections, on the simulated home's real MCP server and the real router."""

import json
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from deixis import Assistant, DeixisError, Outcome, Result, Status
from deixis.act.store import Store
from deixis.builtin.demo import demo_config
from deixis.parts import Part
from deixis.route.decision import AskWhich, Candidate
from deixis.table.model import Risk


@pytest.fixture(scope="module")
def catalog():
    with Assistant.from_config(demo_config()) as assistant:
        yield assistant.catalog


@pytest.fixture
def demo(catalog):
    demo = SimpleNamespace(now=1000.0)
    demo.assistant = Assistant(catalog=catalog, clock=lambda: demo.now)
    demo.say = demo.assistant.conversation().say
    demo.sent = lambda: [
        (entry.tool.removeprefix("demo."), *entry.args.values()) for entry in demo.assistant.store.history(99)
    ]
    yield demo
    demo.assistant.store.close()


@pytest.mark.parametrize(
    ("first", "then", "start"),
    [
        ("switch the porch light on", "turn it off", "Done"),
        ("allume la lumière de la terrasse", "éteins-la", "C'est fait"),
    ],
)
def test_a_pronoun_is_the_last_target_and_the_reply_names_it(demo, first, then, start):
    demo.say(first)
    reply = demo.say(then)
    assert demo.sent() == [("turn_on_light", "porch"), ("turn_off_light", "porch")]
    assert reply.text.startswith(start)
    assert "porch" in reply.text


def test_a_pronoun_after_a_question_about_a_thing(demo):
    assert "running" in demo.say("is db-01 running?").text
    assert demo.say("restart it", dry_run=True).steps[0].args == {"vm": "db-01"}


def test_a_pronoun_with_no_single_recent_target_runs_nothing(demo):
    demo.say("switch the porch light on")
    assert not demo.assistant.conversation().say("turn it off").steps
    demo.now += 301
    assert not demo.say("turn it off").steps
    demo.say("turn on the office light and the bedroom light")
    assert len(demo.sent()) == 3
    assert not demo.say("turn it off").steps


def test_a_whole_sentence_inherits_nothing(demo):
    demo.say("set the office light to 30%")
    assert demo.say("turn on the bedroom light").steps[0].args == {"light": "bedroom"}
    assert demo.say("take a snapshot of a VM").outcome is Outcome.ASK


def test_it_asks_for_the_missing_name_and_takes_the_answer(demo):
    asked = demo.say("éteins la lumière")
    assert (asked.outcome, asked.language, len(asked.choices)) == (Outcome.ASK, "fr", 5)
    assert demo.say("la chambre").text.startswith("C'est fait")
    assert demo.sent() == [("turn_off_light", "bedroom")]
    assert demo.assistant.store.history()[0].sentence == "éteins la lumière → la chambre"


def test_a_question_expires_or_can_be_dropped(demo):
    demo.say("turn off the light")
    demo.now += 121
    assert "My last question has expired." in demo.say("bedroom").notices
    other = demo.assistant.conversation()
    other.say("turn off the light")
    assert other.say("never mind").outcome is Outcome.DECLINED
    assert ("turn_off_light", "bedroom") not in demo.sent()


def test_a_plan_runs_in_order_and_stops_at_the_first_failure(demo):
    reply = demo.say("turn off the TV, then switch the TV to channel 4, then turn on the amplifier", yes=True)
    assert [step.status for step in reply.steps] == ["done", "failed", "not_run"]
    assert demo.sent() == [("turn_off_tv",), ("set_tv_channel", 4)]
    assert reply.outcome is Outcome.FAILED
    assert "the TV is off" in reply.text
    assert reply.text.endswith("Not run: turn on amplifier.")


def test_a_plan_with_a_destructive_step_waits_as_a_whole(demo):
    reply = demo.say("take a snapshot of db-01 then delete the sandbox VM")
    assert (reply.outcome, len(reply.steps), demo.sent()) == (Outcome.CONFIRM, 2, [])


def test_a_correction_is_stored_works_at_once_and_can_be_forgotten(demo):
    assert not demo.say("popcorn o'clock").steps
    assert "Learned" in demo.say("no, I meant turn on the TV").notices[-1]
    elsewhere = Assistant(catalog=demo.assistant.catalog)
    for assistant in (demo.assistant, elsewhere):
        assert assistant.conversation().say("popcorn o'clock").steps[0].tool == "demo.turn_on_tv"
    (example,) = Store.default().examples()
    elsewhere.store.forget(example.id)
    assert not demo.assistant.conversation().say("popcorn o'clock").steps


def test_a_correction_of_the_target_teaches_nothing(demo):
    demo.say("turn on the office light")
    demo.say("no, I meant the bedroom")
    assert (demo.sent()[-1], demo.assistant.store.examples()) == (("turn_on_light", "bedroom"), [])


def test_a_negated_sentence_never_becomes_an_example(demo):
    demo.say("do not turn on the TV")
    demo.say("no, I meant turn on the TV")
    assert (demo.sent(), demo.assistant.store.examples()) == ([("turn_on_tv",)], [])


def test_a_choice_is_stored_as_an_example(demo):
    options = tuple(Candidate(f"demo.turn_on_{name}", risk=Risk.REVERSIBLE) for name in ("tv", "amplifier"))
    demo.assistant.parts = (Part(refine=lambda c: AskWhich(text=c.decision.text, language="en", candidates=options)),)
    asked = demo.say("showtime folks")
    assert demo.say(asked.choices[1].say).outcome is Outcome.DONE
    demo.assistant.parts = ()
    assert demo.say("showtime folks").outcome is Outcome.DONE
    assert demo.sent() == [("turn_on_amplifier",)] * 2


def test_a_bare_name_is_not_stored_as_an_example(demo):
    options = (Candidate("demo.turn_off_light", {"light": "porch"}, risk=Risk.REVERSIBLE),)
    demo.assistant.parts = (Part(claim=lambda said, _: AskWhich(text=said.text, language="en", candidates=options)),)
    demo.say("Porch.")
    assert demo.say("yes").outcome is Outcome.DONE
    assert (demo.sent(), demo.assistant.store.examples()) == ([("turn_off_light", "porch")], [])


def test_a_part_answers_a_question_that_no_tool_serves(demo):
    demo.assistant.parts = (Part(answer=lambda asked: Result(Status.DONE, "delete the sandbox VM")),)
    reply = demo.say("where did I put the spare keys?")
    assert (reply.outcome, reply.text, demo.sent()) == (Outcome.ANSWERED, "delete the sandbox VM", [])


def test_a_list_is_a_table_and_the_reply_is_plain_json(demo):
    reply = demo.say("list the virtual machines", explain=True)
    assert reply.grids[0].columns[:2] == ("Name", "State")
    assert json.loads(json.dumps(reply.to_json(why=True)))["why"][0]["tool"] == "demo.list_vms"


def test_conversations_on_many_threads_do_not_mix(demo):
    def talk(room):
        conversation = demo.assistant.conversation()
        for sentence in (f"turn on the {room} light", "turn it off"):
            reply = conversation.say(sentence)
            assert reply.outcome is Outcome.DONE, str(reply)
        return reply.steps[0].args["light"]

    rooms = ["kitchen", "office", "porch", "bedroom"] * 4
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(talk, rooms)) == rooms


@pytest.mark.parametrize("text", ["", "  \n", "on " * 400])
def test_an_empty_or_endless_sentence_is_refused(demo, text):
    with pytest.raises(DeixisError, match=r"empty|limit of 1000"):
        demo.say(text)
