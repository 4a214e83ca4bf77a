"""A real Home Assistant takes Deixis as its conversation agent, through each of the two protocols."""

import pytest
from home_assistant import home_assistant
from resident import until


@pytest.fixture(scope="module")
def house(running):
    with home_assistant() as house:
        entry = house.add("ollama", {"url": running.url, "api_key": "unused"})["entry_id"]
        flow = "/api/config/config_entries/subentries/flow"
        until(lambda: house.rest("/api/config/config_entries/entry?domain=ollama")[0]["state"] == "loaded")
        step = house.rest(flow, {"handler": [entry, "conversation"]})
        options = {"name": "Deixis", "model": "deixis:latest", "llm_hass_api": ["assist"]}
        assert house.rest(f"{flow}/{step['flow_id']}", options)["type"] == "create_entry"
        house.add("llama_cpp", {"base_url": f"{running.url}/v1"}, {"chat_model": "deixis"})
        yield house


def talk(house, integration, device=None):
    """A function that says one sentence of one conversation, and gives (speech, whether a satellite would listen)."""

    def agents():
        entities = house.command("config/entity_registry/list")
        ours = [one["entity_id"] for one in entities if one["platform"] == integration]
        states = house.rest("/api/states")
        return [one["entity_id"] for one in states if one["entity_id"] in ours and one["state"] != "unavailable"]

    asked = {"agent_id": until(agents)[0]} | ({"device_id": device} if device else {})

    def say(text):
        answer = house.command("conversation/process", text=text, **asked)
        asked["conversation_id"] = answer["conversation_id"]
        return answer["response"]["speech"]["plain"]["speech"], answer["continue_conversation"]

    return say


@pytest.mark.parametrize("integration", ["ollama", "llama_cpp"])
def test_it_switches_a_demo_light(house, integration):
    say = talk(house, integration)
    house.act("turn_off", "light.bed_light")
    assert say("turn on the bed light") == ("Turned on Bed Light.", False)
    assert house.state("light.bed_light")["state"] == "on"
    speech, _ = say("éteins-la")
    assert (house.state("light.bed_light")["state"], "Bed Light" in speech, "Turned" in speech) == ("off", True, False)


@pytest.mark.parametrize("integration", ["ollama", "llama_cpp"])
def test_unlocking_is_confirmed_in_words(house, integration):
    say = talk(house, integration)
    house.act("lock", "lock.front_door")
    for answer in ("no", "yes"):
        assert say("unlock the front door") == ("I am about to unlock Front Door. Go ahead?", True)
        assert house.state("lock.front_door")["state"] in ("locked", "locking")
        say(answer)
    until(lambda: house.state("lock.front_door")["state"] == "unlocked")


def test_the_speakers_room_comes_from_the_prompt(house):
    devices = {one["entity_id"]: one["device_id"] for one in house.command("config/entity_registry/list")}
    lights = ("light.kitchen_lights", "light.bed_light")
    for light in lights:
        house.act("turn_on", light)
    talk(house, "ollama", devices["cover.kitchen_window"])("turn off the lights")
    assert [house.state(light)["state"] for light in lights] == ["off", "on"]
