import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from deixis.builtin.home.prompt import read_entities, read_prompt
from deixis.builtin.home.wording import word_result
from deixis.packs.replies import replies
from deixis.table.model import Call, Item
from deixis.table.source import Status

PROMPT = """An overview of the devices:
- names: Plafonnier, lustre
  domain: light
  areas: Séjour, salon
- names: '101'
  domain: lock

You are in area Séjour (floor Étage) and all generic commands should target this area.
"""
NAMES = st.text(st.characters(categories=["L", "N", "P", "Zs"], exclude_characters=","), min_size=1, max_size=120)
KEYS = st.sampled_from(["data", "error", "success", "failed", "response_type", "result", "items", "name", "id"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["data", "error", "success", "failed", "response_type", "result", "items", "name", "id"]),
            inner,
        )
    ),
    max_leaves=8,
)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_prompt_gives_the_inventory_and_the_room(newline):
    (entities, areas, _), area = read_prompt(PROMPT.replace("\n", newline), "client")
    assert entities.items == (
        Item("Plafonnier", ("Plafonnier", "lustre"), {"domain": "light", "area": "Séjour"}),
        Item("101", ("101",), {"domain": "lock"}),
    )
    assert (areas.items, area) == ((Item("Séjour", ("Séjour", "salon")),), "Séjour")
    assert entities.fills("client.HassTurnOn", "name")


@pytest.mark.parametrize("prompt", ["You are helpful.", "- names: [", "- names: " + "[" * 5000])
def test_another_prompt_gives_nothing(prompt):
    assert read_prompt(prompt, "client") == ((), None)


@settings(derandomize=True, max_examples=60)
@given(st.lists(NAMES.filter(str.strip), min_size=1, max_size=3))
def test_any_name_survives_the_prompt(names):
    block = yaml.safe_dump([{"names": name, "domain": "light"} for name in names], sort_keys=False, allow_unicode=True)
    assert [entity.names for entity in read_entities(f"Devices:\n{block}\nBe brief.")] == [(name,) for name in names]


def test_a_partial_failure_is_a_failure():
    rows = [{"name": name, "type": "entity", "id": f"light.{name}"} for name in "abc"]
    body = {"response_type": "action_done", "data": {"success": rows[:2], "failed": rows[2:]}}
    result = word_result(Call("client.intent__HassTurnOff"), json.dumps({"data": body, "error": False}), "fr")
    assert (result.status, result.text) == (Status.FAILED, "J'ai éteint a et b. Échec pour c.")


def test_many_states_are_grouped():
    rows = [
        {"names": name, "domain": "light", "state": state}
        for name, state in zip("abc", ("off", "on", "on"), strict=True)
    ]
    result = word_result(Call("home.GetLiveContext"), {"result": yaml.safe_dump(rows, sort_keys=False)}, "en")
    assert result.text == "On: b and c. Off: a."


@settings(derandomize=True, max_examples=150)
@given(VALUES)
def test_any_payload_gets_a_result_and_an_error_is_never_a_success(payload):
    result = word_result(Call("home.HassTurnOn", {"name": "a"}), {"data": payload, "error": True}, "en")
    assert result.status is Status.FAILED
    assert word_result(Call("home.HassTurnOn"), json.dumps(payload), "fr").status in (Status.DONE, Status.FAILED)


def test_both_languages_have_every_reply():
    assert replies("en", "home").keys() == replies("fr", "home").keys()
