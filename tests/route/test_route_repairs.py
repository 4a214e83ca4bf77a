"""Self-corrections, and orders whose object stands in an unusual place."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from route.kit import (
    assert_abstains,
    assert_calls,
    assert_leads,
    assert_no_call,
    call,
    cases,
    quick,
    server,
    text,
    tool,
)

from deixis.assembly import build_router
from deixis.route.decision import Reason
from deixis.table.model import Table


@cases(
    ("demo", "delete sandbox, no no, just stop it", call("stop_vm", vm="sandbox")),
    ("demo", "supprime sandbox, euh non, arrête-la", call("stop_vm", vm="sandbox")),
    ("demo", "start web-01, sorry, web-02", call("start_vm", vm="web-02")),
    ("demo", "démarre web-01 pardon web-02", call("start_vm", vm="web-02")),
    ("demo", "turn off the TV, wait, no, the amplifier", call("turn_off_amplifier")),
    ("demo", "set the amplifier volume to 40, no, make that 25", call("set_amplifier_volume", volume=25)),
    ("demo", "restart db-01, scratch that, mute the amplifier", call("mute_amplifier")),
)
def test_only_the_correction_runs(router, sentence, expected):
    assert assert_calls(router, sentence, expected).text == sentence


@pytest.mark.parametrize("sentence", ["restart sandbox, no wait, scratch that", "arrête web-01, non, laisse tomber"])
def test_an_order_taken_back_is_dropped(demo, sentence):
    assert_abstains(demo, sentence, Reason.NEGATION)


@pytest.mark.parametrize(
    "sentence",
    [
        "stop web-01, I mean the other one",
        "stop web-01 and start web-02, no, restart it",
        "turn off the TV, sorry, and the amplifier",
        "plus besoin de redémarrer sandbox",
    ],
)
def test_nothing_runs_when_it_is_unclear_what_is_taken_back(demo, sentence):
    assert_no_call(demo, sentence)


def test_what_is_ruled_out_first_is_not_the_target(demo):
    assert_leads(demo, "not web-01, start web-02", call("start_vm", vm="web-02"))


def test_a_message_may_hold_a_correction():
    post = tool("post_message", "Post a message to the team.", message=text("What to post"))
    router, words = build_router(Table((server("chat", "Team chat", post),))), "lunch is at the park, no wait, the pier"
    assert_calls(router, f'post the message "{words}"', call("post_message", message=words))


@pytest.mark.parametrize(
    ("sentence", "names", "machines"),
    [
        ("web-01 and web-02, stop them both", "stop_vm stop_vm", "web-01 web-02"),
        ("web-01 et web-02, arrête-les toutes les deux", "stop_vm stop_vm", "web-01 web-02"),
        ("stop not only web-01 but also web-02", "stop_vm stop_vm", "web-01 web-02"),
        ("stop and delete sandbox", "stop_vm delete_vm", "sandbox sandbox"),
        ("before you restart db-01, take a snapshot of it", "create_vm_snapshot restart_vm", "db-01 db-01"),
    ],
)
def test_each_order_finds_its_object(demo, sentence, names, machines):
    assert_calls(demo, sentence, *(call(name, vm=vm) for name, vm in zip(names.split(), machines.split(), strict=True)))


WORDS = "stop start éteins web-01 it them both and et , no sorry pardon non wait I mean 20 % before you the TV"


@quick
@given(st.lists(st.sampled_from(WORDS.split()), min_size=1, max_size=9).map(" ".join))
def test_any_stammer_gets_a_decision_on_its_own_words(demo, sentence):
    assert demo.decide(sentence).text == sentence


def test_what_is_to_be_kept_is_not_changed(demo):
    assert_no_call(demo, "keep the amplifier volume but turn off the TV")


def test_a_destination_said_once_is_not_lost():
    move = tool("move_page", "Move a page.", "folder", page_id=text("The page"), folder=text("Destination folder"))
    router = build_router(Table((server("wiki", "A wiki", move),)))
    assert_no_call(router, "move the pages p-4471 and p-9012 to the folder f-22")
