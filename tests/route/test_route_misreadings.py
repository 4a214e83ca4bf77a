"""Sentences whose plainest reading gives the reverse of what they ask, or a value that is nearly right."""

from dataclasses import replace

import pytest
from route.kit import (
    assert_calls,
    assert_leads,
    assert_no_call,
    call,
    cases,
    field,
    integer,
    kind,
    server,
    short,
    text,
    tool,
)
from route.tables import RACK

from deixis.assembly import Recipe, _weights, build_router, decider_of
from deixis.route import misfits
from deixis.route.bind.draft import Draft
from deixis.route.clauses import clauses
from deixis.route.decision import Context, Propose
from deixis.route.evidence import weigh
from deixis.route.lexicon import shipped_lexicon
from deixis.route.steps import as_one_call
from deixis.table.model import Item, Table
from deixis.table.params import parameters

FLAG = field("boolean")
THEATRE = Table(
    (
        server(
            "stage",
            "A small theatre",
            tool("start_fan", "Start the fan."),
            tool("stop_fan", "Stop the fan."),
            tool("shift_subtitles", "Shift the subtitles: negative when they are late.", seconds=field("number")),
            tool("press_button", "Press a button of the projector.", key=text("Such as Menu, Up, Down, Left, Right")),
            tool("read_script", "Read a script file.", path=text("File path relative to SHARE_URL")),
            tool("join_recordings", "Join recordings into one.", paths=field("array", items=text())),
            tool("list_actors", "List the actors.", "insured", insured=FLAG),
            tool("list_tickets", "List the tickets.", "state", state=text(enum=["sold", "unsold", "held"])),
            tool("set_heater", "Switch the heater.", on=FLAG),
            tool("group_spots", "Create a group of spots.", name=text(), spot_ids=field("array", items=integer())),
            tool("create_archive", "Create an archive.", "name size", name=text(), size=integer()),
            tool("verify_archive", "Verify an archive."),
            tool("prune_backups", "Delete old backups.", "keep_last", keep_last=integer("How many to keep")),
            tool("stop_vm", "Stop a virtual machine.", "force", name=text(), force=FLAG),
        ),
    ),
    (
        kind("spot", "stage.*.spot_ids", Item(3, ("Jardin",)), Item(4, ("Cour",)), Item(12, ("Face",))),
        kind("vm", "stage.stop_vm.name", "ticketing-2", "lobby-1"),
    ),
)


@pytest.fixture(scope="module")
def theatre():
    return build_router(THEATRE)


@cases(
    ("theatre", "the subtitles are late, shift them 3 seconds", call("shift_subtitles", seconds=-3)),
    ("theatre", "press the up arrow on the projector", call("press_button", key="Up")),
    ("theatre", "read the script hamlet.md", call("read_script", path="hamlet.md")),
    ("theatre", "create a group named Wings with spots 3 and 12", call("group_spots", name="Wings", spot_ids=[3, 12])),
    ("theatre", "delete the old backups, all but the last 4", call("prune_backups", keep_last=4)),
    ("theatre", "stop lobby-1, force stop it", call("stop_vm", name="lobby-1", force=True)),
    ("house", "set the Pantry to a tenth of full brightness", call("set_brightness", light="Pantry", brightness=26)),
    ("house", "règle la Véranda à un cinquième", call("set_brightness", light="Véranda", brightness=51)),
    ("rack", "clone app-01 as stage 2.", call("clone_vm", name="app-01", new_name="stage 2")),
)
def test_the_call_is_the_one_meant(router, sentence, expected):
    assert_leads(router, sentence, expected)
    assert len(getattr(router.decide(sentence), "steps", ())) < 2


@cases(
    ("house", "no more Desk lamp", call("turn_off_light", light="Desk lamp")),
    ("house", "j'en ai marre de la Véranda", call("turn_off_light", light="Véranda")),
    ("rack", "start app-01, not app-10!", call("start_vm", name="app-01")),
)
def test_it_runs_unasked(router, sentence, expected):
    assert_calls(router, sentence, expected)


def test_an_unsound_plan_does_not_run_as_one_call(theatre, monkeypatch):
    sentence = "stop lobby-1, force stop it"
    assert_calls(theatre, sentence, call("stop_vm", name="lobby-1", force=True))
    monkeypatch.setattr("deixis.route.steps.LEAST_NOW", 10)  # no plan is then heard as an order
    assert_no_call(theatre, sentence)


def test_steps_that_differ_by_one_item_are_one_call(theatre):
    reading = theatre.index.reader.read("join a.wav and b.wav")
    steps = [theatre.decide(f"join the recording {name}").ranking[0] for name in ("a.wav", "b.wav")]
    joined = as_one_call(tuple(steps), clauses(reading, shipped_lexicon()), reading)
    assert short(joined) == call("join_recordings", paths=["a.wav", "b.wav"])


@pytest.mark.parametrize(
    "sentence",
    [
        "delete the old backups, all but the one of lobby-1",
        "create a group named Wings with spots 3 and 77",
        "what is an actor?",
    ],
)
def test_nothing_runs(theatre, sentence):
    assert_no_call(theatre, sentence)


@pytest.mark.parametrize("sentence", ["the fan is off and I need it on", "the fan's off and I want it on"])
def test_a_state_that_is_told_is_no_step(theatre, sentence):
    decision = theatre.decide(sentence)
    assert not isinstance(decision, Propose) or [short(step) for step in decision.steps] == [call("start_fan")]


def misfit(router, sentence, name, /, **values):
    """Whether the sentence speaks against these values, each given with the word that it was taken from."""
    index = router.index
    entry, reading = index.entries[index.columns[f"stage.{name}"][0]], index.reader.read(sentence)
    draft = Draft(entry, reading, shipped_lexicon(), Context())
    for slot in (slot for slot in entry.slots if slot.key in values):
        value, word = values[slot.key]
        draft.give(slot, value, [at for at, token in enumerate(reading.tokens) if token.text == word])
    return misfits.mistakes_a_value(weigh(draft, frozenset()))


@pytest.mark.parametrize(
    ("name", "key", "value", "fitting", "contrary"),
    [
        ("list_actors", "insured", True, "list the actors who are insured", "list the actors who are uninsured"),
        ("list_actors", "insured", True, "the actors who are still insured", "the actors who are no longer insured"),
        ("list_tickets", "state", "sold", "les billets qui sont vendus", "les billets qui sont invendus"),
        ("list_tickets", "state", "sold", "les billets qui sont vendus", "les billets qui ne sont pas vendus"),
        ("list_tickets", "state", "sold", "list the tickets that are gone", "list the tickets that are held"),
        ("set_heater", "on", True, "the heater can go on", "the heater can go off"),
    ],
)
def test_a_value_that_the_sentence_speaks_against_is_doubted(theatre, name, key, value, fitting, contrary):
    assert not misfit(theatre, fitting, name, **{key: (value, fitting.split()[-1])})
    assert misfit(theatre, contrary, name, **{key: (value, contrary.split()[-1])})


def test_a_name_that_is_given_is_never_left_out(theatre):
    assert misfit(theatre, "create an archive named backup", "create_archive")
    assert not misfit(theatre, "create an archive named backup", "create_archive", name=("backup", "backup"))


def test_what_comes_with_a_thing_is_not_asked_alone(theatre):
    decision = theatre.decide("a new archive with verification")
    assert not isinstance(decision, Propose) or [short(step).tool for step in decision.steps] == ["create_archive"]


def test_a_foreign_server_needs_more_sureness():
    ledger = server("ledger", "Bookkeeping", tool("void_invoice", "Void an invoice.", invoice_id=text()))
    index = build_router(Table((*RACK.servers, ledger), RACK.inventory)).index
    assert "ledger" in index.foreign and "vms" not in index.foreign
    usual = decider_of(Recipe(), _weights, index)
    wary = replace(usual, thresholds=replace(usual.thresholds, wariness=1.0))
    called = [
        [isinstance(one.decide(index.reader.read(said), Context()).decision, Propose) for one in (usual, wary)]
        for said in ("void the invoice inv-204", "start app-01")
    ]
    assert called == [[True, False], [True, True]]


def test_examples_may_come_in_several_lists():
    (key,) = parameters(tool("press", "Press.", key=text("A key (e.g. Menu, Info). Common keys are Up, Down, Exit.")))
    assert (set(key.options), key.closed) == ({"Menu", "Info", "Up", "Down", "Exit"}, False)


@pytest.mark.parametrize("ending", [".", ", thanks", " please", ", thank you very much!"])
def test_an_ending_does_not_sway_an_order(rack, ending):
    plain, ended = (rack.decide(f"why don't you stop app-01{one}") for one in ("", ending))
    assert isinstance(ended, Propose)
    assert (ended.steps, ended.text) == (plain.steps, plain.text + ending)


def test_a_message_keeps_its_thanks(office):
    assert_calls(office, 'send a notification saying "got it", thanks', call("send_notification", message="got it"))
    assert_leads(office, "send a notification: all done, thanks", call("send_notification", message="all done, thanks"))
