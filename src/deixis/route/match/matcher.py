"""The matcher on one table."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Protocol

import numpy as np

from deixis.route.bind import by_rules
from deixis.route.bind.draft import Draft
from deixis.route.entries import Entry
from deixis.route.lexicon import Lexicon
from deixis.route.match.head import HEADS, LAYERS, Head
from deixis.route.match.layout import layout_of
from deixis.route.match.offers import is_open, keep_firm
from deixis.route.match.settle import close, settle
from deixis.route.match.view import ACROSS, View, view_of
from deixis.route.read import Reading
from deixis.route.signals import Embedder, Matrix, unit


@dataclass
class _Candidate:
    """A sentence against one tool. Only its last two fields need the sentence's vectors."""

    given: tuple[object, ...]  # what its draft held
    ruled: Draft
    view: View
    vectors: Matrix  # of the layout's texts
    own: Matrix  # the nodes of its slots and its name's words
    choices: Matrix
    nodes: Matrix = field(default_factory=lambda: np.zeros(0, np.float32))  # once they have attended to each other
    agreement: float = 0.0


class PieceEncoder(Protocol):
    def start(self, text: str) -> None: ...

    def states(self, text: str) -> tuple[Matrix, list[range]]:
        """A vector for each piece of a text, and the characters that it stands for."""


def pooling(reading: Reading, pieces: Sequence[range]) -> Matrix:
    """Tokens × pieces: the mean of a token's pieces, less the sentence's mean, which they all share."""
    starts, stops = np.array([(piece.start, piece.stop) for piece in pieces]).T
    places = np.array([(place.start, place.stop) for place in reading.plain_places])
    inside = np.asarray((starts < places[:, 1:]) & (places[:, :1] < stops), np.float32)
    counts = inside.sum(axis=1, keepdims=True)
    return np.asarray(inside / np.maximum(counts, 1) - (counts > 0) / np.float32(len(pieces)), np.float32)


class Matcher:
    def __init__(
        self, head: Head, encoder: PieceEncoder, texts: Embedder, entries: Sequence[Entry], tools: Matrix,
        lexicon: Lexicon,
    ) -> None:  # fmt: skip
        """`tools` has a vector for each entry; `texts` encodes those of their slots and options."""
        self._use(head, encoder)
        layouts = [layout_of(entry, lexicon) for entry in entries]
        rows = {text: at for at, text in enumerate(dict.fromkeys(text for one in layouts for text in one.texts))}
        self._vectors = texts.encode(list(rows)) if rows else tools[:0]
        self._known = {
            id(entry): (layout, tool[None], np.array([rows[text] for text in layout.texts], np.intp))
            for entry, layout, tool in zip(entries, layouts, tools, strict=True)
        }

    def _use(self, head: Head, encoder: PieceEncoder) -> None:
        self._head, self._encoder = head, encoder
        padding = np.repeat(np.array([[-1e4, 0]], np.float32), LAYERS * HEADS, axis=1)  # which nothing attends to
        self._relations = np.concatenate([head.weights["relations"], padding])
        self._texts = lru_cache(maxsize=256)(self._texts_of)
        self._note = f"encoded {id(head)}"  # where a reading keeps its vectors

    def using(self, head: Head, encoder: PieceEncoder) -> "Matcher":
        """Another on the same table."""
        other = copy(self)
        other._use(head, encoder)
        return other

    def _texts_of(self, entry: int) -> tuple[Matrix, Matrix, Matrix, Matrix]:
        """The vectors of an entry's texts, and what they add to the nodes of its slots, its choices and its words."""
        layout, _, rows = self._known[entry]
        vectors, heard = self._vectors[rows], self._head.heard
        size, asked = len(layout.slots), len(layout.slots) + len(layout.choices)
        return (
            vectors,
            heard("slot", vectors[:size]),
            heard("choice", vectors[size:asked]),
            heard("word", vectors[asked:]),
        )

    def expect(self, reading: Reading) -> None:
        if self._note not in reading.notes:
            self._encoder.start(reading.plain)

    def prepare(self, draft: Draft) -> None:
        self._candidate(draft)

    def _candidate(self, draft: Draft) -> _Candidate:
        key = f"candidate {id(self._head)} {id(draft.entry)}"
        found: _Candidate | None = draft.reading.notes.get(key)
        if found and found.given == (draft.values, draft.missing, draft.used, draft.context):
            return found
        head, layout = self._head, self._known[id(draft.entry)][0]
        ruled, firm = by_rules(draft.copy()), draft.copy()
        vectors, slots, choices, words = self._texts(id(draft.entry))
        keep_firm(firm, ruled, layout)
        view = view_of(firm, ruled, layout)
        own = [head.linear("slot", view.slots) + slots, head.linear("word", view.words) + words]
        found = draft.reading.notes[key] = _Candidate(
            (dict(draft.values), dict(draft.missing), set(draft.used), draft.context), ruled, view, vectors,
            np.concatenate(own), head.linear("choice", view.choices) + choices,
        )  # fmt: skip
        return found

    def _encoded(self, reading: Reading) -> tuple[Matrix, Matrix, Matrix]:
        """The sentence's vector, its tokens', and what those add to their nodes."""
        if self._note not in reading.notes:
            states, pieces = self._encoder.states(reading.plain)
            tokens = unit(pooling(reading, pieces) @ states)
            reading.notes[self._note] = unit(states.sum(axis=0))[None], tokens, self._head.heard("token", tokens)
        encoded: tuple[Matrix, Matrix, Matrix] = reading.notes[self._note]
        return encoded

    def compare(self, drafts: Sequence[Draft]) -> None:
        head, candidates = self._head, [self._candidate(draft) for draft in drafts]
        sentence, tokens, heard = self._encoded(drafts[0].reading)
        tools = np.concatenate([self._known[id(draft.entry)][1] for draft in drafts])
        views, sentences = [one.view for one in candidates], sentence.repeat(len(drafts), axis=0)
        size = max(len(view.relations) for view in views)
        nodes, vectors = (np.zeros((len(drafts), size, rows.shape[1]), np.float32) for rows in (heard, tokens))
        relations = np.full((len(drafts), size, size), -1)
        nodes[:, 0] = head.tool_nodes(np.concatenate([view.tool for view in views]), sentences, tools)
        vectors[:, 0], spoken = tools, head.linear("token", np.array([view.tokens for view in views])) + heard
        for at, (one, view) in enumerate(zip(candidates, views, strict=True)):
            stop = len(view.relations)
            nodes[at, 1:stop], relations[at, :stop, :stop] = np.concatenate([one.own, spoken[at]]), view.relations
            vectors[at, 1:stop] = np.concatenate(
                [one.vectors[: len(view.slots)], one.vectors[len(view.pairs) :], tokens]
            )
        nodes = head.mix(nodes, vectors, self._relations[relations], relations >= ACROSS)
        for one, own, agreement in zip(candidates, nodes, head.agreement(nodes[:, 0], sentences, tools), strict=True):
            one.nodes, one.agreement = own[: len(one.view.relations)], float(agreement)

    def fill(self, draft: Draft) -> None:
        head, layout, one = self._head, self._known[id(draft.entry)][0], self._candidate(draft)
        if not len(one.nodes):
            self.compare([draft])
        keep_firm(draft, one.ruled, layout)
        draft.agreement = one.agreement
        if any(is_open(draft, slot) for slot in layout.slots):
            tokens, slots = self._encoded(draft.reading)[1], one.nodes[1 : 1 + len(layout.slots)]
            choices, spoken = slots[[choice.slot for choice in layout.choices]] + one.choices, one.nodes[-len(tokens) :]
            likeness = one.vectors[: len(one.view.pairs)] @ tokens.T
            points = head.point(
                np.concatenate([slots, choices]), head.linear("offer", spoken), one.view.pairs, likeness
            )
            settle(draft, one.ruled, layout, points, head.linear("rest", slots), head.linear("spare", spoken))
        elif layout.slots:
            close(draft, one.ruled)
