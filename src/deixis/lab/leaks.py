"""Sentences that the router has, in effect, already seen."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from rapidfuzz import fuzz, process

from deixis.lab.cases import Case, CaseSet
from deixis.lab.variants import Setup
from deixis.packs.load import capabilities
from deixis.route.index import outline
from deixis.route.names import WHOLE
from deixis.route.read import Reading
from deixis.route.text import words
from deixis.table.model import Table

NEAR = 90  # of 100, by letters
SHORTEST = 6  # words. Anyone words a shorter order as the packs do, so only the owner's examples count against it
_LONGEST_VALUE = 3  # words in the place of a paraphrase's {name}


@dataclass(frozen=True)
class Leak:
    case: Case
    cause: str  # it quotes nothing
    source: str = ""  # the sentence that it copies


class Corpus:
    """Sentences, some with {placeholders}, among which to look for copies."""

    def __init__(self, sentences: Sequence[str]) -> None:
        self._sentences = sentences
        self._lines = [_line(re.sub(r"\{\w+\}", " ", one)) for one in sentences]

    def nearest(self, text: str) -> tuple[str, str] | None:
        """How the text copies one of them, and which."""
        line, near = _line(text), None
        for _, score, at in process.extract(line, self._lines, scorer=fuzz.ratio, limit=40, score_cutoff=60):
            sentence = self._sentences[at]
            if score == 100 or _fills(line, sentence):
                return "copies", sentence
            if score >= NEAR or sorted(line.split()) == sorted(self._lines[at].split()):
                near = near or ("nearly copies", sentence)
        return near


def _line(text: str) -> str:
    return " ".join("0" if word.isdigit() else word for word in words(text))


def _fills(line: str, template: str) -> bool:
    pieces = ["".join(f"{word} " for word in _line(piece).split()) for piece in re.split(r"\{\w+\}", template)]
    return bool(re.fullmatch(rf"(?:\S+ ){{1,{_LONGEST_VALUE}}}".join(map(re.escape, pieces)), f"{line} "))


@cache
def _paraphrases() -> Corpus:
    return Corpus([line for capability in capabilities() for lines in capability.say.values() for line in lines])


class Taught:
    """What one table's router was given by its owner."""

    def __init__(self, table: Table, setup: Setup) -> None:
        self.table, self._router = table, setup.routing.build(setup.table(table))
        self._ruled, examples = bool(setup.routing.rules), [reading for _, reading in self._router.index.examples]
        self._examples = Corpus([reading.text for reading in examples])
        self._shapes = {_shape(reading): reading.text for reading in examples}

    def leak(self, case: Case) -> Leak | None:
        if self._ruled and self._router.decide(case.text).stage == "rule":
            return Leak(case, "a rule takes it")
        if found := self._examples.nearest(case.text):
            return Leak(case, f"it {found[0]} an example", found[1])
        source = self._shapes.get(_shape(self._router.index.reader.read(case.text)))
        return Leak(case, "it copies an example but for a name or a number", source) if source else None


def _shape(reading: Reading) -> tuple[str, ...]:
    """The router's outline keeps a name that says what it names; here every whole name goes."""
    return outline(replace(reading, mentions=[replace(one, opaque=one.quality >= WHOLE) for one in reading.mentions]))


def find_leaks(cases: CaseSet, setup: Setup, against: Sequence[str] = ()) -> list[Leak]:
    """`against` are the sentences of other sets, on which something was tuned."""
    tuned_on, taught, leaks = Corpus(against), None, []
    for case in cases.cases:
        if taught is None or taught.table is not case.table:
            taught = Taught(case.table, setup)
        leak = taught.leak(case)
        if not leak and sum(any(map(str.isalnum, word)) for word in case.text.split()) >= SHORTEST:
            for name, corpus in (
                ("a paraphrase of the packs", _paraphrases()),
                ("a sentence of another set", tuned_on),
            ):
                if not leak and (found := corpus.nearest(case.text)):
                    leak = Leak(case, f"it {found[0]} {name}", found[1])
        leaks += [leak] if leak else []
    return leaks
