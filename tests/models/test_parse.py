"""Signatures, prompts, and replies that are parsed and never evaluated."""

import ast
import json
import math
import sys
from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deixis.errors import DeixisError
from deixis.models.chat import Completion, Miss, Outcome, Token
from deixis.models.offer import offers
from deixis.models.parse import parse_json, parse_python
from deixis.models.prompts import VARIANTS, build_form, python_call
from deixis.route.decision import Candidate
from deixis.table.model import Server, Table, Tool

SEND = {
    "properties": {
        "from": {"type": "string", "pattern": "^(?!-)[a-z]+$", "maxLength": 5000},
        "speed": {"$ref": "#/$defs/speed"},
        "max-tries": {"type": ["integer", "null"], "maximum": 9},
        "account": {"type": "string"},
        "verbose": {"type": "boolean"},
    },
    "required": ["from", "speed", "account"],
    "$defs": {"speed": {"enum": ["éco", "fast"]}},
}
TOOLS = (
    Tool("post", "send-parcel", "Send a parcel.\n\nArgs:\n  from: who", SEND, fixed={"account": "s3cret"}),
    Tool("post", "send_parcel", "", {"type": "object"}),
    Tool("post", "stop", "Stop the van. It cannot be undone."),
)
CANDIDATES = [Candidate(TOOLS[0].id, {"max-tries": 2, "account": "s3cret"}), *(Candidate(t.id) for t in TOOLS[1:])]
OFFERS = offers(Table((Server("post", tools=TOOLS),)), CANDIDATES)
QUICK = settings(derandomize=True, max_examples=300, deadline=None, database=None)


def test_signatures_are_short_valid_python_without_fixed_arguments():
    assert [offer.signature for offer in OFFERS] == [
        'def post_send_parcel(from_: str, speed: Literal["éco", "fast"], max_tries: int):  # Send a parcel',
        "def post_send_parcel_():",
        "def post_stop():  # Stop the van",
    ]
    ast.parse("".join(f"{offer.signature}\n    ...\n" for offer in OFFERS))


@pytest.mark.parametrize(
    ("reply", "args"),
    [
        ('post_send_parcel(from_="léa", max_tries=-3)', {"from": "léa", "max-tries": -3}),
        ("post_send_parcel('a', 'fast')", {"from": "a", "speed": "fast"}),
        ("```python\npost_send_parcel(from_=['a', (true,)])\n```", {"from": ["a", [True]]}),
        (" `post_send_parcel(speed=None)`\n", {}),
    ],
)
def test_a_call_with_literals_is_read(reply, args):
    assert parse_python(reply, OFFERS) == (OFFERS[0], args)


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "post_stop",
        "post_stops()",
        "Post_Stop()",
        "post.stop()",
        "stop()",
        "ｐost_stop()",
        "Sure! post_stop()",
        "post_stop() is the call",
        "post_stop(); post_stop()",
        "post_stop()\npost_stop()",
        "post_stop()()",
        "post_stop().x()",
        "post_stop(1)",
        "post_stop(force=True)",
        "post_send_parcel(account='mine')",
        "post_send_parcel('a', from_='b')",
        "post_send_parcel(**{'from_': 'a'})",
        "post_send_parcel(*['a'])",
        "post_send_parcel(from_=lea)",
        "post_send_parcel(from_=f'{1}')",
        "post_send_parcel(from_=b'a')",
        "post_send_parcel(from_='\\d')",
        "post_send_parcel(from_='\\ud800')",
        "post_send_parcel(max_tries=1+1)",
        "post_send_parcel(max_tries=1e999)",
        "post_send_parcel(from_=" + "[" * 900 + "]" * 900 + ")",
        "post_send_parcel(max_tries=" + "-" * 1900 + "1)",
        "post_send_parcel(from_='" + "a" * 5000 + "')",
    ],
    ids=lambda reply: reply[:40],
)
def test_anything_else_is_rejected_and_no_name_is_repaired(reply):
    with pytest.raises(Miss) as miss:
        parse_python(reply, OFFERS)
    assert miss.value.outcome is Outcome.REJECTED


@pytest.mark.parametrize(("parse", "reply"), [(parse_python, "NONE."), (parse_json, '{"name": "NONE"}')])
def test_none_is_giving_up(parse, reply):
    with pytest.raises(Miss) as miss:
        parse(reply, OFFERS)
    assert miss.value.outcome is Outcome.GAVE_UP


@pytest.mark.parametrize(
    "reply",
    [
        '[{"name": "post_stop"}]',
        '{"name": "post_stop", "name": "post_send_parcel"}',
        '{"name": "post_stop", "arguments": {',
        '{"name": "post_stop", "arguments": []}',
        '{"name": "post_send_parcel", "arguments": {"max_tries": NaN}}',
    ],
)
def test_odd_json_is_rejected(reply):
    with pytest.raises(Miss):
        parse_json(reply, OFFERS)


scalars = st.booleans() | st.integers(-(10**9), 10**9) | st.floats(-1e9, 1e9) | st.text("aé\"'\\\n ()#", max_size=9)
values = scalars | st.lists(scalars, max_size=3) | st.dictionaries(st.text("ab", max_size=2), scalars, max_size=2)


@QUICK
@given(
    st.dictionaries(st.sampled_from(list(OFFERS[0].parameters)), values), st.sampled_from([(), ("model-json-schema",)])
)
def test_what_a_prompt_shows_as_a_call_is_read_back(args, variants):
    form = build_form(variants)
    offer, read = form.parse(form.write(OFFERS[0].function, args), OFFERS)
    assert offer.shown(read) == args


PIECES = [
    *(
        "post_stop",
        "post_send_parcel",
        "from_=",
        "speed=",
        "(",
        ")",
        "[",
        "]",
        "{",
        "}",
        ",",
        ":",
        ".",
        "'a'",
        "1",
        "-",
    ),
    *("trap()", "__import__('builtins').trap()", "lambda: trap()", "f'{trap()}'", "[trap() for _ in 'a']", "(x:=1)"),
    *("\n", ";", "#", "```", "\0", "\\", '"name"', '"arguments"', '"post_stop"', "NONE", "**", "eval('trap()')"),
]
soup = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)
replies = st.text() | soup | soup.map("post_send_parcel({})".format) | soup.map("post_send_parcel(from_={})".format)


@QUICK
@given(replies, st.sampled_from([parse_python, parse_json]))
def test_no_reply_is_executed_or_leaves_the_candidates(reply, parse):
    ran = []
    with pytest.MonkeyPatch.context() as patch, suppress(Miss):
        patch.setattr(sys.modules["builtins"], "trap", lambda: ran.append(reply), raising=False)
        offer, args = parse(reply, OFFERS)
        assert offer in OFFERS
        assert offer.function in reply
        assert args.keys() <= {parameter.name for parameter in offer.parameters.values()}
        assert json.loads(json.dumps(args, allow_nan=False)) == args
    assert not ran


def test_the_prompt_is_signatures_one_example_each_and_one_line_of_instruction():
    shown = [replace(OFFERS[0], example="post it for Ana", example_args={"from_": "Ana"}), OFFERS[2]]
    prompt = build_form().prompt("halt the van", shown)
    assert [content for _, content in prompt.messages] == [
        f"{OFFERS[0].signature}\n{OFFERS[2].signature}\nReply with one call, or NONE.",
        "post it for Ana",
        python_call("post_send_parcel", {"from_": "Ana"}),
        "halt the van",
    ]


def test_each_variant_changes_the_request_and_none_leaks_a_secret_or_a_crashing_keyword():
    prompts = [build_form(names).prompt("halt", OFFERS) for names in [(), *([name] for name in VARIANTS), VARIANTS]]
    assert len({repr(prompt) for prompt in prompts}) == len(prompts)
    assert not any(word in repr(prompts) for word in ("s3cret", "pattern", "maxLength", "maximum", "$ref"))
    with pytest.raises(DeixisError, match="choose among model-"):
        build_form(["model-telepathy"])


def test_likelihoods_are_read_where_the_names_part():
    def token(text, **rivals):
        return Token(text, {rival: math.log(share) for rival, share in ({text: 1} | rivals).items()})

    tokens = (token("post_"), token("stop", stop=0.6, send=0.3, go=0.1), token("()"))
    weigh = build_form(["model-likelihood"]).weigh
    shares = weigh(Completion("post_stop()", tokens), OFFERS, OFFERS[2])
    assert shares == pytest.approx({"post_stop": 2 / 3, "post_send_parcel": 1 / 6, "post_send_parcel_": 1 / 6})
    assert weigh(Completion("post_stop()"), OFFERS, OFFERS[2]) == {"post_stop": 1}
