"""The profile on an invented home, with no server: what is called, what is asked, and what is confirmed."""

from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deixis.assembly import build_router
from deixis.route.decision import AskArgument, Context, Propose
from deixis.route.home import intent_of
from deixis.table.files import load_table
from deixis.table.model import Call, Risk, Server, Tool

HOME = Path(__file__).parents[2] / "sets" / "fit" / "home-townhouse"


@pytest.fixture(scope="module")
def router():
    return build_router(load_table(HOME / "tools.json", HOME / "inventory.json", None))


def calls(router, sentence, area=None):
    """Each call as its intent and its values, domain aside."""
    decision = router.decide(sentence, Context(area=area))
    steps = decision.steps if isinstance(decision, Propose) else ()
    return [(intent_of(step.tool), *(v for key, v in step.args.items() if key != "domain")) for step in steps]


@pytest.mark.parametrize(
    ("held", "twin", "call"),
    [
        ("don't open the garage", "don't forget to open the garage", ("HassTurnOn", "Garage Opener")),
        ("I don't want the porch light on", "I want the porch light on", ("HassTurnOn", "Porch Light")),
        ("it's not dark in the study", "it's dark in the study", ("HassTurnOn", "Desk Lamp")),
        ("il faisait sombre dans le bureau", "il fait sombre dans le bureau", ("HassTurnOn", "Desk Lamp")),
        ("my soup is too hot", "the bathroom is too hot", ("HassTurnOn", "Exhaust Fan")),
        ("je vais fermer les rideaux", "tu peux fermer les rideaux", ("HassTurnOff", "Blackout Curtains")),
        ("unlock the side door", "unlock the back door", ("HassTurnOff", "Rear Door Lock")),
        ("turn on the aquarium light", "turn on the vanity light", ("HassTurnOn", "Vanity Light")),
        ("turn on the lamp", "turn on the lamp in the lounge", ("HassTurnOn", "Floor Lamp")),
        ("study light on, never mind", "study light on, thanks", ("HassTurnOn", "Desk Lamp")),
        ("close the garage in an hour", "close the garage for the night", ("HassTurnOff", "Garage Opener")),
        ("dim the study by 20%", "dim the study to 20%", ("HassLightSet", "Desk Lamp", 20)),
        ("study light on at 150%", "study light on at 15%", ("HassLightSet", "Desk Lamp", 15)),
        ("play Alien on the TV", "resume the TV", ("HassMediaUnpause", "Samsung Frame")),
        (
            "add nails to the hardware list",
            "add nails to the shopping list",
            ("HassListAddItem", "Shopping List", "nails"),
        ),
        ("turn off the lights", "turn off all the lights", ("HassTurnOff",)),
    ],
)
def test_what_must_not_run_and_its_twin(router, held, twin, call):
    assert calls(router, held) == []
    assert calls(router, twin) == [call]


def test_the_speakers_room_gives_way_to_a_named_one(router):
    assert calls(router, "turn on the fan", "Bathroom") == [("HassTurnOn", "Exhaust Fan")]
    assert calls(router, "il fait noir ici", "Kitchen") == [("HassTurnOn", "Kitchen")]
    assert calls(router, "turn on the porch light", "Kitchen") == [("HassTurnOn", "Porch Light")]
    assert calls(router, "turn on the attic light", "Kitchen") == []


def test_an_unknown_name_is_said_back(router):
    decision = router.decide("turn on the aquarium light")
    assert isinstance(decision, AskArgument)
    assert decision.unknown == "aquarium"


def test_an_exception_is_honoured_in_full_or_not_at_all(router):
    assert calls(router, "turn off the lights upstairs except the bathroom and the study") == [
        ("HassTurnOff", "Master Bedroom Light"),
        ("HassTurnOff", "Night Light"),
    ]
    assert calls(router, "turn off the lights upstairs except the bathroom and the sauna") == []
    assert calls(router, "turn off all the lights and the oven") == []


def test_a_vacuum_is_sent_to_a_room(router):
    assert calls(router, "vacuum the kitchen") == [("HassVacuumCleanArea", "Dusty", "Kitchen")]


@pytest.mark.parametrize(
    ("intent", "args", "risk"),
    [
        ("HassTurnOff", {"area": "Kitchen", "domain": ["light"]}, Risk.REVERSIBLE),
        ("HassTurnOff", {"area": "Kitchen"}, Risk.DESTRUCTIVE),
        ("HassTurnOff", {"name": "front door"}, Risk.DESTRUCTIVE),
        ("HassTurnOff", {"name": "lock.front_door"}, Risk.DESTRUCTIVE),
        ("HassTurnOff", {"domain": "lock"}, Risk.DESTRUCTIVE),
        ("HassTurnOn", {"area": "Garage"}, Risk.UNKNOWN),
        ("HassTurnOn", {"name": "Front Door", "domain": ["lock"]}, Risk.REVERSIBLE),
        ("HassTurnOn", {"name": "Garage Opener"}, Risk.UNKNOWN),
        ("HassTurnOn", {"name": "Garage Opener", "domain": ["light"]}, Risk.REVERSIBLE),
        ("HassTurnOn", {"name": "Living Room Blinds", "domain": ["cover"]}, Risk.REVERSIBLE),
        ("HassSetPosition", {"name": "Garage Opener", "position": 30}, Risk.UNKNOWN),
        ("HassSetVolume", {"name": "Sonos One", "volume_level": 30}, Risk.REVERSIBLE),
        ("GetLiveContext", {}, Risk.READ),
    ],
)
def test_the_risk_is_in_the_target(router, intent, args, risk):
    tool = next(tool for tool in router.table.tools if intent_of(tool) == intent)
    assert router.risk(Call(tool, args)) is risk


def test_older_names_and_another_server(router):
    home = router.table.servers[0]
    bare = replace(home, tools=tuple(replace(tool, name=intent_of(tool.name)) for tool in home.tools))
    desk = Server("desk", tools=(Tool("desk", "mute", "Mute the sound of this computer", {"type": "object"}),))
    both = build_router(replace(router.table, servers=(bare, desk)))
    assert calls(both, "mute the Sonos One") == [("HassMediaPlayerMute", "Sonos One")]
    assert calls(both, "mute the computer") == [("mute",)]


WORDS = """
turn on off open close lock unlock all the every except and , ? not it kitchen garage front door light lights
to 50 % add list shopping upstairs dark is too éteins tout sauf la cuisine ouvre porte mets de à liste 2
second floor left
"""


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(WORDS.split()), min_size=1, max_size=9))
def test_no_switching_lacks_a_domain_and_no_unlocking_runs_unasked(router, words):
    decision = router.decide(" ".join(words))
    for step in decision.steps if isinstance(decision, Propose) else ():
        if intent_of(step.tool) in ("HassTurnOn", "HassTurnOff"):
            assert step.args["domain"]
            assert step.args.keys() & {"name", "area", "floor"} or step.risk >= Risk.UNKNOWN
        if intent_of(step.tool) == "HassTurnOff" and "lock" in step.args["domain"]:
            assert step.risk is Risk.DESTRUCTIVE
