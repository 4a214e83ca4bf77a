"""Training the network that tells an order from what looks like one. Needs the "train" extra."""

import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from deixis.lab.cases import Case
from deixis.packs.load import capabilities
from deixis.route.entries import entries_of
from deixis.route.lexicon import shipped_lexicon
from deixis.route.mood import MOODS, REACHES, Moods, traits
from deixis.route.names import Names
from deixis.route.phrasing import filled
from deixis.route.read import Reader
from deixis.route.text import fold
from deixis.train.descent import descend
from deixis.train.marked import Asides, Said
from deixis.train.tuned import grained

Sets = Sequence[Sequence[Case]]

WIDTH = 96
_REQUESTS, _COMPOSED = 50_000, 40_000  # taken from the packs and the sets; made by putting an aside by a sentence
_BATCH = (32, 24, 20, 20)  # plain sentences by mood, marked ones, requests, composed ones
_ORDERING = {"now", "several", "never", "later", "except"}
_READING = "now ask"  # a request to a tool that reads is either


@dataclass(frozen=True)
class _Example:
    rows: list[list[str]]
    moods: list[bool]
    asides: list[int]  # for each row, 1 or 0; -1 where it is not known


class _Learning(Moods):
    def shifted(self, rows: Any, reach: int) -> Any:
        padded, size = functional.pad(functional.dropout(rows, 0.15), (0, 0, reach, reach)), rows.shape[1]
        return torch.cat([padded[:, at : at + size] for at in (0, reach, 2 * reach)], -1)


def _requests(sets: Sets, rng: random.Random) -> Iterator[tuple[Said, list[str]]]:
    """The packs' and the sets', with their free values, so that it knows how many ways there are to ask."""
    lexicon = shipped_lexicon()
    reads = lexicon.groups["read"]
    for one in (one for one in capabilities() if one.action != "nothing"):
        lines = (filled(line, one, language, rng) for language in one.say for line in one.say[language])
        yield from ((Said(line, _READING if one.action in reads else "now", False), []) for line in lines)
    for cases in sets:
        found = (entry for server in cases[0].table.servers for entry in entries_of(server, (), lexicon))
        changing = {entry.tool.id for entry in found if entry.actions and entry.actions.isdisjoint(reads)}
        for case in (case for case in cases if case.exact and "{" not in case.text):
            values = [value for value in case.exact[0].args.values() if isinstance(value, str) and value in case.text]
            yield Said(case.text, "now" if case.exact[0].tool in changing else _READING, False), values


def _example(said: Said, reader: Reader, values: Sequence[str] = ()) -> _Example:
    reading, asides = reader.read(said.text), said.asides
    places = [range(start := said.text.index(value), start + len(value)) for value in values]
    rows, words = traits(reading, {at for at, t in enumerate(reading.tokens) if any(t.start in one for one in places)})
    labels = [-1] * len(rows)
    for token, word in zip(reading.tokens, words, strict=True):
        if said.marked and token.kind != "mark":
            labels[word] = any(token.start in place for place in asides)
    return _Example(rows, [mood in said.mood.split() for mood in MOODS], labels)


def _dictated(said: Said) -> Said:
    return replace(said, line=re.sub(r"[,;:?!]", "", fold(said.line)))


def _composed(bare: Sequence[Said], asides: Asides, reader: Reader, rng: random.Random) -> Iterator[Said]:
    """One in five is left bare."""
    for said in rng.choices(bare, k=_COMPOSED):
        before, after = asides.draw(reader.read(said.text).language.code, rng) if rng.random() < 0.8 else ("", "")
        line = f"{{{before}}}{said.line}" if before else f"{said.line.rstrip(' .')}{{{after}}}" if after else said.line
        made = Said(line, said.mood, True)
        yield _dictated(made) if rng.random() < 0.3 else made


def _examples(sentences: Sequence[Said], sets: Sets, rng: random.Random) -> list[list[_Example]]:
    reader, requests = Reader(shipped_lexicon(), Names((), shipped_lexicon())), list(_requests(sets, rng))
    requests = rng.sample(requests, min(len(requests), _REQUESTS))
    written = [*sentences, *map(_dictated, rng.sample(sentences, len(sentences) // 2))]
    bare = [said for said in sentences if said.mood in _ORDERING and not said.asides]
    # Where asides are not marked, a short sentence with no pause is taken to have none.
    bare += [said for said, _ in requests[: len(bare)]]
    bare = [said for said in bare if said.marked or (len(said.line.split()) < 9 and not re.search("[,;:]", said.line))]
    return [
        [_example(said, reader) for said in written if not said.marked],
        [_example(said, reader) for said in written if said.marked],
        [_example(said, reader, values if rng.random() < 0.7 else ()) for said, values in requests],
        [_example(said, reader) for said in _composed(bare, Asides(sentences), reader, rng)],
    ]


def train_moods(sentences: Sequence[Said], sets: Sets, target: Path, steps: int) -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    rng = random.Random(0)
    kinds = _examples(sentences, sets, rng)
    counts = Counter(trait for one in (*kinds[0], *kinds[1], *kinds[2][::5]) for row in one.rows for trait in row)
    vocabulary = {trait: at for at, trait in enumerate(["", *(trait for trait, count in counts.items() if count > 3)])}
    shapes = {f"{reach}": (3 * WIDTH, WIDTH) for reach in REACHES} | {"moods": (WIDTH, len(MOODS))}
    shapes |= {"word": (WIDTH, WIDTH), "whole": (WIDTH, WIDTH), "aside": (WIDTH, 1)}
    weights = {"traits": 0.1 * torch.randn(len(vocabulary), WIDTH).index_fill(0, torch.tensor(0), 0)}
    for name, (rows, columns) in shapes.items():
        weights |= {name: torch.randn(rows, columns) / rows**0.5, f"{name}.bias": torch.zeros(columns)}
    model = _Learning({name: weight.requires_grad_() for name, weight in weights.items()}, vocabulary)
    means = {name: weight.detach().clone() for name, weight in weights.items()}

    def loss_at(_: int) -> Any:
        for name, weight in weights.items():
            means[name].lerp_(weight.detach(), 10 / (steps + 10))
        drawn = (rng.choices(kind, k=size) for kind, size in zip(kinds, _BATCH, strict=True) if kind)
        batch = sorted((one for some in drawn for one in some), key=lambda one: len(one.rows))
        middle = len(batch) * 2 // 3  # the longest go apart, to spare padding
        return (_loss(model, batch[:middle], rng) + _loss(model, batch[middle:], rng)) / len(batch)

    descend(loss_at, torch.optim.AdamW(weights.values(), 4e-3, weight_decay=0.2, fused=True), steps, clip=2.0)
    np.savez_compressed(target, vocabulary=np.frombuffer("\n".join(vocabulary).encode(), np.uint8), **grained(means))


def _loss(model: Moods, batch: list[_Example], rng: random.Random) -> Any:
    """Words are hidden at random, those that carry a meaning more often, so that it learns the frame."""
    size = max(len(one.rows) for one in batch)
    ids: list[int] = []
    starts = []
    for one in batch:
        for row in [*one.rows, *[[]] * (size - len(one.rows))]:
            starts.append(len(ids))
            hidden = rng.random() < (0.03 if "F" in row else 0.4 if "T" in row else 0.2)
            ids += [model.vocabulary.get(trait, 0) for trait in row if not (hidden and trait[0] in "=~")]
    words = functional.embedding_bag(
        torch.tensor(ids), model.weights["traits"], torch.tensor(starts), mode="sum", padding_idx=0
    )
    real = (torch.arange(size) < torch.tensor([len(one.rows) for one in batch])[:, None])[..., None]
    rows = model.mixed(words.view(len(batch), size, -1), real)
    peaks = functional.dropout(rows.masked_fill(~real, -1e4).amax(1), 0.15)
    shares = model.linear("moods", peaks).log_softmax(1)
    right = shares.masked_fill(~torch.tensor([one.moods for one in batch]), -1e4).logsumexp(1)
    labels = torch.tensor([[*one.asides, *[-1] * (size - len(one.rows))] for one in batch]).float()
    tagging = functional.binary_cross_entropy_with_logits(
        model.asides(rows, peaks[:, None]), labels.clamp(min=0), (labels >= 0).float(), reduction="sum"
    )
    return 0.25 * tagging - (0.98 * right + 0.02 * shares.mean(1)).sum()
