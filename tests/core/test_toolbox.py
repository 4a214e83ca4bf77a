"""Python functions as tools."""

from pathlib import Path
from typing import Annotated, Literal

import pytest
from pydantic import Field

from deixis import DeixisError, Item, Job, Names, Result, Risk, Status, Toolbox
from deixis.config.functions import load_functions
from deixis.table.listing import Query, read_items
from deixis.table.mcp_result import result_of_text


def test_the_signature_gives_the_schema_and_the_inventory():
    box = Toolbox("garden")

    @box.tool(risk=Risk.REVERSIBLE, examples=["give the roses a drink"])
    def water(
        beds: list[Annotated[str, Names("bed")]],
        job: Job,
        minutes: Annotated[int, Field(ge=1, le=30)] = 5,
        copy: Literal["mist", "drip"] = "drip",
    ):
        """Water flower beds."""
        return {"beds": beds, "minutes": minutes, "copy": copy, "language": job.language, "log": Path("a")}

    box.names("bed")(lambda: ["roses", Item(7, ("herbs",))])
    (tool,) = box.describe().tools
    assert (tool.id, tool.description, tool.schema["required"]) == ("garden.water", "Water flower beds.", ["beds"])
    assert tool.schema["properties"]["minutes"] == {"type": "integer", "minimum": 1, "maximum": 30, "default": 5}
    assert tool.schema["properties"]["copy"]["enum"] == ["mist", "drip"]
    (kind,) = box.inventory()
    assert (kind.params, [item.value for item in kind.items]) == (("garden.water.beds",), ["roses", 7])
    result = box.call("water", {"beds": ["roses"]}, Job("fr"))
    assert result.data == {"beds": ["roses"], "minutes": 5, "copy": "drip", "language": "fr", "log": "a"}


def test_failures_and_coroutines():
    box = Toolbox("box")

    @box.tool
    async def divide(by: int):
        if by < 0:
            raise DeixisError("too small")
        return 6 // by

    assert box.call("divide", {"by": 2}, Job()).data == 3
    assert box.call("divide", {"by": -1}, Job()) == Result(Status.FAILED, "too small")
    assert box.call("divide", {"by": 0}, Job()).text.startswith("ZeroDivisionError")


def test_a_file_of_plain_functions(tmp_path):
    file = tmp_path / "shed.py"
    file.write_text("from shutil import rmtree\ndef ring(times: int = 1):\n    'Ring.'\ndef _helper(): ...\n")
    (box,) = load_functions(file)
    assert [tool.id for tool in box.describe().tools] == ["shed.ring"]
    file.write_text("x = 1\nimport no_such_module\n")
    with pytest.raises(DeixisError, match=r"shed\.py: line 2: ModuleNotFoundError"):
        load_functions(file)


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("* ash\n  elm\n", {}),
        ('["ash", "elm"]', {}),
        ('{"count": 2, "trees": [{"name": "ash"}, {"name": "elm"}]}', {}),
        ('{"ash": {"age": 1}, "elm": {"age": 2}}', {}),
        (
            '{"a": {"b": [{"n": 1, "title": "ash"}, {"n": 2, "title": "elm"}]}}',
            {"path": "a.b", "value": "n", "names": ["title"]},
        ),
    ],
)
def test_names_are_found_in_a_listing(text, query):
    assert [item.names for item in read_items(result_of_text(text), Query("list", **query))] == [("ash",), ("elm",)]
