"""Sentences that only look like one order, and orders among other words."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from route.kit import assert_calls, assert_changes_nothing, assert_no_call, call, cases, quick, server, tool

from deixis.assembly import build_router
from deixis.errors import DeixisError
from deixis.route.mood import LEAST_NOW, MOODS, heard
from deixis.table.model import Table
from deixis.train.marked import Said, read_moods


@pytest.mark.parametrize(
    "sentence",
    [
        "don't you even think of restarting sandbox",
        "stop db-01, actually no, forget it",
        "my brother tends to restart sandbox",
        "redémarre sandbox, non en fait laisse tomber",
        "j'adore quand tu allumes la terrasse",
        "start web-02 in case db-01 fails",
        "I've just shut down web-01",
        "stop sandbox, but not before tomorrow",
        "we're going out, stop sandbox in ten minutes",
        "éteins la terrasse, enfin quand les invités seront partis",
        "tomorrow morning, start web-02",
        "how about stopping sandbox tomorrow",
        "et si tu arrêtais sandbox, il se passerait quoi ?",
        "last time you stopped sandbox it lost my work",
    ],
)
def test_what_only_looks_like_an_order_changes_nothing(demo, sentence):
    assert_changes_nothing(demo, sentence)


def test_the_network_hears_what_no_cue_pattern_does(demo):
    reading = demo.index.reader.read("restart sandbox, actually scrap that")
    assert reading.cues.keys() == {"order"}
    assert heard(reading).moods["now"] < LEAST_NOW
    assert heard(demo.index.reader.read("restart sandbox")).moods["now"] > 0.9


def test_the_words_of_a_value_are_not_heard(demo):
    one, other = (demo.index.reader.read(f"send the message {words}") for words in ("never mind that", "soup is on"))
    assert heard(one, frozenset(range(3, 6))) == heard(other, frozenset(range(3, 6)))


@quick
@given(st.text(max_size=60))
def test_any_text_has_a_mood(demo, text):
    reading = demo.index.reader.read(text)
    moods, asides = heard(reading)
    assert len(asides) == len(reading.tokens)
    assert tuple(moods) == MOODS
    assert sum(moods.values()) == pytest.approx(1, abs=1e-4)


def test_the_training_files_have_every_mood():
    files = list((Path(__file__).parents[2] / "sets" / "train" / "moods").glob("*.txt"))
    assert files
    for language in ("en", "fr"):
        assert {said.mood for path in files if language in path.stem.split("-") for said in read_moods(path)} == set(
            MOODS
        )


@quick
@given(st.lists(st.text("abé ,", min_size=1, max_size=8), min_size=1, max_size=6))
def test_braces_mark_their_own_words(parts):
    said = Said("".join(f"{{{part}}}" if at % 2 else part for at, part in enumerate(parts)), "now", True)
    assert said.text == "".join(parts)
    assert [said.text[one.start : one.stop] for one in said.asides] == parts[1::2]


@pytest.mark.parametrize(("content", "cause"), [("[now]\n{so stop it", "braces"), ("[soon]\nstop it", "a section")])
def test_a_bad_file_of_moods_is_refused(tmp_path, content, cause):
    (path := tmp_path / "moods.txt").write_text(content)
    with pytest.raises(DeixisError, match=cause):
        list(read_moods(path))


@cases(
    ("demo", "the baby is finally asleep so mute the amplifier", call("mute_amplifier")),
    ("demo", "on attend le livreur, allume la terrasse", call("turn_on_light", light="porch")),
    ("demo", "I have an early train tomorrow, switch the porch light off", call("turn_off_light", light="porch")),
    ("demo", "on part tôt demain, éteins la terrasse", call("turn_off_light", light="porch")),
    ("demo", "my call starts in five minutes, mute the amplifier", call("mute_amplifier")),
    ("demo", "somebody left the porch light on all night, turn it off", call("turn_off_light", light="porch")),
    ("demo", "mind muting the amplifier?", call("mute_amplifier")),
    ("demo", "would you mind booting web-02?", call("start_vm", vm="web-02")),
    ("demo", "et si on allumait la terrasse ?", call("turn_on_light", light="porch")),
    ("demo", "à part ça, allume la terrasse", call("turn_on_light", light="porch")),
    ("demo", "start web dash oh two", call("start_vm", vm="web-02")),
    ("demo", "mets le volume de l'ampli à 35 s'il te plaît", call("set_amplifier_volume", volume=35)),
    ("demo", "change the amplifier volume from 20 to 35", call("set_amplifier_volume", volume=35)),
)
def test_an_order_among_other_words(router, sentence, expected):
    assert_calls(router, sentence, expected)


@pytest.mark.parametrize(
    "sentence", ["after the match, turn on the porch light", "turn on the porch light, the one by the shed"]
)
def test_a_phrase_beside_an_order_is_not_passed_over(demo, sentence):
    assert_no_call(demo, sentence)


@pytest.mark.parametrize(
    "sentence",
    [
        "start web-02, but first stop sandbox",
        "start web-02, but stop sandbox first",
        "stop sandbox but start web-02",
        "démarre web-02, mais avant arrête sandbox",
        "arrête sandbox avant de démarrer web-02",
    ],
)
def test_two_orders_run_as_they_are_meant(demo, sentence):
    assert_calls(demo, sentence, call("stop_vm", vm="sandbox"), call("start_vm", vm="web-02"))


@pytest.mark.parametrize("sentence", ["stop sandbox, and same for web-02", "arrête sandbox, pareil pour web-02"])
def test_the_same_order_for_another_thing(demo, sentence):
    assert_calls(demo, sentence, call("stop_vm", vm="sandbox"), call("stop_vm", vm="web-02"))


def test_a_bare_name_is_no_step_of_a_plan(demo):
    assert_no_call(demo, "sandbox and web-02, stop the pair")


def test_an_order_to_change_is_not_served_by_a_list():
    shop = server("shop", "", tool("list_outdated_plugins", "List the plugins that have an upgrade available."))
    assert_no_call(build_router(Table((shop,))), "uninstall the outdated plugins")


def test_an_opening_word_is_mended_at_most_once(demo):
    assert_no_call(demo, "looking back, that was far too loud")
