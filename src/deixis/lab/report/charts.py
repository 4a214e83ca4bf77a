"""Small SVG charts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from deixis.lab.report.markup import Markup, tag
from deixis.table.model import Json

_WIDTH, _HEIGHT = 480, 210
_LEFT, _RIGHT, _TOP, _BOTTOM = 44, 462, 12, 168
_PERCENTS = [(float(at), f"{at}%") for at in range(0, 101, 25)]


@dataclass(frozen=True)
class Point:
    x: float  # from 0 to 100
    share: Json
    title: str


def plot(
    series: dict[str, Sequence[Point]],
    axis: str,
    ticks: Sequence[tuple[float, str]] = _PERCENTS,
    zoom: bool = False,
    diagonal: bool = False,
) -> Markup:
    """Shares with their intervals. A series' name is its colour's class; `zoom` fits the height to small shares."""
    highest = max((point.share["interval"][1] for points in series.values() for point in points), default=100)
    top = min(100, 4 * math.ceil(max(highest, 1) / 4)) if zoom else 100

    def across(x: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * x / 100, 1)

    def up(y: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * y / top, 1)

    parts = [tag("text", axis, x=across(50), y=_HEIGHT - 4, text_anchor="middle")]
    parts += [tag("text", label, x=across(x), y=_BOTTOM + 18, text_anchor="middle") for x, label in ticks]
    for y in range(0, top + 1, top // 4):
        parts.append(tag("line", x1=_LEFT, x2=_RIGHT, y1=up(y), y2=up(y), class_="grid"))
        parts.append(tag("text", f"{y}%", x=_LEFT - 8, y=up(y) + 4, text_anchor="end"))
    if diagonal:
        parts.append(tag("line", x1=_LEFT, x2=_RIGHT, y1=_BOTTOM, y2=_TOP, class_="grid", stroke_dasharray="4"))
    for name, points in series.items():
        line = [tag("polyline", points=" ".join(f"{across(one.x)},{up(one.share['percent'])}" for one in points))]
        for point in points:
            x, (low, high) = across(point.x), point.share["interval"]
            line.append(tag("line", x1=x, x2=x, y1=up(low), y2=up(high), class_="reach"))
            line.append(tag("circle", tag("title", point.title), cx=x, cy=up(point.share["percent"]), r=4))
        parts.append(tag("g", *line, class_=name))
    return tag("svg", *parts, viewBox=f"0 0 {_WIDTH} {_HEIGHT}", role="img", aria_label=axis, class_="plot")


def gauge(share: Json, colour: str) -> Markup:
    """A share on a scale from 0 to 100, with its interval."""
    low, high = (4 + 1.5 * end for end in share["interval"])
    track = tag("line", x1=4, x2=154, y1=6, y2=6, class_="grid")
    marks = (
        tag("line", x1=low, x2=high, y1=6, y2=6, class_="reach"),
        tag("circle", cx=round(4 + 1.5 * share["percent"], 1), cy=6, r=4),
    )
    return tag("svg", track, tag("g", *marks, class_=colour), width=158, height=12)


def balance(won: int, lost: int, most: int) -> Markup:
    """Cases lost to the left, cases won to the right."""
    left, right = (round(80 * count / max(most, 1), 1) for count in (lost, won))
    return tag(
        "svg",
        tag("rect", x=80 - left, width=left, y=1, height=10, class_="bad"),
        tag("rect", x=80, width=right, y=1, height=10, class_="good"),
        tag("line", x1=80, x2=80, y1=0, y2=12, class_="grid"),
        width=160,
        height=12,
    )
