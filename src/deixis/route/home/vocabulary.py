"""The home packs, compiled for look-up."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from deixis.packs import load
from deixis.packs.replies import LANGUAGES
from deixis.route.cues import Cues
from deixis.route.text import fold, words
from deixis.route.tokens import Token

Tags = frozenset[str]
_LONGEST_PHRASE = 3


@dataclass(frozen=True)
class Skill:
    """What one intent does to one domain."""

    key: str
    intent: str
    domain: str
    tool: str
    verbs: Tags
    also: Tags
    takes: tuple[str, ...]
    step: str


class Words:
    """One language's words for the home."""

    def __init__(self, pack: Mapping[str, Any], rooms: Mapping[str, list[str]]) -> None:
        self._pack = pack
        self.filler = frozenset(words(pack["filler"]))
        self.items = {name: frozenset(fold(text).split()) for name, text in pack["items"].items()}
        self.levels = {fold(word): int(level) for level, text in pack["levels"].items() for word in load.listed(text)}
        self.phrases: dict[tuple[str, ...], Tags] = {}
        for tag, entries in (*rooms.items(), *((tag, load.listed(text)) for tag, text in pack["words"].items())):
            for entry in entries:
                key = tuple(map(singular, words(entry)))
                self.phrases[key] = self.phrases.get(key, frozenset()) | {tag}

    @cached_property
    def patterns(self) -> dict[str, Cues]:
        return {
            section: Cues({key: self._expanded(text) for key, text in self._pack[section].items()})
            for section in ("before", "shapes", "verbs", "wishes", "needs", "lists")
        }

    def _expanded(self, text: str) -> str:
        return re.sub(r"<(\w+)>", lambda piece: f"({self._expanded(self._pack['pieces'][piece[1]])})", text)


def singular(word: str) -> str:
    return word[:-1] if len(word) > 2 and word.endswith(("s", "x")) else word


def _sets(table: Mapping[str, str]) -> dict[str, Tags]:
    return {name: frozenset(text.split()) for name, text in table.items()}


class Vocabulary:
    def __init__(self) -> None:
        pack = load.read("home.toml")
        self.skills = {
            key: Skill(
                key, row["intent"], row["domain"], row["tool"], frozenset(row.get("verbs", "").split()),
                frozenset(row.get("also", "").split()), tuple(row.get("takes", "").split()), row.get("step", ""),
            )
            for key, row in pack["skills"].items()
        }  # fmt: skip
        self.sorts, self.classes, self.near, self.groups = (
            _sets(pack[name]) for name in ("sorts", "classes", "near", "groups")
        )
        self.broad: dict[str, str] = {domain: text.split()[0] for domain, text in pack["sorts"].items()}
        self.nouns = frozenset[str]().union(*self.sorts.values())
        self.actions = frozenset[str]().union(*(skill.verbs | skill.also for skill in self.skills.values()))
        self.languages = {code: Words(load.read(f"{code}/home.toml"), load.things(code)["rooms"]) for code in LANGUAGES}

    def tags(self, tokens: Sequence[Token], languages: Iterable[str] = LANGUAGES) -> list[Tags]:
        """The sorts, places and sides that each token says. The longest phrase wins."""
        tables = [self.languages[code].phrases for code in languages]
        found: list[Tags] = [frozenset()] * len(tokens)
        said, at = [singular(token.text) for token in tokens], 0
        while at < len(tokens):
            for size in range(min(_LONGEST_PHRASE, len(tokens) - at), 0, -1):
                if tags := next(filter(None, (table.get(tuple(said[at : at + size])) for table in tables)), None):
                    found[at : at + size] = [tags] * size
                    break
            at += size
        return found


@cache
def vocabulary() -> Vocabulary:
    return Vocabulary()
