"""The matcher's network: attention over a tool, its slots and a sentence's tokens, then a pointer for each slot.

Training runs this same code on PyTorch's tensors, by overriding the few operations that differ.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from deixis.route.signals import softmax

LAYERS, HEADS = 2, 4
WINDOW = 5  # a token is judged with how like its slot are the three before it, itself and the next
START, INSIDE, END, CUE, OWNER = range(5)
LOUDNESS = 10  # unit vectors are scaled to weigh about as much as the other features

Array = Any  # NumPy's or PyTorch's


class Head:
    def __init__(self, weights: Mapping[str, Array]) -> None:
        self.weights = weights

    def linear(self, name: str, rows: Array) -> Array:
        flat = rows.reshape(-1, rows.shape[-1]) @ self.weights[name]  # one product, rather than one for each case
        flat += self.weights[f"{name}.bias"]
        return flat.reshape(*rows.shape[:-1], flat.shape[-1])

    def join(self, parts: Sequence[Array]) -> Array:
        return np.concatenate(parts, axis=-1)

    def norm(self, rows: Array) -> Array:
        return rows * ((rows * rows).sum(-1, keepdims=True) / rows.shape[-1] + 1e-5) ** -0.5

    def attend(self, query: Array, key: Array, value: Array, bias: Array) -> Array:
        return softmax(query @ key.swapaxes(-1, -2) * query.shape[-1] ** -0.5 + bias) @ value

    def rectified(self, rows: Array) -> Array:
        return np.maximum(rows, 0, out=rows)

    def peak(self, rows: Array) -> Array:
        return rows.max(-1, keepdims=True)

    def nodes(self, kind: str, rows: Array, vectors: Array) -> Array:
        """`kind` is tool, slot, word, token or choice."""
        return self.linear(kind, rows) + self.heard(kind, vectors)

    def heard(self, kind: str, vectors: Array) -> Array:
        return self.linear(f"{kind}.vector", LOUDNESS * vectors)

    def tool_nodes(self, rows: Array, sentence: Array, tool: Array) -> Array:
        both = sentence * tool
        return self.nodes("tool", rows, self.join([sentence, tool, LOUDNESS * both, both.sum(-1)[..., None] / 2]))

    def mix(self, nodes: Array, vectors: Array, relations: Array, across: Array) -> Array:
        """`nodes` and the encoder's `vectors` are cases × nodes × width. For each two nodes, `relations` has their
        relation's weights, and `across` whether one is of the tool and the other of the sentence.
        """
        cases, size, width = nodes.shape
        likeness, half = LOUDNESS / 2 * vectors @ vectors.swapaxes(1, 2), LAYERS * HEADS
        nodes = nodes + self.linear("nearest", self.peak(likeness * across))
        biases = (relations[..., :half] + relations[..., half:] * likeness[..., None]).swapaxes(1, 3).swapaxes(2, 3)
        for layer in range(LAYERS):
            parts = self.linear(f"{layer}.look", self.norm(nodes)).reshape(cases, size, 3 * HEADS, -1).swapaxes(1, 2)
            query, key, value = (parts[:, at * HEADS : (at + 1) * HEADS] for at in range(3))
            seen = self.attend(query, key, value, biases[:, layer * HEADS : (layer + 1) * HEADS])
            nodes = nodes + self.linear(f"{layer}.merge", seen.swapaxes(1, 2).reshape(cases, size, width))
            nodes = nodes + self.linear(
                f"{layer}.narrow", self.rectified(self.linear(f"{layer}.widen", self.norm(nodes)))
            )
        return self.norm(nodes)

    def agreement(self, tool_node: Array, sentence: Array, tool: Array) -> Array:
        """The log-odds that this tool is asked for, against none."""
        return self.linear("agreement", tool_node)[..., 0] + LOUDNESS * ((sentence * tool).sum(-1) - 0.5)

    def point(self, asking: Array, offered: Array, pairs: Array, likeness: Array) -> Array:
        """For each slot or choice and each token, five scores: as a value's start, inside and end, as a choice's cue,
        and as this slot's rather than another's. `offered` is the tokens' nodes through the "offer" layer.
        """
        asked, half = self.linear("ask", asking)[:, None], offered.shape[-1] // 2
        size, edge = likeness.shape[1], 0 * likeness[:, :1]
        padded = LOUDNESS / 2 * self.join([edge, edge, edge, likeness, edge])
        ties = self.linear("pair", self.join([pairs, *(padded[:, at : at + size, None] for at in range(WINDOW))]))
        hidden = asked[..., :half] + offered[..., :half] + asked[..., half:] * offered[..., half:] + ties
        return self.linear("point", self.rectified(hidden))


def stretch_scores(points: Array) -> Array:
    """Slots × first token × last token."""
    start, inside, end = points[..., START], points[..., INSIDE], points[..., END]
    upto = inside.cumsum(-1)
    return (start - upto + inside)[..., :, None] + (end + upto)[..., None, :]
