"""The true status of a result, and how it is shown."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deixis.act.verdict import judged
from deixis.assistant.display import shown
from deixis.assistant.wording import did_you_mean, signature
from deixis.packs.replies import replies
from deixis.route.decision import AskWhich, Candidate, Reason
from deixis.table.mcp_result import read_result, result_of_text
from deixis.table.model import Call, Risk


@pytest.mark.parametrize(
    ("body", "of_a_write", "of_a_read"),
    [
        ('{"success": false}', "failed", "failed"),
        ('{"ok": false, "reason": "locked"}', "failed", "failed"),
        ('{"error": "disk full"}', "failed", "failed"),
        ("Error: disk full", "failed", "failed"),
        ("Échec : disque plein", "failed", "failed"),
        ("Could not reach the lamp", "failed", "done"),
        ('{"job": "nightly", "status": "failed"}', "failed", "done"),
        ("error: line one of a log\nline two", "failed", "done"),
        ('{"status": "queued"}', "started", "done"),
        ('{"success": true, "error": null}', "done", "done"),
        ('{"errors": []}', "done", "done"),
        ("errors.log removed", "done", "done"),
    ],
)
def test_a_failure_in_the_body_is_a_failure(body, of_a_write, of_a_read):
    assert judged(result_of_text(body), Risk.REVERSIBLE).status == of_a_write
    assert judged(result_of_text(body), Risk.READ).status == of_a_read


def test_a_document_that_holds_json_stays_a_document():
    text = '{"success": false}'
    result = read_result({"content": [{"type": "text", "text": text}], "structuredContent": {"content": text}})
    assert (judged(result, Risk.READ).status, result.text, result.data) == ("done", text, None)


def test_an_object_is_a_sentence_in_the_language():
    data = {"name": "hall", "state": "on", "muted": False, "level": 0.5, "modified": "2026-03-01T08:30:00+01:00"}
    assert shown(data, "en") == ("Name: hall, state: on, muted: no, level: 0.5, modified: 2026-03-01 08:30.", ())
    assert (
        shown(data, "fr")[0] == "Nom : hall, état : allumé, muet : non, niveau : 0,5, modification : 01/03/2026 08:30."
    )


def test_a_list_is_a_table():
    text, (grid,) = shown({"disks": [{"name": "sda", "freeBytes": 5}, {"name": "sdb\x1b[2J"}]}, "en")
    assert text == "Disks: 2 results."
    assert str(grid) == "Name  Free bytes\nsda   5\nsdb"


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats() | st.text("ab \n\x1b"),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["a", "error", "state"]), inner),
    )
)
def test_any_json_is_shown_without_json_or_escapes(data):
    text, grids = shown(data, "fr")
    assert not set('{}[]"\x1b') & set("".join([text, *map(str, grids)]))


def test_nothing_hides_in_a_call_to_confirm():
    call = Call("a.b", {"path": "x\r\u202ey", "password": "hunter2"})
    assert signature(call) == r'a.b(path="x\r\u202ey", password="***")'
    assert json.loads(signature(Call("a.b", {"p": 'é"'}))[6:-1]) == 'é"'


def test_both_languages_have_every_reply():
    for area in ("talk", "fields", "demo"):
        assert replies("en", area).keys() == replies("fr", area).keys()
    assert set(Reason) <= replies("en", "talk").keys()


@pytest.mark.parametrize(
    ("language", "words", "expected"),
    [
        ("en", (), "Do you mean: X?"),
        ("en", ("nginx",), "I would leave out “nginx”. Do you mean: X?"),
        ("fr", ("un", "deux", "trois", "quatre"), "Je laisserais de côté « un, deux, trois… ». Veux-tu dire : X ?"),
    ],
)
def test_did_you_mean_names_the_words_left_out(language, words, expected):
    asked = AskWhich(text="", language=language, candidates=(Candidate("a.b", unexplained=words),))
    assert did_you_mean(asked, "X") == expected
