"""What an encoder finds alike: the sentence and the tool's own text, and the pack sentences that the tool inherits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from deixis.route.entries import Entry
from deixis.route.signals import Embedder, Matrix, Query, softmax, unit


@dataclass(frozen=True, eq=False)
class Atlas:
    """The packs' capabilities in one encoder's space."""

    keys: list[str]  # "action.object", or "nothing.kind"
    said: Matrix  # the centre of each one's sentences
    declared: Matrix  # and of its declarations
    words: list[str]  # the terms that its sentences use, separated by spaces

    def grouped(self, part: int) -> Matrix:
        """A column for each action (0) or object (1), with 1 for its capabilities."""
        names = [key.split(".")[part] for key in self.keys]
        return np.asarray(np.array(names)[:, None] == sorted(set(names)), np.float32)


def tool_vectors(entries: Sequence[Entry], embedder: Embedder) -> Matrix:
    """Each of the entries' three texts."""
    vectors = embedder.encode([text for entry in entries for text in entry.texts])
    return np.ascontiguousarray(vectors.reshape(len(entries), 3, -1).transpose(1, 0, 2))


def kinship(entries: Sequence[Entry], spaces: Sequence[tuple[Atlas, Matrix]]) -> Matrix:
    """How near each entry is to each capability, by the encoders and by its action."""
    near = [unit(vectors.sum(axis=0)) @ unit(atlas.said + atlas.declared).T for atlas, vectors in spaces]
    actions = np.array([key.split(".")[0] for key in spaces[0][0].keys])
    agrees = np.array([(actions[:, None] == np.array([*entry.actions], str)).any(axis=1) for entry in entries])
    return np.asarray(np.mean(near, axis=0) + 0.06 * agrees - (actions == "nothing"), np.float32)


def inherited_words(kin: Matrix, atlas: Atlas) -> list[frozenset[str]]:
    """The words of the capabilities that each entry plainly has."""
    floors = np.maximum(kin.max(axis=1) - 0.08, 0.5)
    rows = (np.flatnonzero(row >= floor) for row, floor in zip(kin, floors, strict=True))
    return [frozenset(term for column in row for term in atlas.words[column].split()) for row in rows]


class Likeness:
    features = ("text", "text_with_server", "text_at_length")

    def __init__(self, name: str, costly: bool, embedder: Embedder, vectors: Matrix) -> None:
        self.name, self.costly, self._embedder, self._vectors = name, costly, embedder, vectors

    def score(self, query: Query) -> Matrix:
        return self._vectors @ query.vector(self._embedder)


class Inheritance:
    features = ("sentences", "mass", "expected", "action", "object", "covered", "nearest", "nothing")

    def __init__(self, name: str, costly: bool, embedder: Embedder, atlas: Atlas, kin: Matrix) -> None:
        self.name, self.costly, self._embedder, self._said = name, costly, embedder, atlas.said
        self._covered = kin.max(axis=1)
        shares = softmax(kin / 0.04)
        self._centres = unit(shares @ atlas.said)
        by_action, by_object = atlas.grouped(0), atlas.grouped(1)
        # A row for each capability, so that a sentence only reads those of the few that it is near.
        views = [
            np.exp((kin - self._covered[:, None]) / 0.07),
            kin,
            *((shares @ by) @ by.T for by in (by_action, by_object)),
        ]
        self._views = np.ascontiguousarray(np.concatenate(views).T, np.float32)
        self._nothing = np.array([key.startswith("nothing.") for key in atlas.keys], np.float32)

    def score(self, query: Query) -> Matrix:
        vector = query.vector(self._embedder)
        near = self._said @ vector
        shares = softmax(near / 0.05)
        top = shares.argpartition(-12)[-12:]
        rows = np.empty((len(self.features), len(self._covered)), np.float32)
        rows[0] = self._centres @ vector
        rows[1:5] = (shares[top] @ self._views[top]).reshape(4, -1)
        rows[1], rows[3:5] = np.log(rows[1] + 0.003), np.log(rows[3:5] + 0.003)
        rows[5], rows[6], rows[7] = self._covered, near.max(), np.log(shares @ self._nothing + 0.003)
        return rows
