"""Days as people say them."""

import re
from contextlib import suppress
from datetime import date, timedelta

from deixis.route.language import Language, phrase
from deixis.route.text import words
from deixis.route.tokens import Token

_LONGEST = 8  # tokens, as in "Monday, the 3rd of May, 2025"
_ISO, _FIGURES = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}"), re.compile(r"([0-9]{1,2})/([0-9]{1,2})/([0-9]{4})")


def day_of(text: str, language: Language, today: date, past: bool = False) -> date | None:
    """The day that all of these words name. Without a year, or for a weekday, it is the next one; or with `past`,
    the latest.
    """
    calendar = language.grammar["calendar"]
    if _ISO.fullmatch(text) or _FIGURES.fullmatch(text):
        return _in_figures(text, calendar["day_first"])
    months, weekdays, padding = (words(calendar[name]) for name in ("months", "weekdays", "padding"))
    said = ["1" if word == calendar["first"] else word for word in words(text) if word not in padding]
    for name, ahead in calendar["days"].items():
        if said == [word for word in phrase(name) if word not in padding]:
            return today + timedelta(ahead)
    if len(said) == 1 and said[0] in weekdays:
        gap = weekdays.index(said[0]) - today.weekday()
        return today + timedelta(-(-gap % 7 or 7) if past else gap % 7 or 7)
    said = said[bool(said) and said[0] in weekdays :]
    named = [months.index(word) + 1 for word in said if word in months]
    figures = [word for word in said if word.isascii() and word.isdigit()]
    if (
        len(named) != 1
        or len(figures) != len(said) - 1
        or [len(one) > 2 for one in figures] not in ([False], [False, True])
    ):
        return None
    years = [int(figures[1])] if figures[1:] else [today.year + (-step if past else step) for step in range(9)]
    for year in years:
        try:
            day = date(year, named[0], int(figures[0]))
        except (ValueError, OverflowError):
            continue
        if figures[1:] or (day <= today if past else day >= today):
            return day
    return None


def _in_figures(text: str, day_first: bool) -> date | None:
    """Nothing for 03/04/2025 where it is two days."""
    figures = [int(figure) for figure in re.split("[-/]", text)]
    orders = [(0, 1, 2)] if "-" in text else [(2, 1, 0)] if day_first else [(2, 1, 0), (2, 0, 1)]
    found = set()
    for order in orders:
        with suppress(ValueError):
            found.add(date(*(figures[at] for at in order)))
    return found.pop() if len(found) == 1 else None


def days_in(text: str, tokens: list[Token], language: Language, today: date, past: bool) -> dict[range, date]:
    """Each day of a sentence, by its places. What follows "since" is past."""
    calendar = language.grammar["calendar"]
    padding, since = words(calendar["padding"]), words(calendar["since"])
    chunks = [-1, *(token.chunk for token in tokens), -1]
    found: dict[range, date] = {}
    at = 0
    while at < len(tokens):
        past = past or tokens[at].text in since
        opens = chunks[at] != chunks[at + 1] and tokens[at].kind != "mark" and tokens[at].text not in padding
        for stop in range(min(at + _LONGEST, len(tokens)), at, -1) if opens else ():
            last = tokens[stop - 1]
            hangs = last.kind == "mark" or (last.text in padding and chunks[stop - 1] != chunks[stop])
            said = "" if hangs or chunks[stop] == chunks[stop + 1] else text[tokens[at].start : last.end]
            if said and (day := day_of(said, language, today, past)):
                found |= _opening(text, tokens[:at], language, day) | {range(at, stop): day}
                at = stop - 1
                break
        at += 1
    return found


def _opening(text: str, before: list[Token], language: Language, end: date) -> dict[range, date]:
    """The start of a period takes what it lacks from the end: "from the 3rd to the 9th of May 2025"."""
    calendar = language.grammar["calendar"]
    until, padding, months = (words(calendar[name]) for name in ("until", "padding", "months"))
    stop = len(before)
    while stop and before[stop - 1].text in until + padding and before[stop - 1].chunk != before[stop - 2].chunk:
        stop -= 1
    if not any(token.text in until for token in before[stop:]):
        return {}
    for start in range(max(stop - 4, 0), stop):
        if before[start].text in padding or (start and before[start - 1].chunk == before[start].chunk):
            continue
        said = text[before[start].start : before[stop - 1].end]
        named = any(token.text in months for token in before[start:stop])
        day = day_of(said if named else f"{said} {months[end.month - 1]}", language, end, past=True)
        if day and (named or day.year == end.year):
            return {range(start, stop): day}
    return {}
