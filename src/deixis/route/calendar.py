"""Days as people say them."""

from datetime import date, timedelta

from deixis.route.language import Language, phrase
from deixis.route.text import words


def day_of(text: str, language: Language, today: date, past: bool = False) -> date | None:
    """The day that all of these words name. Without a year, or for a weekday, it is the next one; or with `past`,
    the latest. A day in figures alone is not read, since 03/04 is two days.
    """
    calendar = language.grammar["calendar"]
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
