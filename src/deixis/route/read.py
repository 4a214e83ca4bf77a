"""The first stage: what a sentence holds, whatever the tool."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from deixis.route.glossary import glosses
from deixis.route.language import Language
from deixis.route.lexicon import Lexicon
from deixis.route.names import WHOLE, Mention, Names
from deixis.route.numbers import Quantity, quantities
from deixis.route.plain import as_setting, plain_text
from deixis.route.tokens import OPAQUE, Token, tokenize

_SIGIL = re.compile(r"(?<=\s)[%@*]$")  # "%3" and "@3" are names


@dataclass(frozen=True, slots=True)
class Span:
    kind: str  # quote, url, email, path, or code for a word such as "fix-menu" or "a.txt"
    at: range
    value: str


@dataclass(frozen=True)
class Reading:
    text: str
    language: Language
    tokens: list[Token]
    mentions: list[Mention]
    quantities: list[Quantity]
    spans: list[Span]
    cues: dict[str, list[range]]
    plain: str  # for the encoders
    plain_places: list[range]  # the characters of `plain` that stand for each token
    verbs: frozenset[str]  # the actions that its verbs can mean
    hints: frozenset[str]  # and those that its other words point to
    terms: frozenset[str]  # of its words, and of the kinds of what it names
    notes: dict[str, Any] = field(
        default_factory=dict, compare=False
    )  # what a later stage works out once for all tools

    def said(self, places: Iterable[int]) -> str:
        """The user's own words from the first of these places to the last."""
        ordered = sorted(places)
        return self.text[self.tokens[ordered[0]].start : self.tokens[ordered[-1]].end] if ordered else ""

    def word(self, at: int) -> str:
        return self.tokens[at].text if 0 <= at < len(self.tokens) else ""

    def has(self, small_words: str) -> bool:
        return any(token.text in self.language.small[small_words] for token in self.tokens)

    def governor(self, at: int) -> str:
        """The word before this place, determiners aside."""
        small = self.language.small
        return self.word(at - 2 if self.word(at - 1) in small["determiner"] - small["preposition"] else at - 1)


class Reader:
    def __init__(self, lexicon: Lexicon, names: Names) -> None:
        self.lexicon, self.names = lexicon, names

    def read(self, text: str, default: str = "en", language: Language | None = None) -> Reading:
        return self._read(text, default, language, mending=True)

    def _read(self, text: str, default: str, language: Language | None, mending: bool) -> Reading:
        tokens = tokenize(text)
        language = language or self.lexicon.detect(tokens, default, self.names.words)
        self.names.repair(tokens, language)
        self.lexicon.mark(text, tokens, language)
        if mending and not any(token.verb for token in tokens) and (mended := self._misheard(text, tokens)):
            again = self._read(mended[0], default, mended[1], mending=False)
            if again.mentions or any(token.things for token in again.tokens):
                return again
        mentions = self.names.find(tokens, language)
        named = {at for mention in mentions if mention.quality >= WHOLE for at in mention.at}
        opaque = {at: mention for mention in mentions if mention.opaque for at in mention.at}
        numbers = [q for q in quantities(text, tokens, language) if not named.intersection(q.at)]
        numbers = [q for q in numbers if not _SIGIL.search(text, 0, tokens[q.at.start].start)]
        counted = {at: quantity for quantity in numbers for at in quantity.at}
        spans = _spans(text, tokens, counted.keys())
        for at in (*opaque, *counted, *(at for span in spans for at in span.at)):
            if at not in opaque or len(opaque[at].at) > 1:
                tokens[at].verb = tokens[at].past = False
                tokens[at].actions = frozenset()
        setting = as_setting(tokens, numbers, language)
        for token in (token for token in tokens if token.kind == "url"):
            site = re.sub(r"^(\w+://)?(www\.)?|[.:/].*", "", token.text.partition("://")[2] or token.text)
            token.terms = frozenset({"#url"}).union(*(part.terms for part in self.lexicon.analyse(site)))
        cues = _cues(tokens, language, opaque, counted, spans)
        level = any(token.things & self.lexicon.groups["levels"] for token in tokens)
        quiet = self._quiet(tokens, mentions, cues, level or bool(setting))
        for at in quiet:
            one = tokens[at]
            tokens[at] = Token(one.text, one.kind, one.start, one.end, one.chunk, function=True, known=True)
        mentions = [mention for mention in mentions if quiet.isdisjoint(mention.at)]
        spans = [span for span in spans if quiet.isdisjoint(span.at)]
        numbers = [quantity for quantity in numbers if quiet.isdisjoint(quantity.at)]
        for at, token in enumerate(tokens):
            token.loose = token.terms if at in opaque or at in counted else token.terms | glosses(token, language)
        kinds = [self.names.kind_terms[mention.kind] for mention in mentions if mention.opaque]
        gone = {place.start: (place[-1], "") for place in cues.get("former", ()) if place.start in quiet}
        gone |= setting if level else {}  # otherwise only the verb tells that it is a level
        plain, places = plain_text(text, tokens, mentions, self.names, language, gone)
        verb = next((at for at, token in enumerate(tokens) if not token.function), 0)
        framed = 0 in quiet and (tokens[verb].verb or tokens[verb].past)
        if framed or ("polite" in cues and "question" not in cues and tokens[verb].verb and len(tokens) <= 12):
            cut = places[verb].start  # "could you…?" is an order
            plain, places = plain[cut:].rstrip(" ?"), [range(one.start - cut, one.stop - cut) for one in places]
        return Reading(
            text, language, tokens, mentions, numbers, spans,
            cues, plain, places,
            frozenset(action for token in tokens if token.verb for action in token.actions),
            frozenset(action for token in tokens if not token.verb and not token.follows for action in token.actions),
            frozenset().union(*(token.terms for token in tokens), *kinds),
        )  # fmt: skip

    def _quiet(
        self, tokens: list[Token], mentions: list[Mention], cues: dict[str, list[range]], level: bool
    ) -> set[int]:
        """The words that must not count: an aside that names nothing, a former level, and the Y of "X, not Y".
        When a room or "all" is spoken of, Y may be a part of X, so it is an exception, unless both are rooms.
        """
        named = {at for mention in mentions if mention.quality >= WHOLE for at in mention.at}
        things = self.lexicon.groups["devices"] | self.lexicon.groups["everyday"] | self.lexicon.rooms
        asides = [
            place
            for place in cues.get("aside", ())
            if named.isdisjoint(place) and not any(tokens[at].things & things for at in place)
        ]
        for place in cues.get("remember", ()):  # unless it is a reminder
            if any(one.actions & self.lexicon.groups["immediate"] for one in tokens[place.stop : place.stop + 1]):
                asides.append(place)
        if level:
            asides += cues.get("former", ())
        for place in cues.pop("contrast", ()):
            last = next((token for token in reversed(tokens) if token.content), tokens[-1])
            before = tokens[place.start - 1] if place.start else last  # "not Y, X"
            several = things - self.lexicon.groups["devices"] | {"light", "vm", "container"}
            opaque = any(mention.opaque and place.start - 1 in mention.at for mention in mentions)
            proper = opaque or (before.content and not before.verb and not before.things & several)
            rooms = self.lexicon.rooms
            apart = all(one.things & rooms - self.lexicon.groups["areas"] for one in (before, tokens[place[-1]]))
            whole = any((token.things & rooms and not apart) or "#all" in token.terms for token in tokens)
            cues.setdefault("contrast" if (proper or apart) and not whole else "exception", []).append(place)
        return {at for place in (*asides, *cues.get("contrast", ())) for at in place}

    def _misheard(self, text: str, tokens: list[Token]) -> tuple[str, Language] | None:
        for language in self.lexicon.languages.values():
            for size in (2, 1):
                if len(tokens) > size and (verb := language.misheard.get(tuple(t.text for t in tokens[:size]))):
                    after = tokens[size]
                    if after.text in language.small["determiner"] or not (after.known or size == 1):
                        return verb + text[tokens[size - 1].end :], language
        first = tokens[0] if len(tokens) > 1 else None
        if first and first.kind == "word" and not first.known and first.text not in self.names.words:
            for language in self.lexicon.languages.values():
                if first.chunk != tokens[1].chunk and (verb := language.mistyped(first.text)):
                    return verb + text[first.end :], language
        return None


def _spans(text: str, tokens: list[Token], counted: Iterable[int]) -> list[Span]:
    spans = [Span(t.kind, range(at, at + 1), t.text) for at, t in enumerate(tokens) if t.kind in OPAQUE]
    numbers = set(counted)
    for _, group in groupby(range(len(tokens)), key=lambda at: tokens[at].chunk):
        places = list(group)
        first, last = tokens[places[0]], tokens[places[-1]]
        if first.kind not in ("word", "digits") or numbers.issuperset(places):
            continue
        start = first.start - len(re.search(r"(?<!\S)[.*/#@_$^~%{-]*$|$", text[: first.start])[0])  # type: ignore[index]
        end = last.end + len(re.match(r"(?:[.:/_*+\]]*[/*+_\]]|\(\))?", text[last.end :])[0])  # type: ignore[index]
        for opening, closing in ("()", "{}"):
            end += text.count(opening, start, end) > text.count(closing, start, end) and text[end : end + 1] == closing
        value = text[start:end]
        # « éteins-la », « est-ce » and "blu-ray" are words; "fix-menu" is a name.
        wordy = not re.search(r"[^\w-]|[\d_]", value) and not value.startswith("-")
        phrase = wordy and any(tokens[at].function or tokens[at].follows for at in places[1:])
        if (len(places) > 1 or not wordy) and not phrase:
            spans.append(Span("code", range(places[0], places[-1] + 1), value))
    return sorted(spans, key=lambda span: span.at.start)


def _cues(
    tokens: list[Token], language: Language, named: dict[int, Mention], counted: dict[int, Quantity], spans: list[Span]
) -> dict[str, list[range]]:
    """The cues, found on a line in which a name, a quantity or a span is one token."""
    spanned = {at: span for span in spans for at in span.at}
    shape: list[tuple[str, str]] = []
    starts: list[int] = []
    previous: object = None
    for at, token in enumerate(tokens):
        whole = named.get(at) or counted.get(at) or spanned.get(at)
        if whole is None or whole is not previous:
            shape.append(_cell(token, whole))
            starts.append(at)
        previous = whole
    starts.append(len(tokens))
    while shape and shape[-1][1] == ",":  # a last "!" must not hide the end from a pattern
        del shape[-1], starts[-1]
    found = language.cues.find(shape)
    cues = {name: [range(starts[r.start], starts[r.stop]) for r in places] for name, places in found.items()}
    aside = {at for place in cues.get("aside", ()) for at in place}
    for cue, excuse in (("later", "not_later"), ("negation", "remember"), ("question", "howto"), ("exception", "")):
        excused = {at for place in cues.get(excuse, ()) for at in place}
        cues[cue] = [place for place in cues.get(cue, ()) if excused.isdisjoint(place) and place.start not in aside]
    return {name: places for name, places in cues.items() if places}


def _cell(token: Token, whole: Mention | Quantity | Span | None) -> tuple[str, str]:
    if isinstance(whole, Quantity):
        lasting = whole.unit in ("second", "minute", "hour", "day", "week")
        is_clock = whole.clock and (whole.marker == "to" or len(whole.at) > 2 or whole.value > 6)
        return "#", "C" if is_clock else "D" if lasting else "N"
    if whole is not None:
        return "#", "M" if isinstance(whole, Mention) else "O"
    if token.kind == "mark":
        return "#", "Q" if token.text == "?" else ","
    tags = ((token.verb, "V"), (token.past, "P"), (token.function, "F"), (token.actions, "H"), (token.things, "T"))
    return token.text.replace("/", "").replace(" ", ""), next((tag for holds, tag in tags if holds), "W")
