"""The owner's sentence templates."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from route.kit import assert_abstains, assert_asks, assert_calls, assert_no_call, call, quick

from deixis.assembly import build_router
from deixis.errors import DeixisError
from deixis.route.decision import Reason
from deixis.route.rules import compile_template
from deixis.table.model import Risk, Rule

RULES = [
    Rule("demo.turn_off_tv", ("[ok] (curtain call|show's over)", "rideau [les enfants]")),
    Rule("demo.set_light_brightness", ("glow {light} {brightness}", "{light} en veilleuse à {brightness}")),
    Rule("demo.set_light_color", ("red alert",), {"light": "office", "color": "red"}),
    Rule("demo.turn_on_light", ("start the sandbox",), {"light": "porch"}),
    Rule("demo.delete_vm", ("bye bye {vm}", "scrap one")),
    Rule("away.water_plants", ("monsoon",)),
]


@pytest.fixture(scope="module")
def ruled(demo):
    return build_router(demo.table, rules=RULES)


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("curtain call", call("turn_off_tv")),
        ("OK, show’s over!", call("turn_off_tv")),
        ("Rideau, les enfants.", call("turn_off_tv")),
        ("glow living room thirty five", call("set_light_brightness", light="living room", brightness=35)),
        ("terrasse en veilleuse a 5 %", call("set_light_brightness", light="porch", brightness=5)),
        ("red alert", call("set_light_color", light="office", color="red")),
        ("bye bye web zero two", call("delete_vm", vm="web-02")),
    ],
)
def test_a_template_gives_its_call(ruled, sentence, expected):
    assert assert_calls(ruled, sentence, expected).stage == "rule"


def test_a_rule_wins_over_the_ranker(demo, ruled):
    assert_calls(demo, "start the sandbox", call("start_vm", vm="sandbox"))
    assert_calls(ruled, "start the sandbox", call("turn_on_light", light="porch"))


def test_other_sentences_are_routed_as_before(demo, ruled):
    assert ruled.decide("please restart sandbox") == demo.decide("please restart sandbox")


@pytest.mark.parametrize(
    "sentence", ["no red alert", "red alert tomorrow", "bye bye web-03", "bye bye sandbox tomorrow", "monsoon"]
)
def test_a_template_must_account_for_the_whole_sentence(ruled, sentence):
    assert assert_no_call(ruled, sentence).stage != "rule"


def test_a_rule_keeps_the_range_the_risk_and_the_required_values(ruled):
    assert_abstains(ruled, "glow office 400", Reason.OUT_OF_RANGE)
    assert_abstains(ruled, "glow office -4", Reason.OUT_OF_RANGE)
    assert ruled.decide("bye bye sandbox").steps[0].risk == Risk.DESTRUCTIVE
    assert_asks(ruled, "scrap one", "delete_vm", "vm")


def test_a_parameter_that_the_tool_lacks_is_named(demo):
    with pytest.raises(DeixisError, match=r"demo\.start_vm.*machine"):
        build_router(demo.table, rules=[Rule("demo.start_vm", ("wake {machine}",))])


@pytest.mark.parametrize(
    "template", ["(a|b", "a]", "(a]", "[a)", "{vm", "{}", "{vm} {vm}", "{a} {b} {c} {d} {e}", "(" * 2000 + ")" * 2000],
    ids=lambda template: template[:20],
)  # fmt: skip
def test_a_broken_template_is_refused(template):
    with pytest.raises(DeixisError, match="rule"):
        compile_template(template)


@quick
@given(st.text("ab é1{}[]()|*+?\\.^$", max_size=20) | st.text(max_size=20))
def test_any_template_compiles_or_is_refused(template):
    with suppress(DeixisError):
        assert set(compile_template(template).groupindex) <= {part.split("}")[0] for part in template.split("{")}


WORD = st.text("abcdef", min_size=1, max_size=4)


@quick
@given(st.lists(st.tuples(st.sampled_from(["{0}", "[{0}]", "({0}|{1})"]), WORD, WORD, st.booleans()), max_size=6))
def test_a_template_matches_each_of_its_expansions_and_nothing_more(parts):
    pattern = compile_template(" ".join(shape.format(one, other) for shape, one, other, _ in parts))
    said = [one if first else {"{": one, "[": "", "(": other}[shape[0]] for shape, one, other, first in parts]
    line = "".join(f"{word} " for word in said if word)
    assert pattern.fullmatch(line)
    assert not pattern.fullmatch(f"{line}z ")
