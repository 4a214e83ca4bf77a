"""Replies to the router's own questions."""

import pytest
from route.kit import assert_asks, assert_proposes, call, shown

from deixis.route.decision import Abstain, AskArgument, AskWhich, Candidate, Context, Propose, Reason
from deixis.table.model import Call, Risk


@pytest.mark.parametrize(
    ("sentence", "reply", "vm"),
    [
        ("restart a virtual machine", "sandbox", "sandbox"),
        ("restart a virtual machine", "web oh two", "web-02"),
        ("restart the web VM", "the second one", "web-02"),
        ("redémarre une machine virtuelle", "db zéro un", "db-01"),
        ("redémarre la VM web", "la première", "web-01"),
        ("redémarre la VM web", "la dernière", "web-02"),
    ],
)
def test_a_name_or_a_position_completes_the_call(demo, sentence, reply, vm):
    question = assert_asks(demo, sentence, "restart_vm", "vm")
    decision = demo.answer(question, reply)
    assert_proposes(demo, decision, call("restart_vm", vm=vm))
    assert (decision.text, decision.language) == (sentence, question.language)


@pytest.mark.parametrize(
    "reply", ["", "web-03", "not sandbox", "pas sandbox", "delete sandbox", "sandbox tomorrow", "the ninth", "yes"]
)
def test_what_is_not_an_answer_makes_no_call(demo, reply):
    decision = demo.answer(assert_asks(demo, "restart a virtual machine", "restart_vm", "vm"), reply)
    assert not isinstance(decision, Propose), shown(decision)


def test_a_value_is_converted_or_refused_as_in_a_sentence(house):
    question = assert_asks(house, "set the brightness of the desk lamp", "set_brightness", "brightness")
    expected = call("set_brightness", light="Desk lamp", brightness=204)
    assert_proposes(house, house.answer(question, "eighty percent"), expected)
    refusal = house.answer(question, "300")
    assert isinstance(refusal, Abstain) and refusal.reason == Reason.OUT_OF_RANGE, shown(refusal)


def test_missing_values_are_asked_one_after_the_other(demo):
    first = assert_asks(demo, "change the color of a light", "set_light_color", "light")
    second = demo.answer(first, "the porch")
    assert isinstance(second, AskArgument) and second.parameter == "color" and "pink" in second.choices
    assert_proposes(demo, demo.answer(second, "pink"), call("set_light_color", light="porch", color="pink"))


def test_a_command_given_as_an_answer_is_kept_whole_and_destructive(rack):
    decision = rack.answer(assert_asks(rack, "run a command on grafana", "run_command", "command"), "ls -lA /Srv")
    assert_proposes(rack, decision, call("run_command", name="Grafana", command="ls -lA /Srv"))
    assert decision.steps[0].risk == Risk.DESTRUCTIVE


def doubt(*names):
    candidates = tuple(Candidate(f"demo.{name}", risk=Risk.REVERSIBLE) for name in names)
    return AskWhich(text="switch off", language="en", candidates=candidates)


@pytest.mark.parametrize("reply", ["2", "the second", "the last one", "the amplifier", "le deuxième", "l'ampli"])
def test_a_choice_between_tools(demo, reply):
    assert_proposes(demo, demo.answer(doubt("turn_off_tv", "turn_off_amplifier"), reply), call("turn_off_amplifier"))


@pytest.mark.parametrize(
    "reply", ["yes", "3", "0", "not the TV", "pas le premier", "start sandbox", "turn that TV on instead"]
)
def test_what_chooses_no_tool(demo, reply):
    assert demo.answer(doubt("turn_off_tv", "turn_off_amplifier"), reply) is None


def test_a_single_suggestion_takes_a_yes(demo):
    assert_proposes(demo, demo.answer(doubt("turn_off_tv"), "oui"), call("turn_off_tv"))
    assert demo.answer(doubt("turn_off_tv"), "non") is None


@pytest.mark.parametrize(
    ("replies", "expected"),
    [
        (["yes", "Yes please!", "go ahead", "OUI", "d'accord", "oui, vas-y"], True),
        (["", " ", "no", "nope", "yes but later", "ok, don't", "yes?", "oui, enfin non", "surtout pas"], False),
        (["yesterday's backups", "okra", "start sandbox", "annule le minuteur du four"], None),
    ],
)
def test_consent(demo, replies, expected):
    assert {reply: demo.consent(reply) for reply in replies} == dict.fromkeys(replies, expected)


@pytest.mark.parametrize(
    ("sentence", "meant"),
    [
        ("no, I meant restart Sandbox", "restart Sandbox"),
        ("non, je voulais dire éteins le bureau", "éteins le bureau"),
        ("restart sandbox", None),
        ("no", None),
        ("", None),
    ],
)
def test_a_correction_gives_what_was_meant(demo, sentence, meant):
    assert demo.correction(sentence) == meant


@pytest.mark.parametrize("sentence", ["now stop it", "arrête-la"])
def test_a_pronoun_means_the_last_target(demo, sentence):
    decision = demo.decide(sentence, Context(recent=(Call("demo.start_vm", {"vm": "sandbox"}),)))
    assert_proposes(demo, decision, call("stop_vm", vm="sandbox"))
    assert decision.steps[0].origins["vm"].source == "conversation"
