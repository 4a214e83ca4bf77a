"""SmolLM2-135M on a real Ollama and a real llama-server. It is too small to be right: these test the plumbing."""

import json
import time
from contextlib import closing
from dataclasses import replace

import model_servers
import pytest
from model_yard import doubt, entry, hesitate, yard

from deixis import Assistant, Outcome
from deixis.act.store import Store
from deixis.config import Config
from deixis.consult import answers, doctor
from deixis.models import apis, cascade
from deixis.models.cascade import Cascade, recorded
from deixis.models.chat import Message, Miss, Prompt
from deixis.models.nearest import exemplified
from deixis.models.offer import offers
from deixis.models.prompts import build_form
from deixis.notes.library import Answer, Excerpt, Told

PATIENCE = 300
ORDER = "please start the sprinkler on the herbs"  # its nearest example is the yard's own, whatever the packs hold


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    server = model_servers.ollama(tmp_path_factory.mktemp("ollama"))
    yield server
    server.stop()


@pytest.fixture(scope="module")
def llama():
    server = model_servers.llama_server()
    yield server
    server.stop()


@pytest.fixture(params=["ollama", "llama"])
def tier(request):
    return request.getfixturevalue(request.param).tier


@pytest.fixture(scope="module")
def shown():
    with Assistant([yard()[0]], store=Store()) as assistant:
        router = assistant.router()
    ranking = doubt(router, ORDER, start_watering=0.5, get_moisture=0.5).ranking
    return [exemplified(offer, ORDER, "en", router) for offer in offers(router.table, ranking)]


def test_a_real_model_writes_a_call_and_its_likelihoods(tier, shown):
    form = build_form(["model-likelihood"])
    completion = apis.complete(tier, form.prompt(ORDER, shown), PATIENCE)
    named, args = form.parse(completion.text, shown)
    shares = form.weigh(completion, shown, named)
    assert args.keys() == {"bed"}
    assert (len(shares), sum(shares.values())) == (2, pytest.approx(1))
    assert 0 < shares[named.function] < 1


def test_constrained_decoding_holds_the_reply_to_the_candidates(tier, shown):
    bare = [replace(offer, example="") for offer in shown]
    completion = apis.complete(tier, build_form(["model-constrained"]).prompt("tell me a story", bare), PATIENCE)
    assert json.loads(completion.text)["name"] in ("NONE", *(offer.function for offer in shown))


def test_a_prompt_past_the_servers_real_context_is_refused_not_cut(tier):
    deceived = replace(tier, context=10**6)
    with pytest.raises(Miss) as miss:
        apis.complete(deceived, Prompt((Message("user", "7 " * 5000),), 8), PATIENCE)
    assert miss.value.outcome == "overflow"


def test_ollamas_openai_endpoint_serves_too(ollama):
    tier = replace(ollama.tier, api="openai", url=f"{ollama.tier.url}/v1", options={})
    assert apis.complete(tier, Prompt((Message("user", "Count to twenty."),), 1), PATIENCE).cut


def test_a_real_answer_from_an_excerpt_is_checked(ollama):
    excerpt = Excerpt("", "shed.md", "", 1, "The spare hose is kept in the blue shed.")
    with closing(Cascade([ollama.tier], PATIENCE)) as made:
        consulted = answers.answer(
            made, "Where is the spare hose kept?", Answer(Told.ANSWER, "en", (), (excerpt,), 1), "en"
        )
    assert "blue shed" in consulted.value.text


def test_doctor_finds_ollama_and_says_what_to_pull(ollama, llama, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", ollama.tier.host)
    (found,) = doctor.check(Config())
    assert "smollm2-135m" in found.text
    assert any(f"`ollama pull {model}`" in found.text for model in doctor.RECOMMENDED.values())
    models = [entry(ollama.tier), entry(llama.tier), {"model": "absent:1b"}]
    findings = list(doctor.check(Config({"models": models})))
    assert [one.level for one in findings] == ["ok", "ok", "error"]
    assert "`ollama pull absent:1b`" in findings[2].text


def test_the_first_tier_is_stopped_in_mid_conversation_and_comes_back(assisted, ollama, llama, monkeypatch):
    monkeypatch.setattr(cascade, "FIRST_RETRY", 0.2)
    monkeypatch.setattr(cascade, "LAST_RETRY", 0.2)
    hesitate(monkeypatch, ORDER, start_watering=0.9)
    models = [entry(server.tier, trust=100) for server in (ollama, llama)]
    assistant, ran = assisted(models=models, cascade={"deadline": PATIENCE})
    conversation = assistant.conversation()

    def say():
        with recorded() as attempts:
            reply = conversation.say(ORDER)
        assert reply.outcome is Outcome.DONE, attempts
        return reply.notices, [attempt.tier for attempt in attempts if attempt.called]

    assert say() == (("Chosen with the model ollama.",), ["ollama"])
    ollama.stop()
    notices, called = say()
    assert ("out of reach" in notices[0], notices[1], called) == (
        True,
        "Chosen with the model llama.",
        ["ollama", "llama"],
    )
    assert say() == (("Chosen with the model llama.",), ["llama"])
    ollama.start()
    end = time.monotonic() + PATIENCE
    while say()[1] != ["ollama"]:
        assert time.monotonic() < end
        time.sleep(0.5)
    assert set(ran) == {("start_watering", "herbs")}
