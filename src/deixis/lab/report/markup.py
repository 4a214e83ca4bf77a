"""HTML in which every text is escaped, unless `tag` made it."""

from collections.abc import Iterable, Sequence
from html import escape


class Markup(str):
    __slots__ = ()


def tag(name: str, *children: object, **attributes: object) -> Markup:
    """An attribute is written `class_` or `text_anchor`."""
    written = "".join(f' {key.rstrip("_").replace("_", "-")}="{escape(str(one))}"' for key, one in attributes.items())
    inner = "".join(child if isinstance(child, Markup) else escape(str(child)) for child in children)
    return Markup(f"<{name}{written}>{inner}</{name}>")


def table(columns: Sequence[str], lines: Iterable[Sequence[object]]) -> Markup:
    head = tag("tr", *(tag("th", column) for column in columns))
    body = (tag("tr", *(tag("td", cell) for cell in line)) for line in lines)
    return tag("div", tag("table", head, *body), class_="scroll")


def section(title: str, note: str, *children: object) -> Markup:
    return tag("section", tag("h2", title), tag("p", note, class_="note"), *children)
