"""Words as questions and notes are compared by: their stems, and their meanings in the packs' thesaurus."""

import hashlib
import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from deixis import packs
from deixis.packs.replies import LANGUAGES
from deixis.route.text import fold

PACKS = Path(packs.__file__).parent
_TOKEN = re.compile(r"[^\W_]+")
_SHORTEST_STEM = 3


def split(text: str) -> list[str]:
    """The runs of letters and digits, as written."""
    return _TOKEN.findall(unicodedata.normalize("NFC", text))


class Phrases:
    """Phrases of one or more words, each with its labels."""

    def __init__(self, entries: Iterable[tuple[Sequence[str], str]]) -> None:
        self._labels: dict[tuple[str, ...], set[str]] = defaultdict(set)
        self._longest: dict[str, int] = {}
        for phrase, label in entries:
            self._labels[tuple(phrase)].add(label)
            self._longest[phrase[0]] = max(len(phrase), self._longest.get(phrase[0], 0))

    def find(self, words: Sequence[str]) -> Iterator[tuple[range, set[str]]]:
        """Where each phrase stands; the longest first at each place."""
        for start, word in enumerate(words):
            for end in range(min(len(words), start + self._longest.get(word, 0)), start, -1):
                if labels := self._labels.get(tuple(words[start:end])):
                    yield range(start, end), labels

    def labels(self, words: Sequence[str]) -> set[str]:
        return {label for _, labels in self.find(words) for label in labels}

    def places(self, words: Sequence[str]) -> set[int]:
        return {place for span, _ in self.find(words) for place in span}


class Language:
    """One language's notes pack."""

    def __init__(self, code: str) -> None:
        grammar, thesaurus = (
            tomllib.loads((PACKS / code / "notes" / f"{name}.toml").read_text("utf-8"))
            for name in ("grammar", "thesaurus")
        )
        self._endings = [ending.strip() for ending in grammar["endings"].split(",")]
        self.stem = lru_cache(maxsize=65536)(self._stem)
        self.empty = self._phrases({"empty": grammar["empty"]}, stemmed=False)
        self.asks = self._phrases({"asks": grammar["asks"]}, stemmed=False)
        self.expects = self._phrases(grammar["expects"], stemmed=False)
        self.shows = self._phrases(grammar["shows"], stemmed=False)
        self.light = self._phrases({"light": grammar["light"]})
        self.spelled_light = self._phrases({"light": grammar["light"]}, stemmed=False)
        self.past = self._phrases({"past": grammar["past"]}, stemmed=False)
        self.openings = self._phrases(grammar["openings"], stemmed=False)
        self.turns = self._phrases({name: grammar[name] for name in ("changed", "unchanged")})
        self.meanings = self._phrases(thesaurus["words"])
        self.spellings = self._phrases(thesaurus["words"], stemmed=False)

    def _phrases(self, lists: Mapping[str, str], stemmed: bool = True) -> Phrases:
        form = self.stem if stemmed else singular
        return Phrases(
            ([form(fold(word)) for word in split(phrase)], label)
            for label, phrases in lists.items()
            for phrase in phrases.split(",")
        )

    def _stem(self, word: str) -> str:
        if not word.isalpha():
            return word
        for ending in self._endings:
            if word.endswith(ending) and len(word) - len(ending) >= _SHORTEST_STEM + (
                len(ending) > 2 and ending != "ing"
            ):
                word = word[: -len(ending)]
                break
        return word[:-1] if len(word) > _SHORTEST_STEM and word[-1] == word[-2] else word


def singular(word: str) -> str:
    return word[:-1] if len(word) > 4 and word[-1] == "s" else word


@cache
def language(code: str) -> Language:
    return Language(code)


@cache
def fingerprint() -> str:
    """Changes with the packs, whose stems and meanings the index stores."""
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(PACKS.glob("*/notes/*.toml")))).hexdigest()[:16]


def guess_language(text: str, default: str = LANGUAGES[0]) -> str:
    """The language that knows most of the text's words."""
    plain = [singular(fold(word)) for word in split(text)]

    def known(code: str) -> tuple[float, bool]:
        return len(language(code).empty.places(plain)) + len(
            language(code).spellings.places(plain)
        ) / 2, code == default

    return max(LANGUAGES, key=known)


@dataclass(frozen=True, slots=True)
class Word:
    written: str
    plain: str  # folded
    stem: str
    meanings: frozenset[str]
    place: int  # among all the words of its text, empty ones included
    phrase: range  # the longest phrase of the thesaurus that it is part of, or just its place


def forms(text: str) -> list[str]:
    """The text's words, as the packs' unstemmed lists are searched."""
    return [singular(fold(word)) for word in split(text)]


@lru_cache(maxsize=2048)
def read(text: str, code: str) -> tuple[Word, ...]:
    """The words that carry meaning."""
    own = language(code)
    written = split(text)
    plain = [fold(word) for word in written]
    spelled = [singular(word) for word in plain]
    stems = [own.stem(word) for word in plain]
    meanings: dict[int, set[str]] = defaultdict(set)
    phrases: dict[int, range] = {}
    # A word spelled as in the thesaurus takes no meaning from its stem: a "port" is not a « porte ».
    # Only a word that its own language lacks is looked up in the others.
    searches = [own.spellings.find(spelled), own.meanings.find(stems)]
    searches += [language(other).spellings.find(spelled) for other in LANGUAGES if other != code]
    for search in searches:
        settled = set(meanings)
        for span, labels in search:
            for place in span:
                if len(span) > 1 or place not in settled:
                    meanings[place] |= labels
                    phrases[place] = max(phrases.get(place, span), span, key=len)
    empty = own.empty.places(spelled) - {
        place for place, word in enumerate(written) if word.isupper() and len(word) > 1 and not text.isupper()
    }
    return tuple(
        Word(word, plain[at], stems[at], frozenset(meanings.get(at, ())), at, phrases.get(at, range(at, at + 1)))
        for at, word in enumerate(written)
        if at not in empty
    )


def opening(text: str) -> tuple[str, str, str] | None:
    """For "remember that X" and the like: the tool, the language, and X as it was written."""
    text = unicodedata.normalize("NFC", text)
    ends = [found.end() for found in _TOKEN.finditer(text)]
    for code in LANGUAGES:
        start = 0
        for span, labels in language(code).openings.find(forms(text)):
            if span.start != start:
                continue
            if "polite" in labels:
                start = span.stop
            elif span.stop < len(ends):
                return min(labels), code, text[ends[span.stop - 1] :].lstrip("'’").lstrip(" ,:").strip()
    return None


def keys(word: Word) -> set[str]:
    """What full-text search finds this word by."""
    return {word.plain, word.stem, *(f"_{meaning}" for meaning in word.meanings)}
