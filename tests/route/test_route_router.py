"""The router as a whole: learning, variants, odd tables, and any text at all."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from route.kit import assert_abstains, assert_calls, assert_no_call, call, quick

from deixis.assembly import VARIANTS, build_router
from deixis.errors import DeixisError
from deixis.route.decision import LONGEST_SENTENCE, Abstain, Propose, Reason
from deixis.table.model import Server, Table
from deixis.table.validate import fault


@pytest.mark.parametrize("sentence", ["hush the beast", "silence radio dans la cambuse"])
def test_a_lesson_works_at_once_and_leaves_the_old_router_alone(demo, sentence):
    before = demo.decide(sentence)
    taught = demo.learn("demo.turn_off_tv", sentence)
    assert_calls(taught, sentence, call("turn_off_tv"))
    assert taught.table.tools["demo.turn_off_tv"].examples == (sentence,)
    assert demo.decide(sentence) == before
    assert_calls(build_router(taught.table), sentence, call("turn_off_tv"))


def test_a_lesson_carries_to_other_names_and_keeps_the_guards(demo):
    taught = demo.learn("demo.restart_vm", "give sandbox a wallop")
    assert_calls(taught, "give db-01 a wallop", call("restart_vm", vm="db-01"))
    assert_no_call(taught, "don't give db-01 a wallop")
    assert_no_call(taught, "give db-01 a wallop tomorrow")
    assert_calls(taught, "delete sandbox", call("delete_vm", vm="sandbox"))


def test_the_latest_lesson_wins(demo):
    taught = demo.learn("demo.turn_off_tv", "hush the beast").learn("demo.mute_amplifier", "hush the beast")
    assert_calls(taught, "hush the beast", call("mute_amplifier"))


def test_a_lesson_for_a_tool_that_is_gone_is_idle(demo):
    assert demo.learn("away.hush", "hush the beast").decide("hush the beast") == demo.decide("hush the beast")


# The stock encoder is a second model to convert: the lab's campaigns cover it.
@pytest.mark.parametrize("variant", sorted(VARIANTS.keys() - {"stock-encoder"}))
def test_every_variant_ranks_a_plain_order_and_keeps_the_guards(rack, variant):
    router = build_router(rack.table, variants=[variant])
    assert router.decide("start the virtual machine grafana").ranking[0].tool == "vms.start_vm"
    assert_no_call(router, "do not start the virtual machine grafana")


def test_a_variant_drops_its_signal_from_the_explanation(rack):
    def signals(*variants):
        router = build_router(rack.table, variants=variants)
        return set(router.decide("start grafana", explain=True).ranking[0].signals)

    assert "encoder" in signals("always-encode")
    assert "encoder" not in signals("no-encoder")
    assert signals("always-encode") - signals("always-encode", "no-words") == {"words"}


def test_an_unknown_variant_is_refused_with_the_known_ones(rack):
    with pytest.raises(DeixisError, match=r"no-brakes.*cautious"):
        build_router(rack.table, variants=["no-brakes"])


@pytest.mark.parametrize("table", [Table(), Table((Server("bare"),))])
def test_an_empty_table_abstains(table):
    router = build_router(table)
    assert_abstains(router, "start sandbox", Reason.NO_TOOL)
    assert assert_abstains(router, "où est le compteur d'eau ?", Reason.QUESTION).language == "fr"
    assert router.consent("yes") is True


@pytest.mark.parametrize(("sentence", "cause"), [("", "empty"), (" \t\n", "empty"), ("a" * 1001, "limit")], ids=len)
def test_an_empty_or_overlong_sentence_is_refused(demo, sentence, cause):
    with pytest.raises(DeixisError, match=cause):
        demo.decide(sentence)


PIECES = (
    "start stop set turn off on it the to by at in and then not all except app-01 grafana office light volume timer "
    "move run add éteins mets règle la le à de et puis pas sauf un une demi cent mille vingt half minus point 0 7 "
    '1e9 99999999999999999999 -3 2,5 25:61 % ° h GB minutes red /a/b https://example.org a@example.org " « » ` , ? :'
)
SOUP = st.lists(st.sampled_from(PIECES.split()), min_size=1, max_size=12).map(" ".join)
ANY_TEXT = st.text(st.characters(), min_size=1, max_size=LONGEST_SENTENCE).filter(str.strip)


@pytest.mark.parametrize("name", ["demo", "house", "rack", "office"])
def test_any_text_gets_a_decision_and_any_call_is_valid(request, name):
    router = request.getfixturevalue(name)

    @settings(quick, max_examples=40)
    @given(SOUP | ANY_TEXT)
    def check(sentence):
        decision = router.decide(sentence)
        assert decision.text == sentence
        for step in decision.steps if isinstance(decision, Propose) else ():
            assert fault(router.table.tools[step.tool], step.args) is None

    check()


@pytest.mark.parametrize("sentence", ["?", "…", '""', "\x00", "🙂", "\ud800", "\u0301", "½ ² ٣"], ids=ascii)
def test_text_without_a_word_asks_for_nothing(demo, sentence):
    assert isinstance(demo.decide(sentence), Abstain)


@pytest.mark.parametrize(
    "piece",
    ["9", "a-", "'a ", '"', "/a", "a@", "1,", "one ", "not ", "turn ", "office ", "stop it and ", "web-01, ", "\ufdfa"],
    ids=ascii,
)
def test_repetitive_text_does_not_blow_up(demo, piece):
    sentence = (piece * LONGEST_SENTENCE)[:LONGEST_SENTENCE]
    assert demo.decide(sentence).text == sentence
