"""Training batches drawn from the packs, with each capability's neighbours and opposites as hard negatives."""

import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from deixis.packs.load import capabilities, things
from deixis.packs.replies import LANGUAGES
from deixis.route.phrasing import declared, filled
from deixis.route.text import fold, spaced

_SYLLABLES = ["ka", "lo", "mi", "nor", "ta", "vex", "zu", "ri", "on", "dex", "bo", "sy"]


@dataclass(frozen=True)
class Batch:
    texts: list[str]
    labels: list[int]  # texts with the same label mean the same
    is_tool: list[bool]


class Corpus:
    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        self.capabilities = capabilities()
        self._sentences = [
            [(language, line) for language, lines in capability.say.items() for line in lines]
            for capability in self.capabilities
        ]
        self._neighbours: dict[str, list[int]] = defaultdict(list)
        for label, capability in enumerate(self.capabilities):
            for key in (capability.action, f"#{capability.thing}", *(f"@{domain}" for domain in capability.domains)):
                self._neighbours[key].append(label)
        self._weights = [min(len(sentences), 90) for sentences in self._sentences]
        self._decks: dict[int, list[tuple[str, str]]] = defaultdict(list)

    def batches(self, size: int, sentences: int, tools: int) -> Iterator[Batch]:
        """Endless batches of `size` capabilities, each with some of its sentences and tool declarations."""
        while True:
            rows = []
            for label in self._choose(size):
                rows += [(self._sentence(label), label, False) for _ in range(sentences)]
                if any(self.capabilities[label].tools.values()):
                    rows += [(self._tool(label), label, True) for _ in range(tools)]
            yield Batch(*map(list, zip(*rows, strict=True)))

    def _choose(self, size: int) -> list[int]:
        chosen: dict[int, None] = {}
        while len(chosen) < size:
            seed = self.rng.choices(range(len(self._weights)), self._weights)[0]
            capability = self.capabilities[seed]
            chosen[seed] = None
            for key, count in ((f"#{capability.thing}", 4), (f"@{capability.domains[0]}", 3), (capability.action, 2)):
                pool = self._neighbours[key]
                chosen |= dict.fromkeys(self.rng.choices(pool, [self._weights[label] for label in pool], k=count))
        return list(chosen)[:size]

    def _sentence(self, label: int) -> str:
        if not (deck := self._decks[label]):
            deck += self.rng.sample(self._sentences[label], len(self._sentences[label]))
        language, line = deck.pop()
        text = self._reworded(filled(line, self.capabilities[label], language, self.rng), label, language)
        if self.rng.random() < 0.35:
            text = fold(text)
        return text.rstrip(" ?") if self.rng.random() < 0.2 else text

    def _reworded(self, text: str, label: int, language: str) -> str:
        """Sometimes with another word for the capability's object."""
        nouns = things(language)["words"].get(self.capabilities[label].thing, [])[:6]
        said = [noun for noun in nouns if f" {noun} " in f" {text} "]
        if said and self.rng.random() < 0.25:
            return f" {text} ".replace(f" {max(said, key=len)} ", f" {self.rng.choice(nouns)} ", 1).strip()
        return text

    def _tool(self, label: int) -> str:
        """A declaration as real servers give them: bare, prefixed, or under a server that says what it is for."""
        capability, roll = self.capabilities[label], self.rng.random()
        line = self.rng.choice([line for lines in capability.tools.values() for line in lines])
        brand = "".join(self.rng.choices(_SYLLABLES, k=2))
        if roll < 0.1:
            return declared(line.partition(":")[0])
        if roll < 0.2:
            return declared(f"{brand}_{line}", brand)
        if roll < 0.55:
            nouns = things(self.rng.choice(LANGUAGES))["words"].get(capability.thing, [spaced(capability.thing)])
            return declared(
                line, self.rng.choice([brand, capability.domains[0], f"{brand} {self.rng.choice(nouns[:4])}"])
            )
        return declared(line)
