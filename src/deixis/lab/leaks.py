"""Sentences that the router has, in effect, already seen."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from rapidfuzz import fuzz, process

from deixis.lab.cases import Case, CaseSet
from deixis.lab.variants import Setup
from deixis.packs.load import capabilities
from deixis.route.index import outline
from deixis.route.router import Router
from deixis.route.text import words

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


def find_leaks(cases: CaseSet, setup: Setup, against: Sequence[str] = ()) -> list[Leak]:
    """`against` are the sentences of other sets, on which something was tuned."""
    tuned_on, leaks = Corpus(against), []
    routers: dict[int, tuple[Router, Corpus]] = {}
    for case in cases.cases:
        table = case.table
        if id(table) not in routers:
            own = setup.table(table)
            examples = [example for tool in own.tools.values() for example in tool.examples]
            routers = {id(table): (setup.routing.build(own), Corpus(examples))}
        router, known = routers[id(table)]
        corpora = {"an example": known}
        if len(case.text.replace("?", "").replace("!", "").split()) >= SHORTEST:
            corpora |= {"a paraphrase of the packs": _paraphrases(), "a sentence of another set": tuned_on}
        if leak := _leak(case, router, corpora, bool(setup.routing.rules)):
            leaks.append(leak)
    return leaks


def _leak(case: Case, router: Router, corpora: dict[str, Corpus], ruled: bool) -> Leak | None:
    if ruled and router.decide(case.text).stage == "rule":
        return Leak(case, "a rule takes it")
    for name, corpus in corpora.items():
        if found := corpus.nearest(case.text):
            return Leak(case, f"it {found[0]} {name}", found[1])
    if (shape := outline(router.index.reader.read(case.text))) in router.index.taught:
        source = next(reading.text for _, reading in router.index.examples if outline(reading) == shape)
        return Leak(case, "it copies an example but for a name or a number", source)
    return None
