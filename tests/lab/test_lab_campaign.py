"""Variants, campaigns and hypotheses."""

import json
from collections import Counter

import pytest
from model_servers import Scripted

from deixis.lab.measure import Rig
from deixis.models.encoder import Encoder

NAMES = [f"{first}{last}" for first in ("zor", "kel") for last in ("blat", "mudo", "vinx", "quap")]


@pytest.fixture
def pair(desk):
    """Sentences that need both a verb and a name."""
    desk.write("verb.toml", '[[rules]]\ntool = "yard.get_moisture"\nsay = "frobnicate {bed}"')
    items = f'[{{ value = "roses", names = {json.dumps(NAMES)} }}]'
    desk.write("names.toml", f'[inventory.bed]\nparams = "yard.*.bed"\nitems = {items}')
    return desk.cases(*(f"frobnicate {name},get_moisture,bed=roses" for name in NAMES))


def arms(run):
    return {arm["name"]: arm for arm in run["arms"]}


def test_a_variant_that_helps_only_in_a_pair(desk, pair):
    desk.run("expect", "both", pair, "--gain", "9", "--try", "verb.toml", code=2)
    desk.run("expect", "both", pair, "--gain", "7", "--try", "names.toml", "verb.toml")
    desk.run("expect", "alone", pair, "--gain", "3", "--try", "verb.toml")
    found = arms(desk.json("campaign", pair, "--try", "verb.toml", "names.toml", "cautious"))
    assert len(found) == 8 and found["verb"]["verdict"] == found["names"]["verdict"] == "no change"
    both = found["verb + names"]
    assert (both["won"], both["verdict"], both["only_together"]) == (list("12345678"), "better", True)
    results = desk.run("experiments")
    assert "measured +8: as expected" in results and "measured +0: short of it" in results
    assert "cannot be changed" in desk.run("expect", "alone", pair, "--gain", "0", "--try", "verb.toml", code=2)
    assert "a hypothesis comes first" in desk.run("expect", "late", pair, "--gain", "0", "--try", "verb.toml", code=2)


def test_a_set_too_small_to_tell(desk, pair):
    few = desk.cases("frobnicate zorblat,get_moisture,bed=roses", "frobnicate kelmudo,get_moisture,bed=roses")
    said = desk.run("campaign", few, "--variant", "names.toml", "--try", "verb.toml")
    assert "too few cases to tell; about 6 would" in said and "too small to show a gain" in said


def test_a_change_to_the_config_is_an_experiment_too(desk, pair, home):
    assert "bench these sets before" in desk.run("expect", "rule", pair, "--gain", "8", code=2)
    desk.run("bench", pair, "--variant", "names.toml")
    desk.run("expect", "rule", pair, "--gain", "8")
    (home / "config" / "config.toml").write_text((desk.folder / "verb.toml").read_text())
    said = desk.run("bench", pair, "--variant", "names.toml", "--experiment", "rule")
    assert "expected +8, measured +8" in said and "won 8" in said and "rule 100%" in said


def test_a_variant_is_switched_by_config_variable_or_flag(desk, pair, home, monkeypatch):
    (home / "config" / "config.toml").write_text('[routing]\nvariants = ["no-words"]')
    assert desk.json("bench", pair)["setup"]["assembly"] == ["no-words"]
    monkeypatch.setenv("DEIXIS_VARIANTS", "bold")
    assert desk.json("bench", pair)["setup"]["assembly"] == ["bold"]
    setup = desk.json("bench", pair, "--variant", "no-encoder,caution=0.3")["setup"]
    assert (setup["assembly"], setup["caution"]) == (["no-encoder"], 0.3)


@pytest.mark.parametrize(
    ("variant", "message"),
    [("timid", "unknown variant"), ("caution=7", "caution"), ("typo.toml", "no tool yard.wter"), ("far.toml", "only")],
)
def test_a_bad_variant(desk, pair, variant, message):
    desk.write("typo.toml", '[tools."yard.wter"]\nexamples = "splash"')
    desk.write("far.toml", '[servers.far]\ncommand = "far"')
    assert message in desk.run("campaign", pair, "--try", variant, code=2)


def test_an_interrupted_campaign_resumes(desk, pair, monkeypatch):
    ask, asked = Rig.ask, []

    def counted(rig, cases, case):
        asked.append(case)
        if len(asked) == 2 * len(NAMES) + 1:
            raise KeyboardInterrupt
        return ask(rig, cases, case)

    monkeypatch.setattr(Rig, "ask", counted)
    command = ("campaign", pair, "--try", "verb.toml", "names.toml")
    assert "the same command resumes" in desk.run(*command, code=130)
    assert arms(desk.json(*command))["verb + names"]["gain"] == len(NAMES)
    assert desk.err.count("already measured") == 2 and len(asked) == 4 * len(NAMES) + 1
    desk.write("verb.toml", '[[rules]]\ntool = "yard.get_moisture"\nsay = "sow"')
    assert arms(desk.json(*command))["verb + names"]["gain"] == 0


def test_each_sentence_is_encoded_once(desk, pair, monkeypatch):
    encode, seen = Encoder.encode, Counter()
    monkeypatch.setattr(Encoder, "encode", lambda own, texts: seen.update(texts) or encode(own, texts))
    desk.run("campaign", pair, "--variant", "always-encode", "--try", "no-words", "bold")
    assert [count for text, count in seen.items() if "frobnicate" in text] == [1] * len(NAMES)


def test_no_model_run_for_a_variant_without_mechanical_effect(desk, model):
    desk.write("idle.toml", '[[rules]]\ntool = "yard.get_moisture"\nsay = "sow"')
    found = arms(desk.json("campaign", "cases.csv", "--try", "idle.toml", "model-instructions", "--seed", "7"))
    assert [arm["model_skipped"] for arm in found.values()] == [False, True, False, True]
    assert [arm["done"]["hits"] for arm in found.values()] == [2] * 4
    assert [request["seed"] for request in model.requests] == [7, 7]


def test_models_are_compared_and_never_combined(desk, model):
    other = Scripted("NONE")
    try:
        tried = f"model=other@{other.url}/v1"
        found = arms(desk.json("campaign", "cases.csv", "--try", tried, "model=none"))
    finally:
        other.stop()
    assert {name: (arm["models"], arm["lost"]) for name, arm in found.items()} == {
        "baseline": (["scripted"], []),
        "model=other": (["other"], ["1"]),
        "model=none": ([], ["1"]),
    }
