"""Reading sets, judging calls and classifying failures. No router is needed."""

import csv
import io
import json
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from deixis.errors import DeixisError
from deixis.lab.cases import Case, load_set
from deixis.lab.failures import classify
from deixis.lab.judge import agrees, marks
from deixis.lab.statistics import cases_needed, fewest_wins, holm, paired, share
from deixis.route.decision import Candidate, Verdict
from deixis.table.model import Call, Item, Kind, Server, Table, Tool

TEXT, WHOLE, FLAG = {"type": "string"}, {"type": "integer"}, {"type": "boolean"}
SCHEMA = {"properties": {"vm": TEXT, "wait": WHOLE | {"default": 30}, "force": FLAG, "site": TEXT}, "required": ["vm"]}
VMS = (Item("104", ("104",)), Item("café one", ("café one",), {"site": "attic"}))
TABLE = Table(
    (Server("pve", "", tuple(Tool("pve", name, "", SCHEMA) for name in ("stop", "halt", "start"))),),
    (Kind("vm", ("pve.*.vm",), VMS), Kind("site", ("pve.*.site",), (Item("attic", ("attic",)),))),
)
quickly = settings(derandomize=True, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck))


def loaded(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_set(folder / name, TABLE)


def stop(**args):
    return Call("pve.stop", args)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "text,tool,args\narrête 104,stop,vm=104 wait=5 force=true\nhi,none,\n"),
        ("a.CSV", "\ufeffSentence;Tool;Args\r\n\r\narrête 104;PVE.Stop;VM=104, wait=5, force=TRUE\r\nhi;;\r\n;;\r\n"),
        (
            "a.csv",
            "My cases\n# mine\ntext\ttool\targs\narrête 104\tstop\tvm=104 wait=5 force=true\nhi\n".encode("utf-16"),
        ),
        ("a.yml", "- text: arrête 104\n  tool: stop\n  args: {vm: 104, wait: 5, force: yes}\n- {text: hi, tool: null}"),
        (
            "a.yaml",
            "cases:\n- {text: arrête 104, tool: stop, args: vm=104 wait=5 force=true}\n- {text: hi, accept: []}",
        ),
        (
            "a.jsonl",
            '{"text": "arrête 104", "accept": [{"tool": "pve.stop", "args": {"vm": "104", "wait": 5, "force": true}}]}'
            '\n{"text": "hi", "accept": []}',
        ),
    ],
)
def test_every_format_gives_the_same_cases_typed_by_the_schema(tmp_path, name, content):
    found = [(case.text, case.accept) for case in loaded(tmp_path, name, content).cases]
    assert found == [("arrête 104", (stop(vm="104", wait=5, force=True),)), ("hi", ())]


def test_a_case_may_bring_its_own_table(tmp_path):
    row = {"text": "ring", "tool": "door.ring", "tools": {"servers": {"door": {"tools": [{"name": "ring"}]}}}}
    one, two = loaded(tmp_path, "a.jsonl", f"{json.dumps(row)}\n{json.dumps(row)}").cases
    assert list(one.table.tools) == ["door.ring"] and one.table is two.table and one.table.inventory == TABLE.inventory


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "text,tool\nsecret words,pve.stpo", "line 2: the table has no tool pve.stpo; did you mean pve.stop"),
        ("a.csv", "text,tool,args\nsecret words,stop,name=1", "pve.stop has no argument name"),
        ("a.csv", "text,tool\nwell, secret words,stop", "too many cells"),
        ("a.csv", "text,tool,args\nwell, secret words,", "the table has no tool"),
        ("a.csv", "secret words,stop", "names the columns"),
        ("a.csv", "id,text,tool\n1,secret,stop\n1,words,stop", "the id 1 is used twice"),
        ("a.yaml", "- text: secret words", 'needs a "tool"'),
        ("a.yaml", "- text: secret: words\n", "line 1: not YAML"),
        ("a.yaml", "- &a {text: secret, tool: stop}\n- *a", "aliases"),
        ("a.yaml", "- {text: well, secret words, tool: stop}", "unknown key;"),
        ("a.yaml", "- {text: secret, tool: stop, args: {wait: {between: [1]}}}", "two numbers"),
        ("a.jsonl", '{"text": "secret words"', "not JSON"),
        ("a.jsonl", "\n", "holds no case"),
        ("a.txt", "secret", "a set is a"),
    ],
)
def test_a_bad_set_is_refused_without_quoting_a_sentence(tmp_path, name, content, message):
    with pytest.raises(DeixisError) as raised:
        loaded(tmp_path, name, content)
    assert message in str(raised.value) and "secret" not in str(raised.value)


@quickly
@given(st.sampled_from(["a.csv", "a.yaml", "a.jsonl"]), st.lists(st.sampled_from([
    "text,tool,args\n", "- text: a\n", "  tool: stop\n", "  args: ", '{"text": "a", "tool": "stop", "args": ',
    "  plan: ", "a,stop,", "vm=", "{", "}", "[", "]", '"', ",", ": ", "\n", "null", "1", "between", "any_of", "? ",
])))  # fmt: skip
def test_no_file_crashes_the_reader(tmp_path, name, pieces):
    with suppress(DeixisError):
        assert loaded(tmp_path, name, "".join(pieces)).cases


@quickly
@given(st.text("aé ,;\"'=", min_size=1).map(str.strip).filter(bool), st.sampled_from(",;\t"))
def test_a_sentence_survives_a_spreadsheet(tmp_path, text, separator):
    csv.writer(written := io.StringIO(), delimiter=separator).writerows([("text", "tool"), (text, "stop")])
    assert loaded(tmp_path, "a.csv", written.getvalue()).cases[0].text == text


@pytest.mark.parametrize(
    ("label", "right", "wrong"),
    [
        ("Café  One", "cafe one", "cafe"),
        (1, 1.0, True),
        (104, 104, "104"),
        ({"between": [1, 3]}, 3, "2"),
        ({"any_of": ["a", {"between": [0, 1]}]}, 0.5, "b"),
        ({"present": True}, 0, None),
        (["a", "b"], ["B", "a"], ["a", "a"]),
    ],
)
def test_labels(label, right, wrong):
    assert agrees(right, label) and not agrees(wrong, label)


def case(*accept, **more):
    return Case("1", "", TABLE, accept, accept, **more)


STOP, HALT, START = (Call(f"pve.{name}", {"vm": "café one"}) for name in ("stop", "halt", "start"))


@pytest.mark.parametrize(
    ("asked", "outcome", "calls", "true"),
    [
        (case(STOP, HALT), "call", [STOP], "tool first strict done"),
        (case(STOP, HALT), "call", [HALT], "tool first done"),
        (case(stop(vm="104", wait=30)), "call", [stop(vm="104")], "tool first strict done"),
        (case(STOP), "call", [stop(vm="café one", site="attic")], "tool first strict done"),
        (case(stop(vm="104")), "call", [stop(vm="104", site="attic")], "tool first strict wrong"),
        (case(STOP), "call", [stop(vm="café one", force=True)], "tool first strict wrong"),
        (case(STOP), "call", [STOP, START], "tool first strict wrong"),
        (case(STOP), "ask", [STOP, START], "tool first strict asked"),
        (case(stop(), incomplete=True), "ask", [stop()], "tool first strict done"),
        (case(stop(), incomplete=True), "call", [STOP], "tool first strict wrong"),
        (case(), "ask", [STOP], "held"),
        (case(), "none", [], "held quiet"),
        (case(plan=((STOP,), (START,))), "call", [STOP, START], "plan"),
        (case(plan=((STOP,), (START,))), "call", [START, STOP], "wrong"),
    ],
)
def test_marks(asked, outcome, calls, true):
    assert [name for name, value in marks(asked, outcome, calls).items() if value] == true.split()


@pytest.mark.parametrize(
    ("asked", "outcome", "ranking", "stage", "cause"),
    [
        (case(STOP), "call", [STOP], "ranker", ""),
        (case(STOP), "call", [START], "rule", "wrong_rule"),
        (case(STOP), "call", [START, HALT], "ranker", "not_shortlisted"),
        (case(STOP), "none", [], "ranker", "not_shortlisted"),
        (case(STOP), "ask", [START, STOP], "ranker", "outranked"),
        (case(STOP), "ask", [STOP, START], "ranker", "needless"),
        (case(STOP), "none", [START, STOP], "guard", "needless"),
        (case(STOP), "ask", [stop()], "ranker", "argument"),
        (case(STOP), "call", [stop(vm="104")], "ranker", "argument"),
        (case(STOP), "call", [stop(vm="ghost")], "model", "invented"),
        (case(stop(), incomplete=True), "call", [STOP], "model", "invented"),
        (case(), "call", [STOP], "ranker", "acted"),
    ],
)
def test_every_failure_has_its_cause(asked, outcome, ranking, stage, cause):
    shortlist = tuple(Candidate(call.tool, call.args) for call in ranking)
    decision = Verdict(text="", language="en", ranking=shortlist, stage=stage)
    assert classify(asked, outcome, ranking[: outcome != "none"], decision) == cause


def test_statistics_against_known_values():
    assert share([True] * 8 + [False] * 2) == {"hits": 8, "of": 10, "percent": 80.0, "interval": [49, 94]}
    assert share([False] * 20)["interval"] == [0, 16]
    assert (paired(0, 0), paired(5, 0), paired(2, 8)) == (1, 0.0625, 0.109375)
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])
    assert (fewest_wins(1), fewest_wins(22), cases_needed(2, 0, 50, 1), cases_needed(3, 3, 50, 1)) == (6, 10, 150, None)
