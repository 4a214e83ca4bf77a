"""Numbers in digits or in words, with their units, and times of day."""

from dataclasses import dataclass, replace

from deixis.route.language import Language, Phrase
from deixis.route.tokens import Token

_LONGEST = 18  # digits
_CURRENCIES = ("$", "€", "£")


@dataclass(frozen=True, slots=True)
class Quantity:
    at: range
    value: float
    unit: str = ""
    marker: str = ""  # "by" or "to", from the word before
    clock: str = ""  # "HH:MM", when it can be a time of day
    vague: bool = False  # "half" or "max": a figure of speech, which need not be a value


def spelled(tokens: list[Token], start: int, language: Language) -> tuple[int, int] | None:
    """The whole number that words spell from `start`, and where they end."""
    total, group, room, at = 0, 0, 1000, start
    twenties = language.grammar["numbers"]["by_twenties"]
    while at < len(tokens):
        skip = at > start and tokens[at].text == language.grammar["numbers"]["joiner"] and at + 1 < len(tokens)
        value = language.numbers.get(tokens[at + skip].text)
        if value is None or (value == 0 and at > start):
            break
        if skip and not (value in (1, 11) if twenties else room >= 100):
            break
        if value == 1000 and not total:
            total, group, room = max(group, 1) * 1000, 0, 1000
        elif value == 100 and group < (10 if twenties or total else 100):  # "twenty-seven hundred"
            group, room = max(group, 1) * 100, 100
        elif value == 20 and twenties and group % 100 == 4:
            group, room = group + 76, 20
        elif value < min(room, 100) and not (
            language.numbers.get(tokens[at - 1].text) == 10 and at > start and value < 7
        ):
            group += value
            tens = value >= 20 or (value == 10 and twenties)
            room = 20 if value == 60 and twenties else 10 if tens else 0
        else:
            break
        at += 1 + skip
    return (total + group, at) if at > start else None


def _starts(tokens: list[Token], at: int, phrase: Phrase) -> bool:
    return tuple(token.text for token in tokens[at : at + len(phrase)]) == phrase


def _skip(tokens: list[Token], at: int, phrases: list[Phrase]) -> int:
    return at + max((len(phrase) for phrase in phrases if _starts(tokens, at, phrase)), default=0)


def _whole(tokens: list[Token], at: int, language: Language) -> tuple[int, int] | None:
    if at < len(tokens) and tokens[at].kind == "digits":
        return (int(tokens[at].text), at + 1) if len(tokens[at].text) <= _LONGEST else None
    return spelled(tokens, at, language)


def _number(text: str, tokens: list[Token], at: int, language: Language) -> tuple[float, int] | None:
    if not (found := _whole(tokens, at, language)):
        return None
    value: float = found[0]
    end = found[1]
    while tokens[at].kind == "digits" and end < len(tokens) and tokens[end].kind == "digits":
        gap, digits = text[tokens[end - 1].end : tokens[end].start], tokens[end].text
        thousands = len(digits) == 3 and gap in (("\u202f", "\xa0", " ") if language.code != "en" else (",",))
        beside = (*tokens[max(at - 1, 0) : at], *tokens[end + 1 : end + 2])
        listed = any(one.kind == "digits" and one.text != "000" for one in beside)  # « 20 200 180 » is three numbers
        rounded = digits == "000" or (digits.endswith("00") and value < 100 and not listed)
        if thousands and value and (gap != " " or rounded):
            value, end = value * 1000 + int(digits), end + 1
        elif gap in (".", ",") and len(digits) <= _LONGEST:
            return float(f"{int(value)}.{digits}"), end + 1
        else:
            break
    if _starts(tokens, end, (language.grammar["numbers"]["point"],)) and (part := _whole(tokens, end + 1, language)):
        digits, end = str(part[0]), part[1]
        while part[0] < 10 and (part := _whole(tokens, end, language) or (10, end))[1] > end:  # "point zero five"
            digits, end = digits + str(part[0]), part[1]
        return float(f"{int(value)}.{digits}"), end
    return value, end


def _clock(text: str, tokens: list[Token], hour: float, end: int, language: Language) -> tuple[str, int] | None:
    """The time of day that begins with this hour, and where it ends."""
    minutes, at = 0, _skip(tokens, end, language.phrases["hour"])
    colon = at == end < len(tokens) and text[tokens[end - 1].end : tokens[end].start] == ":"
    if (colon or at > end) and (found := _whole(tokens, at, language)) and found[0] < 60:
        minutes, at = found
    elif at > end and (half := _skip(tokens, at, language.phrases["and_a_half"])) > at:
        minutes, at = 30, half
    if (late := _skip(tokens, at, language.phrases["afternoon"])) > at:
        hour, at = hour % 12 + 12, late
    elif (early := _skip(tokens, at, language.phrases["morning"])) > at:
        hour, at = hour % 12, early
    return (f"{int(hour) % 24:02}:{minutes:02}", at) if at > end and hour in range(25) else None


def _quantity(text: str, tokens: list[Token], at: int, language: Language) -> Quantity | None:
    token, small = tokens[at], language.small
    before = tokens[at - 1].text if at else ""
    marker = "by" if before in small["by"] else "to" if before in small["to"] else ""
    if token.text in language.amount_openers:
        for phrase, (amount, unit) in language.amounts.items():
            if _starts(tokens, at, phrase):
                return Quantity(range(at, at + len(phrase)), float(amount), unit, marker, vague=unit == "percent")
    if (hour := language.grammar["clock"]["named"].get(token.text)) is not None and marker == "to":
        return Quantity(range(at, at + 1), hour, "hour", marker, f"{hour:02}:00")
    article = token.text in language.vague_numbers and token.text not in language.numbers
    found = (_number(text, tokens, at + 1, language) if article else None) or _number(text, tokens, at, language)
    if article and not (found and found[0] >= 100):
        found = (1, at + 1)
    if not found:
        return None
    value, end = found
    clock = _clock(text, tokens, value, end, language)
    half = _skip(tokens, end, language.phrases["and_a_half"])
    value, end = value + 0.5 if half > end else value, half  # a long id must stay whole: a float would round it
    unit = ""
    if marks := _skip(tokens, end, language.phrases["before_units"]) - end:  # « les deux dernières semaines »
        end += marks * (tuple(token.text for token in tokens[end + marks : end + marks + 1]) in language.units)
    courteous = _skip(tokens, end, language.phrases["no_units"]) > end
    for size in () if courteous else (2, 1):
        if unit := language.units.get(tuple(t.text for t in tokens[end : end + size]), "") * (
            end + size <= len(tokens)
        ):
            half = _skip(tokens, end + size, language.phrases["and_a_half"])
            value, end = value + 0.5 if half > end + size else value, half
            break
    signs = text[token.start - 1 : token.start], text[tokens[end - 1].end :].lstrip()[:1]
    if not unit and (signs[0] in _CURRENCIES or signs[1] == "€"):
        unit = "coin"
    if clock and clock[1] > end:
        value, unit, end = int(clock[0][:2]) + int(clock[0][3:]) / 60, "hour", clock[1]
    lone = end == at + 1 and token.text in language.vague_numbers
    if lone and (
        article or not marker or (end < len(tokens) and tokens[end].kind == "word" and not _idle(tokens[end]))
    ):
        return None
    if _inside_a_name(tokens, at, end) or any(
        _starts(tokens, max(end - len(one), 0), one) for one in language.phrases["idioms"]
    ):
        return None
    if any(token.text in small["more"] | small["less"] for token in tokens[end : end + 2]) and not marker:
        marker = "by"  # "two degrees warmer"
    minus = before in language.grammar["numbers"]["minus"].split()
    if minus or (text[token.start - 1 : token.start] in ("-", "−") and token.start):
        value = -value
    return Quantity(range(at - minus, end), value, unit, marker, clock[0] if clock else "")


def _idle(token: Token) -> bool:
    return token.function and len(token.text) > 3


def _inside_a_name(tokens: list[Token], start: int, end: int) -> bool:
    if any(token.text == "x" for token in tokens[max(start - 1, 0) : end + 1]) and all(
        token.kind == "digits" or token.text == "x" for token in tokens if token.chunk == tokens[start].chunk
    ):
        return False  # "1280x720", "2x"
    glued_left = start > 0 and tokens[start - 1].chunk == tokens[start].chunk
    return glued_left or (end < len(tokens) and tokens[end].chunk == tokens[end - 1].chunk)


def _summed(first: Quantity, second: Quantity, tokens: list[Token], language: Language) -> Quantity | None:
    """ "Two minutes and fifteen seconds" is one duration, and "a third of full power" one level."""
    between = [token.text for token in tokens[first.at.stop : second.at.start]]
    if first.unit == "percent" and second.vague and second.value == 100 and language.small["link"].issuperset(between):
        return replace(first, at=range(first.at.start, second.at.stop))
    if (
        first.unit == "minute" and not (second.unit or between) and second.value in (15, 30, 45)
    ):  # « une minute trente »
        second = replace(second, unit="second")
    if (first.unit, second.unit) not in (("hour", "minute"), ("minute", "second")):
        return None
    if between not in ([], [language.grammar["numbers"]["joiner"]]):
        return None
    return Quantity(range(first.at.start, second.at.stop), first.value * 60 + second.value, second.unit, first.marker)


def _is_a_rate(first: Quantity, second: Quantity, tokens: list[Token], language: Language) -> bool:
    """The "a week" of "30 hours a week" is no second duration."""
    article = tokens[second.at.start].text
    return first.at.stop == second.at.start and article in language.vague_numbers - language.numbers.keys()


def quantities(text: str, tokens: list[Token], language: Language) -> list[Quantity]:
    """Every quantity of a sentence. The digits of "web-01" and the article « un » are none."""
    found: list[Quantity] = []
    at = 0
    while at < len(tokens):
        if tokens[at].kind in ("word", "digits") and (quantity := _quantity(text, tokens, at, language)):
            at = quantity.at.stop
            if found and _is_a_rate(found[-1], quantity, tokens, language):
                continue
            if found and (total := _summed(found[-1], quantity, tokens, language)):
                found[-1] = total
            else:
                found.append(quantity)
        else:
            at += 1
    return found
