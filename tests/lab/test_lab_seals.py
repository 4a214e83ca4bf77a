"""Sealed sets, and leaks."""

import re
import shutil

import pytest
from model_servers import free_port

from deixis.packs.load import capabilities

FRESH = ("give the quince a soaking,start_watering,bed=roses", "is my marrow thirsty,get_moisture,bed=herbs")


@pytest.fixture
def sealed(desk):
    desk.run("seal", desk.cases(*FRESH))
    return "cases.csv"


def standing(desk, *words):
    (found,) = desk.json("bench", *words)["sets"]
    return found["standing"], found["note"]


def test_it_is_measured_once_and_no_sentence_gets_out(desk, sealed, home):
    said = desk.run("bench", sealed) + desk.run("leaks", sealed) + desk.run("report") + desk.run("failures", code=2)
    kept = "".join(file.read_text() for file in (home / "state" / "lab").rglob("*.*"))
    assert "sealed, measured once" in said and not re.search("quince|marrow", said + kept)
    assert standing(desk, sealed) == ("development", "once sealed, but it was measured a second time")
    assert "for good" in desk.run("seal", sealed, code=2)
    desk.run("report", "--out", "page.html")
    assert "a development set since: it was measured a second time" in (desk.folder / "page.html").read_text()


def test_an_edit_opens_it_even_once_undone(desk, sealed):
    desk.cases(FRESH[0])
    (desk.folder / "cases.csv.seal").unlink()
    assert standing(desk, sealed) == ("development", "once sealed, but it was edited")
    desk.cases(*FRESH)
    assert standing(desk, sealed)[0] == "development"


def test_other_line_endings_are_no_edit(desk, sealed):
    file = desk.folder / sealed
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert standing(desk, sealed) == ("sealed", "")


def test_a_look_at_its_failures_opens_it(desk, sealed):
    assert "quince" in desk.run("bench", sealed, "--failures") and "its failures were looked at" in desk.out
    assert standing(desk, sealed)[0] == "development"


def test_neither_a_copy_nor_another_lab_folder_makes_it_new(desk, sealed):
    assert standing(desk, sealed)[0] == "sealed"
    assert standing(desk, sealed, "--lab", "other")[0] == "development"
    assert standing(desk, shutil.copy(sealed, "copy.csv"))[0] == "development"


def test_what_does_not_measure_it_does_not_spend_it(desk, sealed):
    desk.run("bench", sealed, "--variant", f"model=gone@http://127.0.0.1:{free_port()}", code=1)
    assert "is sealed" in desk.run("campaign", sealed, "--try", "bold", code=2)
    assert "apart" in desk.run("bench", sealed, desk.cases("hello,none,", name="dev.csv"), code=2)
    assert standing(desk, sealed)[0] == "sealed"


def test_a_set_that_was_measured_cannot_be_sealed(desk):
    desk.run("bench", desk.cases(*FRESH))
    assert "already measured" in desk.run("seal", "cases.csv", code=2)


def test_leaked_sentences_are_refused(desk, home):
    (home / "config" / "config.toml").write_text('[[rules]]\ntool = "yard.get_moisture"\nsay = "poke [the] {bed}"')
    lines = (line for capability in capabilities() for line in capability.say.get("en", ()))
    paraphrase = next(line for line in lines if re.fullmatch(r"([a-z]+ ){6,}\{name\}", line))
    leaked = {
        "poke the roses": "a rule takes it",
        "Water the HERBS!": "it copies an example",
        "start the sprinklers on the herbs": "it nearly copies an example",
        "uproot the roses": "it copies an example but for a name or a number",
        paraphrase.format(name="ostrich"): "it copies a paraphrase of the packs",
        "my aunt's walrus would like a shower": "it copies a sentence of another set",
    }
    desk.cases(*(f"{text},none," for text in leaked), *FRESH)
    against = ("--against", desk.cases("my aunt's walrus would like a shower,none,", name="dev.csv"))
    assert [leak["cause"] for leak in desk.json("leaks", "cases.csv", *against, code=1)["leaks"]] == [*leaked.values()]
    said = desk.out + desk.run("seal", "cases.csv", *against, code=2)
    assert "6 of 8 sentences leak" in said and not re.search("poke|herbs|ostrich|walrus", said)
    desk.run("seal", "cases.csv", *against, "--without-leaks")
    found = desk.json("bench", "cases.csv")
    assert (found["wrong"]["of"], found["sets"][0]["note"]) == (2, "6 leaked and left out")


def test_a_leak_that_came_after_sealing(desk, sealed):
    taught = ("--variant", desk.write("a.toml", '[tools."yard.get_moisture"]\nexamples = "is my marrow thirsty"'))
    assert "1 of 2 sentences leak" in desk.run("bench", sealed, *taught, code=2)
    assert "marrow" in desk.run("leaks", sealed, *taught, "--show", code=1)
    assert standing(desk, sealed) == ("development", "once sealed, but its sentences were looked at")
