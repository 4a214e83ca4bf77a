"""From a sentence to a state that Home Assistant's REST API reports."""

import ast
import re
import socket
from pathlib import Path

import pytest
from home_assistant import home_assistant
from rigs import eventually

from deixis import Assistant, DeixisError, Outcome
from deixis.builtin.home import build, source
from deixis.config import Config
from deixis.route.home import intent_of
from deixis.table.source import Job, Status

PAGE = (Path(__file__).parents[2] / "docs" / "home-assistant.md").read_text("utf-8")
ROWS = re.findall(r"^\| (.+) \| (.+) \| `(\w+\(.*\))` \|$", PAGE, re.MULTILINE)
LIGHTS = ["light.bed_light", "light.office_rgbw_lights", "light.kitchen_lights", "light.ceiling_lights"]


@pytest.fixture(scope="module")
def hass():
    with home_assistant() as instance:
        yield instance


@pytest.fixture(scope="module")
def assistant(hass, tmp_path_factory):
    folder = tmp_path_factory.mktemp("config")
    (folder / "token").write_bytes(b"\xef\xbb\xbf" + hass.token.encode() + b"\r\n")
    (folder / "config.toml").write_text(
        f'[builtins]\noff = ["vms"]\n[home_assistant]\nurl = "{hass.url}/lovelace/0"\ntoken_file = "token"\n'
    )
    with Assistant.from_config(folder / "config.toml") as made:
        yield made


def connected(url, token, monkeypatch):
    monkeypatch.setenv("HOME_ASSISTANT_TOKEN", token)
    return build(Config({"home_assistant": {"url": url}}))


def states(hass, *entities):
    return [hass.state(entity)["state"] for entity in entities]


@pytest.mark.parametrize(("sentence", "expected"), [(one, row[2]) for row in ROWS for one in row[:2]])
def test_the_sentences_of_the_manual(assistant, sentence, expected):
    call = ast.parse(expected, mode="eval").body
    args = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
    reply = assistant.conversation().say(sentence, dry_run=True)
    assert [(intent_of(step.tool), step.args) for step in reply.steps] == [(call.func.id, args)], reply.text


def test_a_light_its_colour_and_a_follow_up(hass, assistant):
    hass.act("turn_off", "light.bed_light")
    talk = assistant.conversation()
    assert talk.say("il fait trop sombre dans la chambre").text == "J'ai allumé Bed Light."
    assert states(hass, "light.bed_light") == ["on"]
    assert talk.say("mets la chambre en bleu à 40 %").outcome is Outcome.DONE
    attributes = hass.state("light.bed_light")["attributes"]
    assert (attributes["rgb_color"], attributes["brightness"]) == ([0, 0, 255], 102)
    assert talk.say("is the bedroom light on?").text == "Bed Light is on (40%)."
    assert talk.say("turn it off").text == "Turned off Bed Light."
    assert states(hass, "light.bed_light") == ["off"]


def test_switching_a_room_off_leaves_its_door_and_window(hass, assistant):
    hass.act("turn_on", "light.kitchen_lights")
    hass.act("lock", "lock.kitchen_door")
    assert hass.command("config/entity_registry/get", entity_id="lock.back_door")["area_id"] == "kitchen"
    before = states(hass, "cover.kitchen_window")
    assert assistant.conversation().say("turn off the kitchen").outcome is Outcome.DONE
    assert states(hass, "light.kitchen_lights", "lock.kitchen_door", "cover.kitchen_window") == [
        "off",
        "locked",
        *before,
    ]


def test_unlocking_waits_for_a_yes(hass, assistant):
    hass.act("lock", "lock.front_door")
    talk = assistant.conversation()
    assert talk.say("ouvre la porte d'entrée", yes=True).outcome is Outcome.CONFIRM
    assert states(hass, "lock.front_door") == ["locked"]
    assert talk.say("oui").text == "J'ai déverrouillé Front Door."
    assert states(hass, "lock.front_door") == ["unlocked"]
    assert talk.say("I forgot to lock the front door").text == "Locked Front Door."
    assert states(hass, "lock.front_door") == ["locked"]


def test_opening_the_garage_is_confirmed_and_closing_is_not(hass, assistant):
    talk = assistant.conversation()
    assert talk.say("open the garage").outcome is Outcome.CONFIRM
    assert states(hass, "cover.garage_door") == ["closed"]
    talk.say("yes")
    assert states(hass, "cover.garage_door") == ["open"]
    assert talk.say("ferme le garage").outcome is Outcome.DONE
    assert states(hass, "cover.garage_door") == ["closed"]


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("turn off all the lights upstairs", ["off", "off", "on", "on"]),
        ("éteins toutes les lumières sauf la cuisine", ["off", "off", "on", "off"]),
        ("éteins tout sauf la cuisine", ["off", "off", "on", "off"]),
    ],
)
def test_several_rooms(hass, assistant, sentence, expected):
    for light in LIGHTS:
        hass.act("turn_on", light)
    talk = assistant.conversation()
    assert talk.say(sentence).outcome is Outcome.CONFIRM
    assert states(hass, *LIGHTS) == ["on"] * 4
    reply = talk.say("oui")
    assert states(hass, *LIGHTS) == expected, reply.text
    assert reply.outcome is Outcome.DONE, reply.text


def test_the_speakers_room_or_a_question(hass, assistant):
    for light in LIGHTS:
        hass.act("turn_on", light)
    assistant.conversation(area="Office").say("lights off")
    assert states(hass, *LIGHTS) == ["on", "off", "on", "on"]
    talk = assistant.conversation()
    assert talk.say("éteins la lumière").outcome is Outcome.ASK
    talk.say("la cuisine")
    assert states(hass, *LIGHTS) == ["on", "off", "off", "on"]


def test_a_list(hass, assistant):
    talk = assistant.conversation()
    talk.say("ajoute de la crème fraîche à la liste de courses")
    assert [item["name"] for item in hass.rest("/api/shopping_list")] == ["Crème fraîche"]
    assert talk.say("what is on the shopping list?").text == "On the list: Crème fraîche."


def test_a_new_device_and_its_alias_appear_unaided(hass, assistant, monkeypatch):
    monkeypatch.setattr(source, "TRUSTED", 0)
    hass.expose("valve.orchard")
    hass.command("config/entity_registry/update", entity_id="light.ceiling_lights", aliases=[None, "Gertrude"])
    hass.act("turn_off", "light.ceiling_lights")
    eventually(lambda: assistant.conversation().say("allume Gertrude").outcome is Outcome.DONE)
    assert states(hass, "light.ceiling_lights") == ["on"]
    assert assistant.conversation().say("is the orchard valve open?").text == "Orchard is closed."


def test_failures_are_worded(hass, monkeypatch):
    hass.expose("lock.poorly_installed_door")
    home = connected(hass.url, hass.token, monkeypatch)
    try:
        jammed = home.call("intent__HassTurnOn", {"name": "Poorly Installed Door", "domain": ["lock"]}, Job("fr"))
        assert (jammed.status, jammed.text) == (Status.FAILED, "Poorly Installed Door est bloqué.")
        for tool in ("intent__HassTurnOn", "homeassistant__GetLiveContext"):
            unknown = home.call(tool, {"name": "Nothing"}, Job())
            assert (unknown.status, unknown.text) == (Status.FAILED, "Home Assistant found no such device.")
    finally:
        hass.expose("lock.poorly_installed_door", exposed=False)
        home.close()


def test_a_wrong_token_is_named_and_not_shown(hass, monkeypatch):
    with pytest.raises(DeixisError, match="token") as caught:
        connected(hass.url, "not-the-right-one", monkeypatch).describe()
    assert "not-the-right-one" not in str(caught.value)


def test_a_home_that_is_down(monkeypatch):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        home = connected(f"http://127.0.0.1:{unheard.getsockname()[1]}", "token", monkeypatch)
        assert home.call("intent__HassTurnOn", {"name": "Lamp"}, Job()).status is Status.FAILED
        with pytest.raises(DeixisError):
            home.inventory()


@pytest.mark.parametrize(
    ("section", "cause"),
    [
        ({"url": "home.invalid:8123"}, "home_assistant.url"),
        ({"url": "http://home.invalid", "token": "secret"}, "home_assistant.token: unknown key"),
        ({"url": "http://home.invalid"}, "set HOME_ASSISTANT_TOKEN"),
        ({"url": "http://home.invalid", "token_file": "absent"}, "token_file"),
        ({"url": "http://home.invalid", "token_file": "two"}, "must hold a token"),
    ],
)
def test_a_bad_config_names_its_cause(section, cause, tmp_path, monkeypatch):
    monkeypatch.delenv("HOME_ASSISTANT_TOKEN", raising=False)
    (tmp_path / "two").write_text("# my token\nabc\n")
    with pytest.raises(DeixisError, match=cause):
        build(Config({"home_assistant": section}, tmp_path / "config.toml")).describe()
