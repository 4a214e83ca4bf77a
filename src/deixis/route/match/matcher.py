"""The matcher on one table."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from deixis.route.bind import by_rules
from deixis.route.bind.draft import Draft
from deixis.route.entries import Entry
from deixis.route.lexicon import Lexicon
from deixis.route.match.head import Head
from deixis.route.match.layout import layout_of
from deixis.route.match.offers import keep_firm
from deixis.route.match.settle import settle
from deixis.route.match.view import ACROSS, View, view_of
from deixis.route.read import Reading
from deixis.route.signals import Embedder, Matrix, unit


class _Prepared(NamedTuple):
    """All of a candidate that does not need the sentence's vectors."""

    given: tuple[object, ...]  # what its draft held
    ruled: Draft
    view: View
    vectors: Matrix  # of the layout's texts
    own: Matrix  # the nodes of its slots and its name's words
    tokens: Matrix
    choices: Matrix
    relations: Matrix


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
        self._head, self._encoder = head, encoder
        layouts = [layout_of(entry, lexicon) for entry in entries]
        rows = {text: at for at, text in enumerate(dict.fromkeys(text for one in layouts for text in one.texts))}
        self._vectors = texts.encode(list(rows)) if rows else tools[:0]
        self._known = {
            id(entry): (layout, tool[None], np.array([rows[text] for text in layout.texts], np.intp))
            for entry, layout, tool in zip(entries, layouts, tools, strict=True)
        }

    def expect(self, reading: Reading) -> None:
        if "encoded" not in reading.notes:
            self._encoder.start(reading.plain)

    def prepare(self, draft: Draft) -> None:
        draft.reading.notes[f"prepared {id(draft.entry)}"] = self._prepared(draft)

    def _prepared(self, draft: Draft) -> _Prepared:
        found: _Prepared | None = draft.reading.notes.pop(f"prepared {id(draft.entry)}", None)
        if found and found.given == (draft.values, draft.missing, draft.used):
            return found
        head, (layout, _, rows) = self._head, self._known[id(draft.entry)]
        ruled, firm, vectors = by_rules(draft.copy()), draft.copy(), self._vectors[rows]
        keep_firm(firm, ruled, layout)
        view, size, asked = view_of(firm, ruled, layout), len(layout.slots), len(layout.slots) + len(layout.choices)
        own = [head.nodes("slot", view.slots, vectors[:size]), head.nodes("word", view.words, vectors[asked:])]
        return _Prepared(
            (dict(draft.values), dict(draft.missing), set(draft.used)), ruled, view, vectors, np.concatenate(own),
            head.linear("token", view.tokens), head.nodes("choice", view.choices, vectors[size:asked]),
            head.weights["relations"][view.relations[None]],
        )  # fmt: skip

    def _encoded(self, reading: Reading) -> tuple[Matrix, Matrix, Matrix]:
        """The sentence's vector, its tokens', and what those add to their nodes."""
        if "encoded" not in reading.notes:
            states, pieces = self._encoder.states(reading.plain)
            tokens = unit(pooling(reading, pieces) @ states)
            reading.notes["encoded"] = unit(states.sum(axis=0))[None], tokens, self._head.heard("token", tokens)
        encoded: tuple[Matrix, Matrix, Matrix] = reading.notes["encoded"]
        return encoded

    def fill(self, draft: Draft) -> None:
        head, (layout, tool, _), ready = self._head, self._known[id(draft.entry)], self._prepared(draft)
        (sentence, tokens, heard), view, vectors = self._encoded(draft.reading), ready.view, ready.vectors
        keep_firm(draft, ready.ruled, layout)
        size = len(layout.slots)
        first, asked = 1 + size + len(layout.words), size + len(layout.choices)
        inputs = np.concatenate([head.tool_nodes(view.tool, sentence, tool), ready.own, ready.tokens + heard])
        encoded = np.concatenate([tool, vectors[:size], vectors[asked:], tokens])
        nodes = head.mix(inputs[None], encoded[None], ready.relations, view.relations[None] >= ACROSS)[0]
        draft.agreement = float(head.agreement(nodes[:1], sentence, tool)[0])
        if size:
            slots = nodes[1 : 1 + size]
            choices = slots[[one.slot for one in layout.choices]] + ready.choices
            offered = head.linear("offer", nodes[first:])
            points = head.point(np.concatenate([slots, choices]), offered, view.pairs, vectors[:asked] @ tokens.T)
            settle(draft, ready.ruled, layout, points, head.linear("rest", slots), head.linear("spare", nodes[first:]))
