"""One language's pack, compiled for look-up."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

from deixis.packs.load import listed
from deixis.route.cues import Cues
from deixis.route.text import fold, words

Phrase = tuple[str, ...]


@dataclass(slots=True)
class Sense:
    """What a word or a phrase can mean."""

    verbs: set[str] = field(default_factory=set)
    hints: set[str] = field(default_factory=set)
    things: set[str] = field(default_factory=set)


def phrase(text: str) -> Phrase:
    return tuple(word for part in text.split() for word in (words(part) or [part]))


class Language:
    def __init__(
        self, code: str, grammar: Mapping[str, Any], actions: Mapping[str, Any], things: Mapping[str, list[str]]
    ) -> None:
        self.code, self.grammar = code, grammar
        self.nouns = {thing: nouns[0] for thing, nouns in things.items() if nouns}
        self.small = {name: frozenset(fold(text).split()) for name, text in grammar["words"].items()}
        self.ordinals = [fold(entry).split("/") for entry in grammar["words"]["ordinals"].split()]
        self.misheard = {phrase(heard): meant for heard, meant in actions.get("misheard", {}).items()}
        self.senses: dict[Phrase, Sense] = {}
        for part in ("verbs", "hints"):
            for action, text in actions[part].items():
                for entry in listed(text):
                    getattr(self.senses.setdefault(phrase(entry), Sense()), part).add(action)
        for thing, nouns in things.items():
            for noun in nouns:
                self.senses.setdefault(phrase(noun), Sense()).things.add(thing)
        self.verbs = {entry[0] for entry, sense in self.senses.items() if sense.verbs}
        self.vocabulary = {word for entry in self.senses for word in entry}
        self.openings = {entry[:size] for entry in self.senses for size in range(1, len(entry))}
        self._endings = [rule.split(">") for rule in grammar["endings"].split()]
        self.past_endings = tuple(grammar["past_endings"].split())
        self.past_forms = _forms(grammar["forms"])
        self._irregular = _forms(grammar.get("present", {})) | self.past_forms
        self.lemmas = lru_cache(maxsize=8192)(self._lemmas)

        numbers = grammar["numbers"]
        self.numbers = {fold(word): int(value) for word, value in (p.split("=") for p in numbers["values"].split())}
        self.vague_numbers = frozenset(numbers["vague"].split())
        self.units = {phrase(entry): unit for unit, text in grammar["units"].items() for entry in listed(text)}
        self.amounts = {phrase(entry): amount.split() for entry, amount in grammar["amounts"].items()}
        self.amount_openers = {entry[0] for entry in self.amounts}
        self.phrases = {
            name: [phrase(entry) for entry in listed(text)]
            for name, text in (grammar["clock"] | numbers).items()
            if name in ("morning", "afternoon", "hour", "and_a_half", "idioms", "no_units", "before_units")
        }

    @cached_property
    def cues(self) -> Cues:
        return Cues(self.grammar["cues"])

    def _lemmas(self, word: str) -> tuple[str, ...]:
        """The word itself, and the known base forms that it may be a form of."""
        if word in self.small["function"]:
            return (word,)
        return tuple(dict.fromkeys([word, *(base for base in self._bases(word) if base in self.vocabulary)]))

    def _bases(self, word: str) -> Iterator[str]:
        if word in self._irregular:
            yield self._irregular[word]
        for ending, replacement in self._endings:
            if word.endswith(ending) and len(word) - len(ending) + len(replacement) >= 3 - (ending == "s"):
                yield word.removesuffix(ending) + replacement

    def mistyped(self, word: str) -> str:
        """The one verb that this is, but for two letters swapped or one doubled or not. Any other slip is a word."""
        if not 6 <= len(word) <= 20:
            return ""
        slips = {word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(1, len(word) - 1)}
        slips |= {word[: at + 1] + word[at:] for at in range(1, len(word))}
        slips |= {word[:at] + word[at + 1 :] for at in range(1, len(word)) if word[at] == word[at - 1]}
        verbs = [slip for slip in slips - {word} if not self.verbs.isdisjoint(self._lemmas(slip))]
        return verbs[0] if len(verbs) == 1 else ""

    def knows(self, word: str) -> bool:
        return any((lemma,) in self.senses for lemma in self.lemmas(word))


def _forms(table: Mapping[str, str]) -> dict[str, str]:
    return {form: fold(base) for base, text in table.items() for form in fold(text).split()}
