"""The matcher on one table."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from deixis.route.bind.draft import Draft
from deixis.route.entries import Entry
from deixis.route.lexicon import Lexicon
from deixis.route.match.head import Head
from deixis.route.match.layout import layout_of
from deixis.route.match.offers import keep_firm
from deixis.route.match.settle import settle
from deixis.route.match.view import ACROSS, view_of
from deixis.route.read import Reading
from deixis.route.signals import Embedder, Matrix, unit


class PieceEncoder(Protocol):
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

    def _encoded(self, reading: Reading) -> tuple[Matrix, Matrix]:
        if "encoded" not in reading.notes:
            states, pieces = self._encoder.states(reading.plain)
            reading.notes["encoded"] = unit(states.sum(axis=0))[None], unit(pooling(reading, pieces) @ states)
        encoded: tuple[Matrix, Matrix] = reading.notes["encoded"]
        return encoded

    def fill(self, draft: Draft, ruled: Draft) -> None:
        head, (layout, tool, rows) = self._head, self._known[id(draft.entry)]
        (sentence, tokens), vectors, size = self._encoded(draft.reading), self._vectors[rows], len(layout.slots)
        keep_firm(draft, ruled, layout)
        view = view_of(draft, ruled, layout)
        first, asked = 1 + size + len(layout.words), size + len(layout.choices)
        inputs = [
            head.tool_nodes(view.tool, sentence, tool),
            head.nodes("slot", view.slots, vectors[:size]),
            head.nodes("word", view.words, vectors[asked:]),
            head.nodes("token", view.tokens, tokens),
        ]
        encoded, relations = np.concatenate([tool, vectors[:size], vectors[asked:], tokens]), view.relations[None]
        weights = head.weights["relations"][relations]
        nodes = head.mix(np.concatenate(inputs)[None], encoded[None], weights, relations >= ACROSS)[0]
        draft.agreement = float(head.agreement(nodes[:1], sentence, tool)[0])
        if size:
            slots = nodes[1 : 1 + size]
            choices = slots[[one.slot for one in layout.choices]] + head.nodes(
                "choice", view.choices, vectors[size:asked]
            )
            offered = head.linear("offer", nodes[first:])
            points = head.point(np.concatenate([slots, choices]), offered, view.pairs, vectors[:asked] @ tokens.T)
            settle(draft, ruled, layout, points, head.linear("rest", slots), head.linear("spare", nodes[first:]))
