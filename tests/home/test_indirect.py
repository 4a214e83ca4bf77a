"""Indirect and wordy requests: each kind with the call that it means, or with none."""

from functools import cache
from pathlib import Path

import pytest

from deixis.assembly import build_router
from deixis.route.decision import Propose
from deixis.route.home import intent_of
from deixis.table.files import load_table

SETS = Path(__file__).parents[2] / "sets" / "fit"


@cache
def router(home):
    folder = SETS / f"home-{home}"
    return build_router(load_table(folder / "tools.json", folder / "inventory.json", None))


def calls(home, sentence):
    """Each call as its intent and its values, domain aside."""
    decision = router(home).decide(sentence)
    steps = decision.steps if isinstance(decision, Propose) else ()
    return [(intent_of(step.tool), *(v for key, v in step.args.items() if key != "domain")) for step in steps]


@pytest.mark.parametrize(
    ("home", "sentence", "call"),
    [
        ("loft", "set the blinds to 90% closed", ("HassSetPosition", "Bedroom Blinds", 10)),
        ("loft", "close the blinds a quarter of the way", ("HassSetPosition", "Bedroom Blinds", 75)),
        ("loft", "set the volume to 0.3", ("HassSetVolume", "Sonos Roam", 30)),
        ("loft", "set the volume to 2 out of 5", ("HassSetVolume", "Sonos Roam", 40)),
        ("loft", "turn the speaker all the way down", ("HassSetVolume", "Sonos Roam", 0)),
        ("loft", "I want the music at 35", ("HassSetVolume", "Sonos Roam", 35)),
        ("loft", "switch off the music on the balcony", ("HassMediaPause", "Sonos Roam")),
        ("loft", "switch the sound off", ("HassMediaPlayerMute", "Sonos Roam")),
        ("loft", "take the music off pause", ("HassMediaUnpause", "Sonos Roam")),
        ("loft", "play the music again", ("HassMediaUnpause", "Sonos Roam")),
        ("loft", "one track back on the speaker", ("HassMediaPrevious", "Sonos Roam")),
        ("loft", "cut the light in the bedroom", ("HassTurnOff", "Bedroom Light")),
        ("loft", "the kitchen is too dark, sort that out", ("HassTurnOn", "Kitchen Light")),
        ("loft", "the blinds are open, close them", ("HassTurnOff", "Bedroom Blinds")),
        ("loft", "I forgot the blinds open", ("HassTurnOff", "Bedroom Blinds")),
        ("loft", "you can stop the fan", ("HassTurnOff", "Exhaust Fan")),
        ("ranch", "lock all the doors", ("HassTurnOn",)),
        ("ranch", "don't leave the rear door unlocked", ("HassTurnOn", "Rear Door Lock")),
        ("ranch", "the lawn is flooded, turn it off", ("HassTurnOff", "Smart Sprinkler")),
        ("ranch", "take the roomba off its base", ("HassVacuumStart", "Roomba J7")),
        ("ranch", "get the vacuum back on its base", ("HassVacuumReturnToBase", "Roomba J7")),
        ("duplex", "shut the garage but keep the light on", ("HassTurnOff", "Garage Door")),
    ],
)
def test_what_is_meant(home, sentence, call):
    assert calls(home, sentence) == [call]


@pytest.mark.parametrize(
    ("home", "sentence"),
    [
        ("loft", "the blinds are at 40 percent"),
        ("loft", "open the blinds a little"),
        ("loft", "set the volume to 7 out of 5"),
        ("loft", "remind me to close the blinds"),
        ("loft", "dis à Marie de fermer les rideaux"),
        ("loft", "the blinds can stay open"),
        ("loft", "turn on the kitchen light, I mean the other one"),
        ("ranch", "unlock the door"),
        ("ranch", "I don't want the garage sitting open"),
        ("villa", "turn off everything that's on in the study"),
        ("nook", "open up, I'm in the entry"),
    ],
)
def test_what_changes_nothing_unasked(home, sentence):
    assert [call for call in calls(home, sentence) if call[0] != "HassListAddItem"] == []


def test_a_corrected_room_replaces_the_first():
    assert calls("loft", "turn on the kitchen light, I mean the bathroom") == [("HassTurnOn", "Bathroom Light")]


@pytest.mark.parametrize(
    "sentence",
    [
        "add paint the fence as a task",
        "add a new item called paint the fence to my list",
        "add an item to my tasks: paint the fence",
        "add to my tasks that I have to paint the fence",
        "put paint the fence at the top of my tasks",
        "add paint the fence under my tasks",
        "I'd like paint the fence added to my tasks",
        "I have to paint the fence, put that on my list",
        "paint the fence should go on my list",
    ],
)
def test_an_item_is_only_its_own_words(sentence):
    assert calls("studio", sentence) == [("HassListAddItem", "My Tasks", "paint the fence")]
