"""The owner's examples: the nearest one, and a kernel ridge classifier over all of them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from math import log

import numpy as np

from deixis.route.entries import Entry
from deixis.route.read import Reading
from deixis.route.signals import Embedder, Matrix, Query, unit
from deixis.route.tokens import Token

Example = tuple[str, Reading]  # a tool's id, and a sentence for it
MOST = 3000  # the latest examples that the classifier is fitted on


def _grams(tokens: list[Token]) -> dict[str, float]:
    words = [token.stem or token.kind for token in tokens if token.kind != "mark"]
    grams = {f"{one} {two}": 0.6 for one, two in pairwise(["^", *words])}
    for token in tokens:
        padded = f"<{token.text}>" if token.content and token.kind == "word" else ""
        grams |= {f"'{padded[at : at + 4]}": 0.4 for at in range(len(padded) - 3)}
        grams |= {f"#{thing}": 0.5 for thing in token.things} | {f"!{action}": 0.4 for action in token.actions}
    return grams | dict.fromkeys(words, 1.0)


class Spelling:
    """TF-IDF cosines between a sentence and a fixed list of them."""

    def __init__(self, sentences: Sequence[list[Token]]) -> None:
        self.size = len(sentences)
        grams = [_grams(tokens) for tokens in sentences]
        self._counts = Counter(gram for one in grams for gram in one)
        postings: dict[str, list[tuple[int, float]]] = defaultdict(list)
        for row, one in enumerate(grams):
            for gram, weight in self._weighed(one).items():
                postings[gram].append((row, weight))
        self._postings = {
            gram: (np.array([row for row, _ in found]), np.array([weight for _, weight in found], np.float32))
            for gram, found in postings.items()
        }

    def _weighed(self, grams: dict[str, float]) -> dict[str, float]:
        weights = {
            gram: weight * (1 + log((self.size + 1) / (self._counts[gram] + 1))) for gram, weight in grams.items()
        }
        norm = sum(weight * weight for weight in weights.values()) ** 0.5
        return {gram: weight / norm for gram, weight in weights.items()}

    def cosines(self, tokens: list[Token]) -> Matrix:
        total = np.zeros(self.size, np.float32)
        for gram, weight in self._weighed(_grams(tokens)).items():
            if found := self._postings.get(gram):
                total[found[0]] += weight * found[1]
        return total

    def gram(self) -> Matrix:
        total = np.eye(self.size, dtype=np.float32)
        for rows, weights in self._postings.values():
            if len(rows) > 1:
                total[rows[:, None], rows] += np.outer(weights, weights)
        np.fill_diagonal(total, 1)
        return total


class Lessons:
    """The examples, sorted by tool, each tool's own text counting as one more."""

    def __init__(self, entries: Sequence[Entry], examples: Sequence[Example], declared: dict[str, list[Token]]) -> None:
        by_tool: dict[str, list[tuple[str, list[Token]]]] = defaultdict(list)
        for tool, reading in examples[-MOST:]:
            by_tool[tool].append((reading.plain, reading.tokens))
        self.counts = np.array([len(by_tool.get(entry.tool.id, ())) for entry in entries], np.float32)
        texts = {entry.tool.id: entry.texts[1] for entry in reversed(entries)}
        tools = {tool: column for column, tool in enumerate(declared)}
        rows = [(tools[tool], *row) for tool in tools for row in [(texts[tool], declared[tool]), *by_tool[tool]]]
        self.texts = [text for _, text, _ in rows]
        self.labels = np.array([label for label, _, _ in rows])
        self.starts = np.flatnonzero(np.diff(self.labels, prepend=-1))
        self.columns = np.array([tools[entry.tool.id] for entry in entries])
        self.spelling = Spelling([tokens for _, _, tokens in rows])
        self.gram = self.spelling.gram()


class Examples:
    features = ("taught", "count", "head", "nearest", "centre", "spelling")

    def __init__(self, name: str, costly: bool, embedder: Embedder, lessons: Lessons, vectors: Matrix) -> None:
        self.name, self.costly, self._embedder, self._lessons, self._vectors = name, costly, embedder, lessons, vectors
        self._centres = unit(np.add.reduceat(vectors, lessons.starts))
        kernel = self._kernel(vectors @ vectors.T, lessons.gram) + 0.3 * np.eye(len(vectors), dtype=np.float32)
        wanted = np.asarray(lessons.labels[:, None] == np.arange(len(lessons.starts)), np.float32)
        self._weights = np.linalg.solve(kernel, wanted)

    def _kernel(self, meaning: Matrix, spelling: Matrix) -> Matrix:
        return np.asarray((1.0 if self.costly else 0.4) * np.exp(2 * meaning - 2) + 0.7 * spelling, np.float32)

    def score(self, query: Query) -> Matrix:
        lessons, vector = self._lessons, query.vector(self._embedder)
        meaning, spelling = self._vectors @ vector, lessons.spelling.cosines(query.reading.tokens)
        by_tool = [
            self._kernel(meaning, spelling) @ self._weights,
            np.maximum.reduceat(meaning, lessons.starts),
            self._centres @ vector,
            np.maximum.reduceat(spelling, lessons.starts),
        ]
        taught = lessons.counts > 0
        return np.vstack(
            [taught, np.log1p(lessons.counts), np.array(by_tool)[:, lessons.columns] * taught], dtype=np.float32
        )
