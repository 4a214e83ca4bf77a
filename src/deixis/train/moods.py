"""Training the network that tells an order from what looks like one. Needs the "train" extra."""

import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from deixis.errors import DeixisError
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

WIDTH = 64
_LABELLED, _ORDERS = 48, 16  # in a batch

Row = tuple[list[list[str]], int]


class _Learning(Moods):
    def shifted(self, rows: Any, reach: int) -> Any:
        padded, size = functional.pad(functional.dropout(rows, 0.15), (0, 0, reach, reach)), rows.shape[1]
        return torch.cat([padded[:, at : at + size] for at in (0, reach, 2 * reach)], -1)


def labelled(path: Path) -> Iterator[tuple[str, int]]:
    """A file's sentences, each under a line such as "[now]"."""
    mood = None
    for line in filter(None, map(str.strip, path.read_text("utf-8-sig").splitlines())):
        if line.strip("[]") in MOODS:
            mood = MOODS.index(line.strip("[]"))
        elif mood is None or line.startswith("["):
            raise DeixisError(f"{path}: a section is one of {', '.join(MOODS)}, in brackets; found {line[:40]}")
        else:
            yield line, mood


def _orders(sets: Sequence[Sequence[Case]], reader: Reader, rng: random.Random) -> Iterator[Row]:
    """The packs' and the sets' requests for a change, so that it knows how many ways there are to ask."""
    reads = reader.lexicon.groups["read"]
    for capability in (one for one in capabilities() if one.action not in reads | {"nothing"}):
        for language, sentences in capability.say.items():
            yield from ((traits(reader.read(filled(one, capability, language, rng))), 0) for one in sentences)
    for cases in sets:
        found = (entry for server in cases[0].table.servers for entry in entries_of(server, (), reader.lexicon))
        changing = {entry.tool.id for entry in found if entry.actions and entry.actions.isdisjoint(reads)}
        for case in (case for case in cases if case.exact and case.exact[0].tool in changing):
            reading = reader.read(case.text)
            values = [value for value in case.exact[0].args.values() if isinstance(value, str) and value in case.text]
            places = [range(start := case.text.index(value), start + len(value)) for value in values]
            inside = {at for at, token in enumerate(reading.tokens) if any(token.start in one for one in places)}
            yield traits(reading, inside), 0


def train_moods(files: Sequence[Path], sets: Sequence[Sequence[Case]], target: Path, steps: int) -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    rng, lexicon = random.Random(0), shipped_lexicon()
    reader = Reader(lexicon, Names((), lexicon))
    sentences = [one for path in files for one in labelled(path)]
    dictated = [(re.sub(r"[,;:?!]", "", fold(text)), mood) for text, mood in rng.sample(sentences, len(sentences) // 3)]
    data = [(traits(reader.read(text)), mood) for text, mood in sentences + dictated]
    orders = list(_orders(sets, reader, rng))
    counts = Counter(trait for rows, _ in (*data, *orders[::5]) for row in rows for trait in row)
    vocabulary = {trait: at for at, trait in enumerate(["", *(trait for trait, count in counts.items() if count > 2)])}
    shapes = {f"{reach}": (3 * WIDTH, WIDTH) for reach in REACHES} | {"moods": (WIDTH, len(MOODS))}
    weights = {"traits": 0.1 * torch.randn(len(vocabulary), WIDTH).index_fill(0, torch.tensor(0), 0)}
    for name, (rows, columns) in shapes.items():
        weights |= {name: torch.randn(rows, columns) / rows**0.5, f"{name}.bias": torch.zeros(columns)}
    model = _Learning({name: weight.requires_grad_() for name, weight in weights.items()}, vocabulary)
    means = {name: weight.detach().clone() for name, weight in weights.items()}

    def loss_at(_: int) -> Any:
        for name, weight in weights.items():
            means[name].lerp_(weight.detach(), 10 / (steps + 10))
        return _loss(model, rng.choices(data, k=_LABELLED) + rng.choices(orders, k=_ORDERS), rng)

    descend(loss_at, torch.optim.AdamW(weights.values(), 4e-3, weight_decay=0.2, fused=True), steps, clip=2.0)
    arrays: dict[str, Any] = {name: weight.half().numpy() for name, weight in means.items()}
    np.savez_compressed(target, vocabulary=np.array(list(vocabulary)), **arrays)


def _loss(model: Moods, batch: list[Row], rng: random.Random) -> Any:
    """Words are hidden at random, those that carry a meaning more often, so that it learns the frame."""
    size = max(len(rows) for rows, _ in batch)
    ids: list[int] = []
    starts = []
    for rows, _ in batch:
        for row in [*rows, *[[]] * (size - len(rows))]:
            starts.append(len(ids))
            hidden = rng.random() < (0.03 if "F" in row else 0.4 if "T" in row else 0.2)
            ids += [model.vocabulary.get(trait, 0) for trait in row if not (hidden and trait[0] in "=~")]
    words = functional.embedding_bag(
        torch.tensor(ids), model.weights["traits"], torch.tensor(starts), mode="sum", padding_idx=0
    )
    real = (torch.arange(size) < torch.tensor([len(rows) for rows, _ in batch])[:, None])[..., None]
    peaks = model.mixed(words.view(len(batch), size, -1), real).masked_fill(~real, -1e4).amax(1)
    moods = torch.tensor([mood for _, mood in batch])
    return functional.cross_entropy(model.scores(functional.dropout(peaks, 0.15)), moods, label_smoothing=0.02)
