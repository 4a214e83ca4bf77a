"""The matcher's losses on a batch. Needs the "train" extra."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby
from random import Random
from typing import Any, Protocol

import numpy as np
import torch
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from deixis.route.match.head import CUE, HEADS, LAYERS, OWNER, Head, stretch_scores
from deixis.route.match.matcher import pooling
from deixis.route.match.view import ACROSS, View, view_of
from deixis.train.drills import Batch
from deixis.train.targets import Target, targets
from deixis.train.tuned import pooled

RIVALS = 3  # wrong tools that each sentence is read against
_NEVER = -1e4


class Learner(Protocol):
    """An encoder under training."""

    def parameters(self) -> list[Any]: ...

    def places(self, text: str) -> list[range]: ...

    def states(self, texts: Sequence[str]) -> tuple[Any, list[int]]: ...

    def encode(self, texts: Sequence[str]) -> Any: ...


@dataclass(frozen=True)
class _Pair:
    """A sentence against one of the batch's tools."""

    drill: int
    column: int
    view: View
    targets: list[Target]  # none unless it is the tool meant


@dataclass(frozen=True)
class _Encoded:
    sentences: Any
    tools: Any
    tokens: Any  # of all the sentences, end to end
    token_rows: list[range]  # for each sentence
    texts: Any  # of slots and options
    text_rows: list[list[int]]  # for each tool


def _encode(model: Learner, batch: Batch, rng: Random) -> _Encoded:
    """A tool is read through any one of its texts; in use it is their mean."""
    readings = [drill.reading for drill in batch.drills]
    tools = [rng.choices(entry.texts, (1, 3, 1))[0] for entry in batch.entries]
    rows = {text: at for at, text in enumerate(dict.fromkeys(text for one in batch.layouts for text in one.texts))}
    texts = [
        text.partition(":")[0] or text if rng.random() < 0.1 else text for text in rows
    ]  # a slot may be undescribed
    states, sizes = model.states([reading.plain for reading in readings])
    vectors = model.encode([*tools, *texts]).split([len(tools), len(rows)])
    means = torch.block_diag(*(torch.from_numpy(pooling(one, model.places(one.plain))) for one in readings))
    tokens = functional.normalize(means @ states, eps=1e-6)
    stops = list(accumulate(len(reading.tokens) for reading in readings))
    text_rows = [[rows[text] for text in layout.texts] for layout in batch.layouts]
    token_rows = list(map(range, [0, *stops], stops))
    return _Encoded(pooled(states, sizes), vectors[0], tokens, token_rows, vectors[1], text_rows)


def _pairs(batch: Batch, likeness: Any) -> Iterator[_Pair]:
    """Each sentence against its tool, then against the wrong ones that the encoder likes best."""
    for number, drill in enumerate(batch.drills):
        wrong = [at for at in likeness[number].argsort(descending=True).tolist() if at not in drill.accepted]
        for column in [*([] if drill.meant is None else [drill.meant]), *wrong[:RIVALS]]:
            (draft, ruled), layout = batch.drafts(drill, column), batch.layouts[column]
            wanted = targets(draft, ruled, layout, drill.args) if column == drill.meant else []
            yield _Pair(number, column, view_of(draft, ruled, layout), wanted)


def _rows(table: Any, rows: Sequence[int]) -> Any:
    return table.index_select(0, torch.tensor(rows, dtype=torch.long))


def _stacked(arrays: Sequence[Any]) -> Any:
    return torch.from_numpy(np.concatenate(arrays))


def _mixed(head: Head, pairs: list[_Pair], encoded: _Encoded) -> tuple[Any, Any]:
    """Each pair's agreement, and its nodes, padded."""
    views, texts = [pair.view for pair in pairs], [encoded.text_rows[pair.column] for pair in pairs]
    sentences, tools = (
        _rows(encoded.sentences, [p.drill for p in pairs]),
        _rows(encoded.tools, [p.column for p in pairs]),
    )
    sided = list(zip(views, texts, strict=True))
    slots = _rows(encoded.texts, [row for view, rows in sided for row in rows[: len(view.slots)]])
    words = _rows(encoded.texts, [row for view, rows in sided for row in rows[len(view.pairs) :]])
    tokens = _rows(encoded.tokens, [row for pair in pairs for row in encoded.token_rows[pair.drill]])
    flat = torch.cat([
        head.tool_nodes(_stacked([view.tool for view in views]), sentences, tools),
        head.nodes("slot", _stacked([view.slots for view in views]), slots),
        head.nodes("word", _stacked([view.words for view in views]), words),
        head.nodes("token", _stacked([view.tokens for view in views]), tokens),
    ])  # fmt: skip
    size = max(len(view.relations) for view in views)
    order, relations = np.zeros((len(pairs), size), np.intp), np.full((len(pairs), size, size), -1)
    starts = np.cumsum([0, len(pairs), len(slots), len(words)])
    for at, view in enumerate(views):
        own, stops = len(view.relations), np.add(starts, [1, len(view.slots), len(view.words), len(view.tokens)])
        order[at, :own] = [row for start, stop in zip(starts, stops, strict=True) for row in range(start, stop)]
        relations[at, :own, :own], starts = view.relations, stops
    padding = torch.cat([torch.full([1, LAYERS * HEADS], _NEVER), torch.zeros(1, LAYERS * HEADS)], 1)
    weights = _spread(torch.cat([padding, head.weights["relations"]]), relations + 1)
    vectors = _spread(torch.cat([tools, slots, words, tokens]), order)
    nodes = head.mix(_spread(flat, order), vectors, weights, torch.from_numpy(relations >= ACROSS))
    return head.agreement(nodes[:, 0], sentences, tools), nodes


def _spread(table: Any, rows: Any) -> Any:
    return table.index_select(0, torch.as_tensor(rows).ravel()).view(*rows.shape, -1)


def _pointing_loss(head: Head, batch: Batch, pairs: list[_Pair], nodes: Any, encoded: _Encoded) -> Any:
    """Summed over the slots: minus the log of the share that goes to the right offers."""
    asked = [(at, pair, target) for at, pair in enumerate(pairs) for target in pair.targets]
    if not asked:
        return 0.0
    # One query for each slot, then one for each of their choices.
    picks = [(at, pair, target, choice) for at, pair, target in asked for choice in target.choices]
    queries = [(at, pair, target.row) for at, pair, target in asked]
    queries += [(at, pair, len(pair.view.slots) + choice) for at, pair, _, choice in picks]
    size, flat = nodes.shape[1], nodes.flatten(0, 1)
    vectors = _rows(encoded.texts, [encoded.text_rows[pair.column][row] for _, pair, row in queries])
    asking = slots = _rows(flat, [at * size + 1 + target.row for at, _, target in asked])
    if picks:
        owners = _rows(flat, [at * size + 1 + target.row for at, _, target, _ in picks])
        rows = _stacked([pair.view.choices[choice][None] for _, pair, _, choice in picks])
        asking = torch.cat([slots, owners + head.nodes("choice", rows, vectors[len(asked) :])])
    ties = pad_sequence([torch.from_numpy(pair.view.pairs[row]) for _, pair, row in queries], batch_first=True)
    steps, lengths = torch.arange(ties.shape[1]), torch.tensor([len(pair.view.tokens) for _, pair, _ in queries])
    real = steps < lengths[:, None]
    firsts = torch.tensor(
        [
            (at * size + len(p.view.relations) - len(p.view.tokens), encoded.token_rows[p.drill][0])
            for at, p, _ in queries
        ]
    )
    cells = firsts[:, :1] + steps * real
    likeness = (vectors @ encoded.tokens.T).gather(1, firsts[:, 1:] + steps * real) * real
    points = head.point(asking, _spread(head.linear("offer", flat), cells), ties, likeness)
    cued = points[len(asked) :, :, CUE].masked_fill(~real[len(asked) :], _NEVER).logsumexp(1)
    choices, masks = _masks([target for _, _, target in asked], len(steps))
    chosen = torch.cat([torch.zeros(1), cued])[choices]
    scores = torch.cat([head.linear("rest", slots), chosen, stretch_scores(points[: len(asked)]).flatten(1)], 1)
    allowed, right = (scores.masked_fill(~mask, _NEVER).logsumexp(1) for mask in masks)
    spare = _spread(head.linear("spare", flat), cells[: len(asked)])[..., 0]
    return (allowed - right).sum() + 0.2 * _owning_loss(asked, points[: len(asked), :, OWNER], spare)


def _owning_loss(asked: list[tuple[int, _Pair, Target]], claims: Any, spare: Any) -> Any:
    """Each token must tell whose value it is in, or that it is in none. Both have a row for each slot."""
    counts = [len(list(group)) for _, group in groupby(asked, key=lambda one: one[0])]
    starts = [0, *accumulate(counts)][:-1]
    owners = np.full((len(counts), claims.shape[1]), -100)
    for number, pair in enumerate(asked[start][1] for start in starts):
        if not any(target.rest[1] for target in pair.targets):  # otherwise some value's place is unknown
            owners[number, : len(pair.view.tokens)] = 0
        for row, target in enumerate(pair.targets, 1):
            for first, last in np.argwhere(target.stretches[1])[:1]:
                owners[number, first : last + 1] = row
    scores = pad_sequence(list(claims.split(counts)), batch_first=True, padding_value=_NEVER)
    scores = torch.cat([_rows(spare, starts)[:, None], scores], 1)
    return functional.cross_entropy(scores, torch.from_numpy(owners), reduction="sum")


def _masks(wanted: list[Target], size: int) -> tuple[Any, Any]:
    """The number of each slot's choices, from 1; and which of its scores are allowed, then right."""
    most = max(len(target.choices) for target in wanted)
    choices, number = np.zeros((len(wanted), most), np.intp), 1
    masks, stretches = np.zeros((2, len(wanted), 2 + most), bool), np.zeros((2, len(wanted), size, size), bool)
    for row, target in enumerate(wanted):
        count, own = len(target.choices), len(target.stretches[0])
        choices[row, :count], number = range(number, number + count), number + count
        masks[0, row, : 2 + count], masks[1, row, : 2 + count] = True, [*target.rest, *target.choices.values()]
        stretches[:, row, :own, :own] = target.stretches
    return torch.from_numpy(choices), torch.from_numpy(np.dstack([masks, stretches.reshape(2, len(wanted), -1)]))


def losses(model: Learner, head: Head, batch: Batch, rng: Random) -> dict[str, Any]:
    encoded, count = _encode(model, batch, rng), len(batch.drills)
    likeness = encoded.sentences @ encoded.tools.T
    accepted = torch.tensor([[at in drill.accepted for at in range(len(batch.entries))] for drill in batch.drills])
    asks, logits = accepted.any(1), likeness / 0.06
    finding = (logits.logsumexp(1) - logits.masked_fill(~accepted, _NEVER).logsumexp(1))[asks].sum()
    pairs = sorted(_pairs(batch, likeness.detach()), key=lambda pair: (not pair.targets, len(pair.view.relations)))
    pointed = sum(bool(pair.targets) for pair in pairs)
    middle = (pointed + 2 * len(pairs)) // 3  # pairs of like sizes go together, to spare padding
    groups = [group for group in (pairs[:pointed], pairs[pointed:middle], pairs[middle:]) if group]
    mixed = [_mixed(head, group, encoded) for group in groups]
    cells = torch.tensor([pair.drill for pair in pairs]), torch.tensor([pair.column for pair in pairs])
    scores = torch.full(likeness.shape, _NEVER).index_put(cells, torch.cat([one for one, _ in mixed]))
    scores, right = functional.pad(scores, (0, 1)), torch.cat([accepted, ~asks[:, None]], 1)
    choosing = (scores.logsumexp(1) - scores.masked_fill(~right, _NEVER).logsumexp(1)).sum()
    declining = scores.masked_fill(right, _NEVER)[asks, :-1].logsumexp(1)  # without its tool, none would be right
    return {
        "finding": finding / count,
        "choosing": (choosing + 0.3 * functional.softplus(declining).sum()) / count,
        "pointing": _pointing_loss(head, batch, groups[0], mixed[0][1], encoded) / count,
    }
