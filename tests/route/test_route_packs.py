"""The packs are well formed, and what was computed from them is up to date."""

import re
from zoneinfo import available_timezones

import numpy as np
import pytest

from deixis.models.atlas import file_name, load_bag
from deixis.models.encoder import load_encoder
from deixis.packs import load
from deixis.packs.replies import LANGUAGES
from deixis.route.lexicon import shipped_lexicon

languages = pytest.mark.parametrize("code", LANGUAGES)


def files(code, folder=""):
    return sorted(path.relative_to(load.ROOT / code) for path in (load.ROOT / code / folder).rglob("*.toml"))


def actions(code):
    return load.read(f"{code}/actions.toml")["verbs"].keys()


@languages
def test_every_language_has_the_same_files_actions_and_grammar(code):
    assert files(code) == files("en") != []
    assert actions(code) == actions("en")
    grammar, english = (load.read(f"{one}/grammar.toml") for one in (code, "en"))
    for section in ("words", "numbers", "units", "clock", "cues"):
        assert grammar[section].keys() == english[section].keys(), section


@languages
def test_every_thing_has_words_in_every_language(code):
    for section in ("words", "rooms"):
        assert load.things(code)[section].keys() == load.things("en")[section].keys()
        assert all(load.things(code)[section].values())


@languages
def test_every_capability_has_sentences_with_known_placeholders(code):
    for capability in load.capabilities():
        assert capability.say.get(code), capability.key
        for line in capability.say[code]:
            assert not re.search(r"[{}]", re.sub(r"\{(name|n|room|path|url)\}", "", line)), line


@languages
def test_paraphrase_files_hold_only_tools_and_sentences(code):
    for file in files(code, "say"):
        for key, body in load.read(f"{code}/{file}").items():
            assert re.fullmatch(r"\w+\.\w+(\.\w+)?", key) and body.keys() <= {"tools", "say"}, (file, key)


def test_a_capability_is_a_known_action_on_a_known_thing():
    things = load.things("en")["words"].keys() | load.things("en")["rooms"].keys()
    real = [capability for capability in load.capabilities() if capability.action != "nothing"]
    known = {*actions("en"), "other"}
    assert real
    assert [one.key for one in real if one.action not in known or one.thing not in things] == []
    assert [one.key for one in real if not any(one.tools.values())] == []


def test_the_concepts_speak_of_actions_things_and_units_that_have_words():
    concepts, things = load.read("concepts.toml"), load.things("en")["words"].keys() | load.things("en")["rooms"].keys()

    def members(section):
        groups = [group if isinstance(group, str) else " ".join(group) for group in concepts[section].values()]
        return set(" ".join(groups).split())

    assert members("actions") - actions("en") == set()
    assert members("things").union(concepts["colors"], concepts["whites"], concepts["keys"]) - things == set()
    assert load.read("en/grammar.toml")["units"].keys() == concepts["units"].keys()


@languages
def test_no_verb_means_both_an_action_and_its_opposite(code):
    lexicon = shipped_lexicon()
    torn = [
        phrase
        for phrase, sense in lexicon.languages[code].senses.items()
        if any(sense.verbs & lexicon.opposites.get(action, frozenset()) for action in sense.verbs)
    ]
    assert torn == []


@languages
def test_every_place_has_a_real_time_zone(code):
    assert load.read(f"{code}/places.toml")["zones"].keys() - available_timezones() == set()


@pytest.mark.parametrize("load_embedder", [load_bag, load_encoder])
def test_the_shipped_atlas_was_computed_from_these_packs(load_embedder):
    """Otherwise every new user waits minutes while the packs are encoded."""
    embedder = load_embedder()
    with np.load(load.FITTED / file_name(embedder)) as atlas:
        keys = atlas["keys"].tobytes().decode().split("\n")
        assert keys == [capability.key for capability in load.capabilities()]
        for part in ("said", "declared"):
            assert atlas[part].shape == (len(keys), embedder.encode(["lamp"]).shape[1])
            assert np.allclose(np.linalg.norm(atlas[part].astype(np.float32), axis=1), 1, atol=0.01)


def test_no_atlas_of_older_packs_is_shipped():
    assert {path.stem.rpartition("-")[2] for path in load.FITTED.glob("atlas-*")} == {load.paraphrases_digest()}
