"""Validation, policy, confirmation and the audit log. Most sentences are rules, so ranking plays no part."""

import threading
from dataclasses import replace
from types import SimpleNamespace
from typing import Annotated

import pytest
from core.kit import Odd, tool
from pydantic import Field

from deixis import Assistant, DeixisError, Item, Job, Names, Outcome, Result, Risk, Status, Toolbox
from deixis.act.door import Order, Refusal
from deixis.act.store import Store
from deixis.config import Config
from deixis.parts import Part
from deixis.route.decision import Candidate, Propose
from deixis.setup import Routing
from deixis.table.model import Rule, Tool
from deixis.table.validate import completed, fault

RULES = (
    Rule("farm.feed", ("feed the hens",)),
    Rule("farm.frob", ("frob it up",)),
    Rule("farm.raze", ("raze {barn}", "rase {barn}")),
    Rule("farm.plough", ("plough the field",)),
    Rule("farm.login", ("log me in",), {"password": "hunter2"}),
)


@pytest.fixture
def farm():
    box = Toolbox("farm")
    farm = SimpleNamespace(ran=[], barns={"north": 1, "south": 2}, now=1000.0, ploughing=threading.Event())
    box.names("barn")(lambda: [Item(number, (name,)) for name, number in farm.barns.items()])

    @box.tool(risk=Risk.REVERSIBLE)
    def feed(scoops: Annotated[int, Field(le=3)] = 1):
        farm.ran.append("feed")

    @box.tool(risk=Risk.UNKNOWN)
    def frob():
        farm.ran.append("frob")

    @box.tool(risk=Risk.DESTRUCTIVE)
    def raze(barn: Annotated[int, Names("barn")]):
        farm.ran.append(barn)

    @box.tool(risk=Risk.REVERSIBLE)
    def plough(job: Job):
        farm.ploughing.set()
        return Result(Status.CANCELLED if job.cancelled.wait(30) else Status.DONE)

    @box.tool(risk=Risk.REVERSIBLE)
    def login(password: str):
        return f"welcome, {password}"

    with Assistant([box], routing=Routing(RULES), clock=lambda: farm.now) as farm.assistant:
        farm.talk, farm.box = farm.assistant.conversation(), box
        yield farm


def proposing(farm, *steps):
    """A conversation in which a part designates these calls for a sentence that no tool serves."""

    def refine(asked):
        return Propose(text=asked.decision.text, language="en", steps=steps, stage="model")

    farm.assistant.parts = (Part(refine=refine),)
    return farm.talk.say("what a lovely morning that was")


def test_a_reversible_call_runs_and_is_recorded(farm):
    assert farm.talk.say("feed the hens").outcome is Outcome.DONE
    (entry,) = farm.assistant.store.history()
    assert (entry.sentence, entry.tool, entry.status, entry.consent) == ("feed the hens", "farm.feed", "done", "policy")


def test_a_destructive_call_is_shown_then_runs_once(farm):
    asked = farm.talk.say("raze south")
    assert "farm.raze(barn=2)  # south" in asked.text
    assert (asked.outcome, farm.ran) == (Outcome.CONFIRM, [])
    assert farm.talk.say("yes").outcome is Outcome.DONE
    farm.talk.say("yes")
    farm.talk.confirm(asked.confirmation)
    assert farm.ran == [2]


@pytest.mark.parametrize(
    "answer",
    ["", "no", "nope, don't", "yes, but not that barn", "oui mais attends", "surtout pas", "yesterday", "ok pas"],
)
def test_anything_but_a_plain_yes_runs_nothing(farm, answer):
    farm.talk.say("raze north")
    farm.talk.say(answer)
    farm.talk.say("yes")
    assert farm.ran == []


def test_a_new_sentence_drops_the_confirmation(farm):
    farm.talk.say("raze north")
    assert "Not run: raze (north)." in farm.talk.say("feed the hens").notices
    farm.talk.say("yes")
    assert farm.ran == ["feed"]


def test_consent_in_advance_covers_unknown_risk_only(farm):
    assert farm.talk.say("frob it up").outcome is Outcome.CONFIRM
    assert farm.talk.say("frob it up", yes=True).outcome is Outcome.DONE
    assert farm.talk.say("raze north", yes=True).outcome is Outcome.CONFIRM
    farm.talk.say("yes", can_confirm=False)
    assert farm.ran == ["frob"]


def test_a_confirmation_belongs_to_one_conversation_and_one_call(farm):
    first = farm.talk.say("raze north").confirmation
    other = farm.assistant.conversation()
    other.say("yes")
    other.confirm(first)
    second = farm.talk.say("raze south").confirmation
    farm.talk.confirm(first)
    assert farm.ran == []
    farm.talk.confirm(second)
    assert farm.ran == [2]


def test_the_door_itself_checks_the_ticket(farm):
    door, router = farm.assistant.door, farm.assistant.router()
    north, south = (Order("a", "", (door.clear(Candidate("farm.raze", {"barn": n}), router),)) for n in (1, 2))
    ticket = door.ticket(north)
    for order, shown in [(north, None), (south, ticket), (replace(north, conversation="b"), ticket)]:
        with pytest.raises(Refusal):
            list(door.run(order, lambda step: Job(), shown, yes=True))
    list(door.run(north, lambda step: Job(), ticket))
    with pytest.raises(Refusal):
        list(door.run(north, lambda step: Job(), ticket))
    assert farm.ran == [1]


def test_a_confirmation_expires(farm):
    farm.talk.say("raze north")
    farm.now += 121
    assert "expired" in farm.talk.say("yes").text
    assert farm.ran == []


def test_an_id_that_went_to_another_thing_is_not_destroyed(farm):
    farm.talk.say("raze north")
    farm.barns = {"east": 1, "north": 3}
    reply = farm.talk.say("yes")
    assert (reply.outcome, farm.ran) == (Outcome.REFUSED, [])
    assert "north has changed" in reply.text


def test_names_are_read_again_before_the_question(farm):
    farm.assistant.router()
    farm.barns = {"east": 1, "north": 3}
    assert farm.talk.say("raze north").steps[0].args == {"barn": 3}


def test_names_that_cannot_be_read_again_stop_a_destructive_call(farm):
    farm.talk.say("raze north")
    farm.barns = None
    assert (farm.talk.say("yes").outcome, farm.ran) == (Outcome.UNREACHABLE, [])


def test_a_dry_run_sends_and_records_nothing(farm):
    assert farm.talk.say("feed the hens", dry_run=True).outcome is Outcome.PLANNED
    assert (farm.ran, farm.assistant.store.history()) == ([], [])


@pytest.mark.parametrize(
    ("name", "args"),
    [("farm.feed", {"scoops": 9}), ("farm.feed", {"scoops": "2"}), ("farm.feed", {"scops": 2}), ("farm.fed", {})],
)
def test_a_call_from_a_model_is_validated_and_one_bad_step_stops_the_plan(farm, name, args):
    reply = proposing(farm, Candidate("farm.feed", risk=Risk.READ), Candidate(name, args, risk=Risk.READ))
    assert (reply.outcome, farm.ran) == (Outcome.REFUSED, [])


def test_a_part_cannot_lower_a_risk_or_skip_a_value(farm):
    assert proposing(farm, Candidate("farm.raze", {"barn": 1}, risk=Risk.READ)).outcome is Outcome.CONFIRM
    farm.talk.dismiss()
    assert proposing(farm, Candidate("farm.raze", risk=Risk.READ)).outcome is Outcome.ASK


def test_a_long_plan_of_harmless_steps_is_shown_first(farm):
    assert proposing(farm, *[Candidate("farm.feed", risk=Risk.REVERSIBLE)] * 4).outcome is Outcome.CONFIRM


def test_a_slow_call_delays_nobody_and_can_be_cancelled(farm):
    cancel = threading.Event()
    slow = threading.Thread(target=lambda: farm.talk.say("plough the field", cancel=cancel))
    slow.start()
    assert farm.ploughing.wait(30)
    assert farm.assistant.conversation().say("feed the hens").outcome is Outcome.DONE
    assert [entry.status for entry in farm.assistant.store.history()] == ["running", "done"]
    cancel.set()
    slow.join()
    assert farm.assistant.store.history()[0].status == "cancelled"


def test_what_cannot_be_recorded_does_not_run(farm, monkeypatch):
    def full(*_):
        raise DeixisError("the disk is full")

    monkeypatch.setattr(Store, "begin", full)
    assert "the disk is full" in farm.talk.say("feed the hens").text
    assert farm.ran == []


def test_a_secret_argument_stays_out_of_the_log(farm):
    assert farm.talk.say("log me in").outcome is Outcome.DONE
    assert "hunter2" not in repr(farm.assistant.store.history())


def test_a_bare_table_runs_through_a_function_or_is_left_to_the_client(farm):
    table, sent = farm.assistant.catalog.table(), []
    lab = Assistant.from_table(
        table, lambda call: sent.append(call.tool) or Result(Status.DONE), routing=Routing(RULES)
    )
    assert (lab.conversation().say("feed the hens").outcome, sent) == (Outcome.DONE, ["farm.feed"])
    client = Assistant.from_table(table, routing=Routing(RULES)).conversation()
    assert client.say("raze north").outcome is Outcome.CONFIRM
    reply = client.say("yes")
    assert (reply.outcome, reply.steps[0].args) == (Outcome.DELEGATED, {"barn": 1})
    assert client.report([Result(Status.DONE, data={"error": "locked"})]).text == "Failed: raze (north). locked"
    assert (farm.ran, farm.assistant.store.history()) == ([], [])


@pytest.mark.parametrize(
    ("shape", "good", "bad"),
    [
        ({"type": ["integer", "null"]}, None, "104"),
        ({"anyOf": [{"type": "string"}, {"type": "null"}]}, "104", 104),
        ({"$ref": "#/$defs/Mode"}, "eco", "turbo"),
        ({}, [1], float("nan")),
    ],
)
def test_calls_are_checked_against_the_original_schema(shape, good, bad):
    odd = Tool("a", "b", schema={"properties": {"x": shape}, "$defs": {"Mode": {"enum": ["eco"]}}})
    assert fault(odd, {"x": good}) is None
    assert fault(odd, {"x": bad})


def test_fixed_arguments_win_and_required_defaults_are_sent():
    schema = {"properties": {"a": {"default": 1}, "b": {}, "c": {"default": 3}}, "required": ["a"]}
    assert completed(Tool("s", "t", schema=schema, fixed={"b": "mine"}), {"b": "other"}) == {"a": 1, "b": "mine"}


@pytest.fixture
def nas(tmp_path):
    tools = [
        tool("list_shares", "List the shares", hints={"readOnlyHint": True}),
        tool("mount_share", "Mount a share", share={"type": "string"}, site={"type": "string"}),
        tool("wipe_share", "Erase a share", share={"type": "string"}),
    ]
    return Odd(tmp_path, "nas", tools=tools, answers={"list_shares": {"json": [{"id": "s1", "name": "photos"}]}})


def on(nas, **more):
    data = {
        "builtins": {"enabled": False},
        "servers": nas.section(fixed={"site": "attic"}, timeout=1),
        "tools": {"nas.mount_*": {"risk": "reversible"}, "nas.wipe_share": {"hidden": True}},
        "inventory": {"share": {"params": "nas.*.share", "from": "nas.list_shares", "value": "id"}},
        "rules": [{"tool": "nas.mount_share", "say": "hook up {share}"}],
    }
    return Assistant.from_config(Config(data | more))


def test_the_config_gives_names_fixed_arguments_and_risk(nas):
    with on(nas) as assistant:
        assert assistant.conversation().say("hook up photos").outcome is Outcome.DONE
        assert "nas.wipe_share" not in assistant.router().table.tools
        nas.set(answers={"list_shares": {"json": [{"id": "s2", "name": "films"}]}})
        assert assistant.conversation().say("mount the films share").outcome is Outcome.DONE
    assert nas.called("mount_share") == [{"share": "s1", "site": "attic"}, {"share": "s2", "site": "attic"}]


@pytest.mark.parametrize(
    ("answer", "outcome", "words"),
    [
        ({"json": {"success": False, "message": "Busy."}}, Outcome.FAILED, "Failed: mount share (photos). Busy."),
        ({"json": {"status": "queued"}}, Outcome.STARTED, "Started"),
        ({"sleep": 30}, Outcome.UNKNOWN, "I do not know whether"),
    ],
)
def test_the_reply_comes_from_the_real_result_and_a_write_is_sent_once(nas, answer, outcome, words):
    nas.set(answers=nas.script["answers"] | {"mount_share": answer})
    with on(nas) as assistant:
        reply = assistant.conversation().say("hook up photos")
        assert (reply.outcome, assistant.store.history()[0].status) == (outcome, outcome)
    assert reply.text.startswith(words)
    assert len(nas.called("mount_share")) == 1


def test_a_dead_server_is_named_not_replaced_and_is_restarted_when_needed(nas, tmp_path):
    other = Odd(tmp_path, "usb", tools=[tool("mount_disk", "Mount a disk", hints={"destructiveHint": False})])
    both = nas.section(fixed={"site": "attic"}) | other.section()
    with on(nas, servers=both) as assistant:
        assistant.router()
    nas.set(crash="no route to the disks")
    with on(nas, servers=both) as assistant:
        talk = assistant.conversation()
        reply = talk.say("mount the photos share", yes=True)
        assert (reply.outcome, other.seen("calls")) == (Outcome.UNREACHABLE, [])
        assert "nas is unreachable" in reply.text
        nas.set(crash=None)
        assert talk.say("mount the photos share").outcome is Outcome.DONE


def test_a_server_that_never_answered_is_named_too(nas, tmp_path):
    other = Odd(tmp_path, "usb", tools=[tool("mount_disk", "Mount a disk")])
    nas.set(crash="no route to the disks")
    with on(nas, servers=nas.section() | other.section(), inventory={}) as assistant:
        assert assistant.conversation().say("mount the nas disk", yes=True).outcome is Outcome.UNREACHABLE
        assert "nas is unreachable" in str(assistant.conversation().say("sing me a lullaby"))
    assert other.seen("calls") == []
