"""The glossary, which ties what users say to the words of tools that the thesaurus lacks."""

import re

import pytest
from route.kit import server, tool

from deixis.assembly import build_router
from deixis.packs.load import ROOT
from deixis.packs.replies import LANGUAGES
from deixis.route.lexicon import stem
from deixis.table.model import Table


@pytest.fixture(scope="module")
def diary():
    names = ("sleep", "density", "campaign", "depth")
    return build_router(Table((server("log", "", *(tool(f"get_{name}", f"Get the {name}.") for name in names)),)))


@pytest.mark.parametrize("code", LANGUAGES)
def test_each_line_is_a_word_then_words(code):
    lines = (ROOT / code / "glossary.txt").read_text("utf-8").splitlines()[1:]
    assert len(lines) > 3000
    assert [line for line in lines if not re.fullmatch(r"[a-z]+:( [^\W\d_]+)+", line)] == []


@pytest.mark.parametrize(
    ("said", "meant"), [("mon sommeil", "sleep"), ("les DENSITÉS", "density"), ("my naps", "sleep")]
)
def test_a_word_stands_loosely_for_a_tools(diary, said, meant):
    token = diary.index.reader.read(said).tokens[-1]
    assert stem(meant) in token.loose - token.terms


def test_the_words_signal_counts_it_without_the_encoder(diary):
    router = build_router(diary.table, variants=["no-encoder"])
    assert router.decide("donne-moi la profondeur").ranking[0].tool == "log.get_depth"
