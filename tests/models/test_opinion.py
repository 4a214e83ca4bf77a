"""When a model is consulted, what its reply can change, and what it never can."""

import math
from contextlib import closing
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from model_servers import DROP, HANG, free_port
from model_yard import doubt, entry, hesitate, yard

from deixis import Assistant, Outcome
from deixis.act.store import Store
from deixis.consult.opinion import opinion
from deixis.models import apis
from deixis.models.cascade import Cascade, recorded
from deixis.models.chat import Completion, Tier
from deixis.models.designate import Designator
from deixis.models.prompts import build_form
from deixis.route.decision import Abstain, AskArgument

VAGUE = "do the roses"
ODDS = {"start_watering": 0.5, "get_moisture": 0.4, "delete_bed": 0.08, "stop_watering": 0.02}
WATER = 'yard_start_watering(bed="roses")'


@pytest.fixture(scope="module")
def router():
    with Assistant([yard()[0]], store=Store()) as assistant:
        return assistant.router()


def consult(server, decision, router, variants=(), **more):
    with closing(Cascade([server.tier(**more)])) as cascade:
        return Designator(cascade, build_form(variants)).consult(decision, router)


def test_a_models_opinion_settles_a_close_call_and_the_reply_names_its_tier(assisted, scripted, monkeypatch):
    hesitate(monkeypatch, VAGUE, **ODDS)
    server = scripted(WATER)
    assistant, ran = assisted(models=[entry(server.tier("laptop"), trust=20)])
    reply = assistant.conversation().say(VAGUE)
    assert (ran, reply.decision.stage) == ([("start_watering", "roses")], "model")
    assert reply.notices == ("Chosen with the model laptop.",)
    system, *examples, sentence = (message["content"] for message in server.requests[0]["messages"])
    assert [line.partition("(")[0] for line in system.splitlines()[:-1]] == [f"def yard_{n}" for n in list(ODDS)[:3]]
    assert ([call.partition("(")[0] for call in examples[1::2]], sentence) == ([f"yard_{n}" for n in ODDS][:3], VAGUE)


def test_the_example_shown_is_the_nearest(scripted, router):
    server = scripted("NONE")
    for text in ("start the sprinkler for the roses", "water the roses"):
        consult(server, doubt(router, text, **ODDS), router, trust=20)
    first, second = (request["messages"][1]["content"] for request in server.requests)
    assert ("sprinkler" in first, "sprinkler" in second) == (True, False)


@pytest.mark.parametrize("text", ["stop watering the herbs", "order me a pizza", "why is the sky blue?"])
def test_a_clear_decision_is_never_reopened(assisted, scripted, text):
    server = scripted(WATER)
    assistant, ran = assisted(models=[entry(server.tier(), trust=1000)])
    assistant.conversation().say(text)
    assert (server.requests, ("start_watering", "roses") in ran) == ([], False)


def test_a_small_model_cannot_lift_an_unlikely_candidate_and_a_trusted_one_can(scripted, router):
    decision = doubt(router, VAGUE, start_watering=0.6, stop_watering=0.25, get_moisture=0.15)
    server = scripted('yard_get_moisture(bed="roses")')
    assert [one.outcome for one in consult(server, decision, router, trust=12).attempts] == ["outweighed"]
    assert consult(server, decision, router, trust=100).value.steps[0].tool == "yard.get_moisture"


def test_a_tier_that_could_not_settle_the_doubt_is_not_called(scripted, router):
    assert consult(scripted(WATER), doubt(router, VAGUE, start_watering=0.15, get_moisture=0.1), router).attempts == ()


def test_full_caution_asks_whatever_a_model_says(assisted, scripted):
    assistant, ran = assisted(models=[entry(scripted(WATER).tier(), trust=1000)], routing={"caution": 1})
    assert (assistant.conversation().say("water the roses").outcome, ran) == (Outcome.ASK, [])


def test_the_likelihood_counts_a_hesitant_model_for_less(scripted, router):
    def reply(share):
        rivals = [{"token": "get", "logprob": math.log(1 - share)}]
        tokens = [
            {"token": "yard_", "logprob": 0},
            {"token": "start", "logprob": math.log(share), "top_logprobs": rivals},
        ]
        tokens.append({"token": WATER.removeprefix("yard_start"), "logprob": 0})
        return 200, {"choices": [{"message": {"content": WATER}, "logprobs": {"content": tokens}}]}

    server, decision = scripted(reply(0.99), reply(0.55)), doubt(router, VAGUE, **ODDS)
    turns = [consult(server, decision, router, ["model-likelihood"], trust=20) for _ in range(2)]
    assert [turn.attempts[0].outcome for turn in turns] == ["answered", "outweighed"]


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        (VAGUE, 'yard_start_watering(bed="herbs")'),  # in the inventory, but not the one that was named
        (VAGUE, 'yard_start_watering(bed="tulips")'),
        (VAGUE, 'yard_stop_watering(bed="roses")'),  # in the table, but not shown
        ("water it", WATER),
        ("water the tulips", WATER),
        ("don't start watering the roses", WATER),
        ("start watering the roses tomorrow at six", WATER),
    ],
)
def test_a_model_passes_no_guard_and_invents_no_value(scripted, router, text, reply):
    assert consult(scripted(reply), doubt(router, text, **ODDS), router, trust=1000).value is None


def test_a_models_destructive_call_still_needs_a_yes(assisted, scripted, monkeypatch):
    hesitate(monkeypatch, "get rid of the roses", delete_bed=0.5, stop_watering=0.45)
    assistant, ran = assisted(models=[entry(scripted('yard_delete_bed("roses")').tier(), trust=1000)])
    conversation = assistant.conversation()
    assert (conversation.say("get rid of the roses", yes=True).outcome, ran) == (Outcome.CONFIRM, [])
    assert (conversation.say("yes").outcome, ran) == (Outcome.DONE, [("delete_bed", "roses")])


@pytest.mark.parametrize(
    ("value", "sent"), [("Meteobox", "meteobox"), ("https://weather.example", None), ("box", None)]
)
def test_a_model_fills_a_clear_tool_with_the_users_own_words_only(scripted, router, value, sent):
    asked = doubt(router, "fetch the forecast from meteobox", fetch_forecast=0.9, get_moisture=0.1)
    decision = AskArgument(text=asked.text, language="en", candidate=asked.ranking[0], parameter="url")
    server = scripted(f"yard_fetch_forecast(url={value!r})")
    proposed = consult(server, replace(decision, ranking=asked.ranking), router).value
    assert (proposed and proposed.steps[0].args["url"]) == sent
    assert "moisture" not in str(server.requests)


def test_a_model_may_not_both_choose_the_tool_and_fill_it(scripted, router):
    decision = doubt(router, "fetch the forecast from meteobox", fetch_forecast=0.5, get_moisture=0.5)
    assert consult(scripted('yard_fetch_forecast(url="meteobox")'), decision, router, trust=1000).value is None


def test_with_every_tier_down_the_mechanisms_own_question_stands(assisted, scripted, monkeypatch):
    hesitate(monkeypatch, VAGUE, **ODDS)
    asleep = {"name": "server", "model": "big", "url": f"http://127.0.0.1:{free_port()}", "trust": 20}
    faulty = [entry(scripted(fault).tier(f"t{n}"), trust=20, timeout=0.3) for n, fault in enumerate([HANG, DROP, "??"])]
    assistant, ran = assisted(models=[asleep, *faulty])
    conversation = assistant.conversation()
    reply = conversation.say(VAGUE)
    assert (reply.outcome, reply.text) == (Outcome.ASK, assisted()[0].conversation().say(VAGUE).text)
    assert reply.notices[0].startswith("The model server is out of reach")
    assert (conversation.say("the second").outcome, ran) == (Outcome.DONE, [("get_moisture", "roses")])


names = st.sampled_from([*(f"yard_{name}" for name in ODDS), "yard_fetch_forecast", "yard_start", "eval", "NONE"])
keys = st.sampled_from(["", "bed=", "url=", "force="])
literals = st.sampled_from(['"roses"', '"herbs"', '"ROSES"', '"do"', "1", "None", "['roses', 'herbs']", "open('x')"])
arguments = st.lists(st.builds("{}{}".format, keys, literals), max_size=2).map(", ".join)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.builds("{}({}){}".format, names, arguments, st.sampled_from(["", "", "\n" + WATER])) | st.text())
def test_whatever_a_model_writes_only_a_shown_call_on_the_named_bed_can_run(router, reply):
    ran, tier = [], Tier(name="any", api="openai", url="", model="any", trust=1000)
    assistant = Assistant.from_table(router.table, ran.append, parts=[opinion(Cascade([tier]))])
    with pytest.MonkeyPatch.context() as patch, recorded() as attempts:
        patch.setattr(apis, "complete", lambda *request: Completion(reply))
        patch.setattr(assistant, "router", lambda wake=False: router)
        hesitate(patch, VAGUE, **ODDS)
        outcome = assistant.conversation().say(VAGUE, yes=True).outcome
    assert [attempt.reply for attempt in attempts] == [reply]
    assert bool(ran) != (outcome in (Outcome.ASK, Outcome.CONFIRM))
    for call in ran:
        assert (call.tool in ("yard.start_watering", "yard.get_moisture"), call.args) == (True, {"bed": "roses"})
        assert reply.startswith(call.tool.replace(".", "_"))


def test_a_bare_yes_abstains_even_if_the_router_would_ask(assisted, monkeypatch):
    hesitate(monkeypatch, "yes do it", **ODDS)
    assistant, ran = assisted()
    reply = assistant.conversation().say("yes do it")
    assert (reply.outcome, type(reply.decision), ran) == (Outcome.ABSTAINED, Abstain, [])
