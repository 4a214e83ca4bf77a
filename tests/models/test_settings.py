"""Tiers from the config and the flags, and what `deixis doctor` says of them."""

import json

import pytest
from model_servers import free_port
from model_yard import entry, hesitate, yard

from deixis.config import Config
from deixis.consult import doctor
from deixis.consult.settings import local_ollama, read_cascade, with_models
from deixis.errors import DeixisError
from deixis.front.cli import main


def tiers(*models):
    return read_cascade(Config({"models": list(models)})).tiers


@pytest.mark.parametrize(
    ("written", "api", "url"),
    [
        ({"url": "http://nas.lan:11434/"}, "ollama", "http://nas.lan:11434"),
        ({"url": "http://nas.lan:11434/api/chat"}, "ollama", "http://nas.lan:11434"),
        ({"url": "http://nas.lan:11434/v1", "api": "Ollama"}, "ollama", "http://nas.lan:11434"),
        ({"url": "http://nas.lan:8080", "api": "openai"}, "openai", "http://nas.lan:8080/v1"),
        ({"url": "https://llm.example/api/v1/chat/completions"}, "openai", "https://llm.example/api/v1"),
    ],
)
def test_an_address_is_taken_as_people_paste_it(written, api, url):
    (tier,) = tiers({"model": "m"} | written)
    assert (tier.api, tier.url) == (api, url)


@pytest.mark.parametrize(
    ("variable", "url"),
    [("", "http://127.0.0.1:11434"), ("0.0.0.0:99", "http://127.0.0.1:99"), ("nas.lan", "http://nas.lan:11434")],
)
def test_the_default_address_is_that_of_ollamas_own_client(monkeypatch, variable, url):
    monkeypatch.setenv("OLLAMA_HOST", variable)
    assert local_ollama() == url


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ({"url": "nas.lan:11434"}, r"models\[1\].url: expected http"),
        ({"url": "http://nas.lan:port"}, r"models\[1\].url: expected http"),
        ({"url": "http://me:sesame@nas.lan"}, "give the key as api_key"),
        ({"api": "openai"}, "url: it is needed"),
        ({"api": "soap"}, "'ollama' or 'openai'"),
        ({"api_key": "sesame\nHost: x"}, "one line of ASCII"),
        ({"tiemout": 3}, "tiemout: unknown key"),
    ],
)
def test_a_wrong_entry_is_named_without_its_secret(written, message):
    with pytest.raises(DeixisError, match=message) as error:
        tiers({"model": "m"} | written)
    assert "sesame" not in str(error.value)


def test_a_single_bracket_is_explained():
    with pytest.raises(DeixisError, match="two brackets"):
        read_cascade(Config({"models": {"model": "m"}}))


def test_ollama_is_told_a_context_size_only_when_the_owner_chose_one():
    first, second = tiers({"model": "m"}, {"model": "m", "context": 8192})
    assert (first.options, second.options, second.name) == ({}, {"num_ctx": 8192}, "m #2")


def test_flags_take_the_place_of_the_configs_tiers():
    config = Config({"models": [{"model": "old"}]})
    (tier,) = read_cascade(with_models(config, ["org/new@q4@http://nas.lan:8080/v1"])).tiers
    assert (tier.model, tier.api) == ("org/new@q4", "openai")
    assert read_cascade(with_models(config, ["none"])).tiers == ()


@pytest.mark.parametrize("way", ["flags", "variables"])
def test_deixis_route_consults_the_chosen_model(way, scripted, tmp_path, monkeypatch, capsys):
    text = "fetch the forecast from meteobox"
    server = scripted('{"name": "yard_fetch_forecast", "arguments": {"url": "meteobox"}}')
    hesitate(monkeypatch, text, fetch_forecast=0.9)
    tools = [{"name": tool.name, "inputSchema": tool.schema} for tool in yard()[0].describe().tools]
    (tmp_path / "tools.json").write_text(json.dumps({"servers": {"yard": {"tools": tools}}}))
    model, form = f"small@{server.url}", "model-constrained"
    flags = ["--model", model, "--model-variant", form] if way == "flags" else []
    monkeypatch.setenv("DEIXIS_MODEL", "none" if flags else model)
    monkeypatch.setenv("DEIXIS_MODEL_VARIANTS", "unknown" if flags else form)
    assert main(["route", "--tools", str(tmp_path / "tools.json"), *flags, text]) == 0
    reply = json.loads(capsys.readouterr().out)
    assert (reply["stage"], reply["calls"][0]["args"]) == ("model", {"url": "meteobox"})
    assert "format" in server.requests[0]


def test_doctor_tells_a_sleeping_tier_from_a_wrong_one_and_leaves_the_frontier_alone(scripted, monkeypatch):
    closed = f"127.0.0.1:{free_port()}"
    monkeypatch.setenv("OLLAMA_HOST", closed)
    assert [(one.level, "works without" in one.text) for one in doctor.check(Config())] == [("ok", True)]
    server = scripted("unused")
    models = [{"model": "m"}, entry(server.tier(), api_key="${NO_SUCH_KEY}"), entry(server.tier(api="ollama"))]
    findings = list(doctor.check(Config({"models": models, "escalation": {"model": "far", "url": f"http://{closed}"}})))
    assert [one.level for one in findings] == ["warning", "error", "ok", "ok"]
    assert "set the variable NO_SUCH_KEY" in findings[1].text
