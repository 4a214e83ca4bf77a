"""The slim encoder and a matcher of its own, taught the tables of homes and homelabs. Needs the "train" extra."""

from collections.abc import Iterator, Sequence
from itertools import count, islice
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from deixis.lab.cases import Case
from deixis.models.atlas import load_atlas
from deixis.models.encoder import SLIM, load_encoder
from deixis.route.signals import unit
from deixis.route.signals.likeness import tool_vectors
from deixis.train.corpus import Batch, Corpus
from deixis.train.drills import Drills
from deixis.train.losses import losses
from deixis.train.matcher import arrays_of, learn, saved_head
from deixis.train.slim import SAMPLE, imitation, sentences
from deixis.train.student import Student
from deixis.train.tuned import pooled

RATES = (3e-4, 8e-4)


def _atlas_loss(model: Student, batch: Batch) -> Any:
    """A sentence of the packs must be nearest to its own capability, as the whole encoder placed it."""
    near = pooled(*model.states(batch.texts)) @ torch.from_numpy(load_atlas(load_encoder()).said).T
    return functional.cross_entropy(near / 0.05, torch.tensor(batch.labels))


def train_slim_matcher(
    sets: Sequence[Sequence[Case]], others: Sequence[Sequence[Case]], folder: Path, steps: int, jobs: int = 1
) -> None:
    """One step in five is on the `others`. Each also rehearses the packs or imitates the whole encoder, by turns."""
    torch.manual_seed(0)
    torch.set_num_threads(1)
    model = Student(list(islice(sentences([*sets, *others], -1), SAMPLE)), folder / SLIM.name, dropout=0.1)
    head, own, rehearsed = saved_head(), Drills(sets), Drills(others or sets)

    def lessons(seed: int) -> Iterator[Any]:
        rng, packs, texts = Random(seed), Corpus(seed).batches(24, 2, 0), sentences(others or sets, seed)
        batches = own.batches(seed), rehearsed.batches(seed)
        for step in count(1):
            loss = sum(losses(model, head, next(batches[step % 5 == 0]), rng).values())
            yield loss + (
                0.5 * _atlas_loss(model, next(packs)) if step % 2 else 3 * imitation(model, [*islice(texts, 32)])
            )

    learn(model, head, lessons, RATES, steps, jobs)
    model.save(folder / SLIM.name)
    tools = unit(tool_vectors(own.entries, load_encoder()).sum(axis=0))
    known = np.round(tools * 127 / abs(tools).max()).astype(np.int8)
    np.savez_compressed(folder / "matcher-slim.npz", tools=known, **arrays_of(head))
