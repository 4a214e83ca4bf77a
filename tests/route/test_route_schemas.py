"""Reading a tool's parameters from its schema and its prose."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from route.kit import field, integer, quick, record, server, text, tool

from deixis.assembly import build_router
from deixis.table import prose
from deixis.table.model import Table, Tool
from deixis.table.params import parameters

NUMBERS = st.integers() | st.floats()
JUNK = st.none() | st.booleans() | NUMBERS | st.text(max_size=5) | st.just([]) | st.just({}) | st.just([[{}]])
TYPES = st.sampled_from(["string", "integer", "number", "boolean", "array", "object", "null"])
NAMES = st.sampled_from(["level", "name", "path", "color", "command"])
LEAVES = {
    "type": TYPES | st.lists(TYPES, max_size=2),
    "enum": st.lists(JUNK, max_size=3),
    "minimum": NUMBERS,
    "maximum": NUMBERS,
    "exclusiveMaximum": NUMBERS,
    "default": JUNK,
    "const": JUNK,
    "description": st.text(max_size=20),
    "pattern": st.sampled_from(["(", "^a+$"]),
    "required": st.lists(NAMES, max_size=3),
    "$ref": st.sampled_from(["#", "#/properties/level", "#/$defs/gone", "other.json"]),
}


def some_of(keywords):
    pairs = st.one_of([st.tuples(st.just(key), value | JUNK) for key, value in keywords.items()])
    return st.lists(pairs, max_size=4).map(dict)


def nested(inner):
    branches = dict.fromkeys(("anyOf", "allOf", "oneOf"), st.lists(inner, max_size=3))
    return some_of(LEAVES | branches | {"items": inner, "properties": st.dictionaries(NAMES, inner, max_size=2)})


PROPERTIES = st.dictionaries(NAMES, nested(nested(some_of(LEAVES))) | JUNK, max_size=3)


@quick
@given(PROPERTIES)
def test_any_schema_gives_each_of_its_parameters(properties):
    found = parameters(tool("set_level", "Set the level.", **properties))
    assert {param.parent or param.name for param in found} == properties.keys()
    assert all(param.options for param in found if param.closed)


@settings(quick, max_examples=25)
@given(PROPERTIES)
def test_a_tool_of_any_schema_can_be_routed_to(properties):
    router = build_router(Table((server("odd", "", tool("set_level", "Set the level.", **properties)),)))
    assert router.decide('set the level of "attic" to 40% in red').ranking[0].tool == "odd.set_level"


BOUNDED = integer(minimum=2, maximum=9)


@pytest.mark.parametrize(
    "written",
    [
        BOUNDED,
        BOUNDED | {"type": ["integer", "null"]},
        {"anyOf": [BOUNDED, {"type": "null"}]},
        {"$ref": "#/$defs/Level"},
        {"allOf": [{"$ref": "#/$defs/Level"}]},
        integer("Between 2 and 9"),
    ],
)
def test_a_range_is_read_however_it_is_written(written):
    (param,) = parameters(Tool("s", "t", "", record(level=written) | {"$defs": {"Level": BOUNDED}}))
    assert (param.types, param.low, param.high, param.required) == ({"integer"}, 2, 9, True)


def test_a_schema_that_refers_to_itself_ends():
    loop = {"anyOf": [{"$ref": "#/$defs/Loop"}] * 3 + [text()]}
    (param,) = parameters(Tool("s", "t", "", record(tree={"$ref": "#/$defs/Loop"}) | {"$defs": {"Loop": loop}}))
    assert param.types == {"string"}


@quick
@given(
    st.integers(-500, 500),
    st.integers(1, 5000),
    st.sampled_from(["Level ({}-{})", "from {} to {}", "between {} and {}.", "entre {} et {}", "de {} à {}", "{}..{}"]),
)
def test_a_range_in_prose(low, span, wording):
    assert prose.bounds(wording.format(low, low + span)) == (low, low + span)


@pytest.mark.parametrize("wording", ["A date such as 2031-04-17", "Encoded as UTF-8", "At 10:15-11:45", "No range"])
def test_what_is_no_range(wording):
    assert prose.bounds(wording) is None


OPTIONS = st.lists(st.text("bdkmz", min_size=2, max_size=6), min_size=3, max_size=6, unique=True)


@quick
@given(
    OPTIONS,
    st.sampled_from(["One of: {}", "Mode ({})", "Must be {}.", "Au choix parmi {}"]),
    st.sampled_from([(", ", ", "), (", ", " or "), (", ", " ou "), (" | ", " | ")]),
    st.sampled_from(["", "'", '"', "`"]),
)
def test_options_in_prose(options, wording, commas, quote):
    *most, last = (f"{quote}{option}{quote}" for option in options)
    assert prose.choices(wording.format(commas[0].join(most) + commas[1] + last)) == (tuple(options), True)


@quick
@given(OPTIONS, st.sampled_from(["A tag, e.g. {}", "A tag, such as {}", "A tag: {}, etc."]))
def test_examples_in_prose_are_not_the_only_values(options, wording):
    assert prose.choices(wording.format(", ".join(options))) == (tuple(options), False)


@pytest.mark.parametrize(
    ("name", "description"),
    [
        ("cover_path", "Path to the picture (PNG, JPEG)"),
        ("name", "Follow the naming rules (letters, dashes, underscores)."),
        ("shelf", "The shelf to use (optional, defaults to the first)"),
        ("shelf", "The shelf (name or ID)"),
        ("tint", "Colour (name or hex)"),
        ("aisle", 'Examples: "north", "north/2".'),
    ],
)
def test_a_remark_on_a_value_does_not_close_it(name, description):
    (param,) = parameters(tool("stock", "Stock.", **{name: text(description)}))
    assert not param.closed


def test_an_option_keeps_its_first_letters():
    assert prose.choices('Sort order: "asc" or "desc"') == (("asc", "desc"), True)


@quick
@given(
    st.dictionaries(st.integers(0, 99), OPTIONS.map(min), min_size=2), st.sampled_from(["{}={}", "{} = {}", "{}: {}"])
)
def test_a_legend_names_its_numbers(labels, wording):
    assert prose.legend(f"Mode ({', '.join(wording.format(*pair) for pair in labels.items())})") == labels


def test_a_flag_that_also_takes_a_string_is_a_flag():
    (param,) = parameters(tool("stock", "Stock.", fragile={"anyOf": [field("boolean"), text()]}))
    assert param.types == {"boolean"}


def test_a_docstring_describes_its_arguments():
    docstring = "Tilt the slats. Slowly.\n\nArgs:\n    angle (int): How far,\n        from 0 to 90\n    side: Which one"
    assert prose.summary(docstring) == "Tilt the slats"
    angle, side = parameters(tool("tilt", docstring, angle=integer(), side=text()))
    assert (angle.low, angle.high, side.description) == (0, 90, "Which one")


@quick
@given(st.text(max_size=200) | st.text("ab 019-.,:|()'\n", max_size=200), st.lists(st.text(max_size=5), max_size=3))
def test_any_prose_is_read_without_invention(description, names):
    assert all(word in description for word in prose.summary(description).split())
    assert prose.argument_notes(description, names).keys() <= set(names)
    assert (bounds := prose.bounds(description)) is None or bounds[0] < bounds[1]
    assert all(option in description for option in prose.choices(description)[0])


@pytest.mark.parametrize(
    ("description", "default", "expected"),
    [
        ("Lines to read, e.g. 100-104", 0, (None, None)),
        ("Lines, such as 1-5", 50, (None, None)),
        ("From 1 to 99", 50, (1, 99)),
    ],
)
def test_an_example_is_not_a_range(description, default, expected):
    (param,) = parameters(tool("read", "Read.", "length", length=integer(description, default=default)))
    assert (param.low, param.high) == expected
