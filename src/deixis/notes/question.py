"""What a question asks: its terms, and the kind of answer that it expects."""

import re
from dataclasses import dataclass

from deixis.notes import words
from deixis.notes.words import Word
from deixis.route.text import fold

MOST_TERMS = 12

_CLOCK = r"\b\d\d?(:\d\d| ?h( ?\d\d)?\b| ?[ap]m\b)"
_SPAN = r"\d ?(ms|s|secs?|mn|mins?|m|h|hrs?|d|j|w|y)\b"
_FIGURES = {
    kind: re.compile(pattern)
    for kind, pattern in {
        "number": r"(?<![a-z\d])\d",
        "duration": rf"{_SPAN}|\d:\d\d:\d\d",
        "frequency": rf"{_SPAN}|\* \*",
        "clock": _CLOCK,
        "moment": rf"{_CLOCK}|\b(19|20)\d\d\b|\b\d\d?(st|nd|rd|th|er)\b|\b\d\d?/\d\d\b|\b(le|the) \d\d?\b",
        "money": r"[€$£]|\d ?(eur|usd|gbp|chf|p|cts?)\b",
        "temperature": r"°|\d ?[cf]\b",
        "address": r"\d\.\d+\.\d+\.\d|[\da-f]:[\da-f]*:[\da-f]*:",
        "link": r"://|[a-z]\.[a-z]{2,}\b",
        "size": r"\d ?([kmgt]i?[bo]?|[cm]?l|lit(re|er)s?|m3|[cm]m|k?wh|m?ah)\b",
        "power": r"\d ?([km]?w[hpc]?|va|watts?)\b",
        "speed": r"\d ?([kmg]i?(b|o|bits?)(ps|/s)|km/h|mph|rpm|tours|tr/min|g\b|m+/s)",
        "weight": r"\d ?([mk]?g|kilos?|gramm?e?s?|lbs?|oz)\b",
        "pressure": r"\d ?(bars?|psi|[kh]pa)\b",
        "version": r"\bv\d|\d\.\d+\.\d|[a-z][ :]\d+\.\d+(?! ?\w)|version",
        "port": r"ports?\b\D{0,12}\d|:\d{2,5}\b|\b(on|sur|le) \d{3,5}\b",
    }.items()
}
_PROPER_NAME = re.compile(r"(?:(?<=[\w,:] )|^(?=\w+ [A-Z\d]))[A-Z][\w-]*[a-z]")
_DATE = re.compile(r"^\W*\d{4}-\d\d-\d\d\W*")

# Kinds that a line can hardly hold without showing it.
FIRM = frozenset(_FIGURES) | {"colour"}
_VAGUE = frozenset({"number", "moment", "place", "person", "reason", "manner"})


@dataclass(frozen=True)
class Term:
    """One word of the question, or one phrase of the thesaurus."""

    words: tuple[Word, ...]
    meanings: frozenset[str]
    light: bool  # a word like "use" or "set"
    focus: bool  # it names what is asked for: "which *port*"
    name: bool  # written like a name or an identifier
    kinds: frozenset[str]  # the kinds of answer that it calls for: "cost" is met by a price


@dataclass(frozen=True)
class Question:
    text: str
    language: str
    terms: tuple[Term, ...]
    expects: frozenset[str]
    past: bool  # it asks what happened, rather than how things stand

    def without(self, term: Term) -> str:
        """The question with one term left out."""
        dropped, seen = {word.place for word in term.words}, iter(range(len(self.text)))
        return re.sub(r"[^\W_]+", lambda found: "" if next(seen) in dropped else found[0], self.text)


def read_question(text: str, default_language: str) -> Question:
    code = words.guess_language(text, default_language)
    language, forms = words.language(code), words.forms(text)
    written = words.split(text)
    # Folded, « où » is also « ou ».
    cues = [cue for cue in language.expects.find(forms) if not (cue[0].start and written[cue[0].start].lower() == "ou")]
    asking = next((span for span, _ in language.asks.find(forms)), range(len(forms), len(forms)))
    expects = _expected(cues, asking)
    asked = asking.stop
    # "server" has the stem of "serve", and is no light word.
    light = language.light.places([language.stem(fold(word)) for word in written]) - language.spellings.places(forms)
    light |= language.spelled_light.places(forms)
    phrases: dict[range, list[Word]] = {}
    for word in words.read(text, code):
        phrases.setdefault(word.phrase, []).append(word)
    focus = next((span for span in phrases if span.start >= asked and not set(span) <= light), None)
    terms = [
        Term(
            tuple(group),
            frozenset.intersection(*(word.meanings for word in group)),
            light=len(span) == 1 and span.start in light and not _is_name(group[0], text),
            focus=span == focus,
            name=any(_is_name(word, text) for word in group),
            kinds=frozenset(kind for cue, kinds in cues if group[0].place in cue for kind in kinds & expects),
        )
        for span, group in phrases.items()
    ]
    return Question(
        text,
        code,
        tuple(sorted(terms, key=lambda term: term.light)[:MOST_TERMS]),
        frozenset(expects),
        past="reason" in expects or bool(language.past.labels(forms)),
    )


def is_question(text: str, code: str) -> bool:
    """Does it open on a question word, or hold one and a question mark? "Can you note this?" does neither."""
    language, forms = words.language(code), words.forms(text)
    starts = [span.start for cues in (language.asks, language.expects) for span, _ in cues.find(forms)]
    return bool(starts) and (min(starts) == 0 or "?" in text)


def _expected(cues: list[tuple[range, set[str]]], asking: range) -> set[str]:
    """The kind that the question asks for. A later "when" or "where" only opens a clause."""
    firm = {kind for _, kinds in cues for kind in kinds} - _VAGUE
    first = next((kinds for span, kinds in cues if span.start <= asking.stop), set())
    return first if not firm or first & {"reason", "place", "person", "moment"} else firm


def _is_name(word: Word, text: str) -> bool:
    capital = not text.isupper() and (
        word.written[1:] != word.written[1:].lower() or (word.place > 0 and word.written[0].isupper())
    )
    return capital or not word.plain.isalpha() or f"_{word.written}" in text or f"{word.written}_" in text


def kinds_shown(text: str, code: str, dated: bool, question: str) -> frozenset[str]:
    """The kinds of answer that a line holds. A name that the question gave is no answer."""
    text = _DATE.sub("", text)
    folded = fold(text)
    shown = {kind for kind, pattern in _FIGURES.items() if pattern.search(folded)}
    shown |= words.language(code).shows.labels(words.forms(text))
    if any(fold(name) not in fold(question) for name in _PROPER_NAME.findall(text)):
        shown |= {"brand", "person"}
    if dated or shown & {"clock", "frequency"}:
        shown.add("moment")
    if ":" in text or "," in text:
        shown.add("reason")
    return frozenset(shown)
