"""The matcher, with the real encoder: which words go to which argument, and what it may never do."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from route.kit import call, field, integer, quick, record, server, short, shown, text, tool

from deixis.assembly import build_router
from deixis.models.encoder import load_encoder
from deixis.route.decision import Propose
from deixis.table.model import Table

KILN = Table(
    (
        server(
            "kiln",
            "A pottery studio",
            tool("rename_glaze", "Rename a glaze.", old_name=text("Current name"), new_name=text("New name")),
            tool("lend_tool", "Lend a tool to a member.", tool=text("The tool"), member=text("Who borrows it")),
            tool(
                "list_firings",
                "List past firings.",
                "oven limit order include_failed",
                oven=text("Only those of this oven"),
                limit=integer("How many to return"),
                order=text("Sort order", enum=["newest", "oldest"]),
                include_failed=field("boolean", "Also list those that failed"),
            ),
            tool(
                "get_mould",
                "Get moulds.",
                "mouldids limit",
                mouldids=field("array", items=text()),
                limit=integer("Most results"),
            ),
            tool("empty_shelf", "Empty a shelf.", "force", shelf=text("Shelf name"), force=field("boolean")),
            tool("book_wheel", "Book a potter's wheel.", "params", params=record(member=text("Who it is for"))),
            tool("list_wheels", "List the potter's wheels.", params=record("format", format=text("Output format"))),
            tool("ring_bell", "Ring the studio's bell.", params=record() | {"title": "RingInput"}),
            tool("clay_usage", "Show how much clay was used.", "since", since=text()),
        ),
        server(
            "store",
            "A document database",
            tool("count_documents", "Count documents.", database=text(), collection=text()),
            tool("insert_document", "Insert a document.", collection=text(), document=field("object")),
        ),
        server("forge", "Code", tool("get_issue", "Show an issue.", owner=text(), repo=text(), number=integer())),
    )
)


@pytest.fixture(scope="module")
def kiln():
    return build_router(KILN)


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("rename the glaze winter moss to forest", call("rename_glaze", old_name="winter moss", new_name="forest")),
        ("lend the trimming knife to Odile", call("lend_tool", tool="trimming knife", member="Odile")),
        ("list the 3 oldest firings of oven bertha", call("list_firings", limit=3, order="oldest", oven="bertha")),
        ("list the firings, failed ones included", call("list_firings", include_failed=True)),
        ("list the firings", call("list_firings")),
        ("show mould 12", call("get_mould", mouldids=["12"])),
        ("show 12 moulds", call("get_mould", limit=12)),
        ("book a wheel for Odile", call("book_wheel", params={"member": "Odile"})),
        ("list the wheels", call("list_wheels", params={})),
        ("ring the bell", call("ring_bell", params={})),
        ("show the clay usage since 4 March 2026", call("clay_usage", since="2026-03-04")),
        ("count the documents in studio.glazes", call("count_documents", database="studio", collection="glazes")),
        (
            "compte les documents de la collection pots dans la base atelier",
            call("count_documents", database="atelier", collection="pots"),
        ),
        (
            'insert {"cone": 6, "tint": {"name": "céladon"}} into the glazes collection',
            call("insert_document", collection="glazes", document={"cone": 6, "tint": {"name": "céladon"}}),
        ),
        ("show issue clay/site#41", call("get_issue", owner="clay", repo="site", number=41)),
    ],
)
def test_each_value_finds_its_argument_on_tools_never_seen(kiln, sentence, expected):
    decision = kiln.decide(sentence)
    assert short(decision.ranking[0]) == expected, shown(decision)


def test_a_proper_name_is_never_left_out_of_a_call(kiln):
    for sentence in ("list the Bertha firings", "Please, list firings for Vesuvio", "list firings, says Odile"):
        decision = kiln.decide(sentence)
        assert not isinstance(decision, Propose) or "oven" in decision.steps[0].args, shown(decision)


def test_capitals_throughout_change_nothing(kiln):
    loud, quiet = (kiln.decide(sentence).ranking[0] for sentence in ("LIST THE FIRINGS", "list the firings"))
    assert (loud.call, loud.probability) == (quiet.call, quiet.probability)


def test_half_a_name_is_not_sent(kiln):
    decision = kiln.decide("rename the glaze moss green to forest")
    assert not isinstance(decision, Propose) or decision.steps[0].args["old_name"] == "moss green", shown(decision)


def test_an_option_that_is_ruled_out_is_not_chosen(kiln):
    decision = kiln.decide("list the firings in order oldest, not newest")
    assert decision.ranking[0].args.get("order") == "oldest", shown(decision)


def test_a_broken_json_object_is_not_sent(kiln):
    decision = kiln.decide('insert {"cone": six} into the glazes collection')
    assert not isinstance(decision, Propose), shown(decision)


@pytest.mark.parametrize(
    ("sentence", "forced"),
    [
        ("empty shelf B4 no matter what", False),
        ("vide l'étagère B4 coûte que coûte", False),
        ("force empty shelf B4", True),
    ],
)
def test_only_its_own_word_sets_force(kiln, sentence, forced):
    candidate = next(one for one in kiln.decide(sentence).ranking if one.tool == "kiln.empty_shelf")
    assert candidate.args.get("force", False) is forced


def test_a_value_past_the_encoders_reach_is_still_the_users_words(kiln):
    sentence = "lend " + "very " * 150 + 'sharp "wire cutter" to Odile'
    for candidate in kiln.decide(sentence).ranking:
        assert all(value in sentence for value in candidate.args.values() if isinstance(value, str))


@quick
@given(st.text(min_size=1, max_size=60).filter(str.strip))
def test_any_text_gets_a_decision_whose_free_values_it_holds(kiln, sentence):
    for candidate in kiln.decide(f"lend {sentence}").ranking:
        if candidate.tool == "kiln.lend_tool":
            assert all(value in f"lend {sentence}" for value in candidate.args.values())


@quick
@given(st.text(max_size=60))
def test_the_encoders_pieces_are_ordered_slices_of_the_text(sentence):
    states, places = load_encoder().states(sentence)
    assert len(states) == len(places)
    bounds = [bound for place in places[1:-1] for bound in (place.start, place.stop)]
    assert bounds == sorted(bounds)
    assert all(0 <= bound <= len(sentence) for bound in bounds)


def test_tokens_keep_their_place_in_what_the_encoder_reads(kiln):
    reading = kiln.index.reader.read("could you move /srv/a.txt to shelf « B 4 » ?")
    said = [reading.plain[place.start : place.stop] for place in reading.plain_places[2:-1]]
    assert said == ["move", "/path", "to", "shelf", "« B 4 »"]
