"""Contrastive training of the two encoders, on a CPU. Needs the "train" extra."""

from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from deixis.route.bag import ROWS, rows_of
from deixis.route.lexicon import shipped_lexicon
from deixis.train.corpus import Batch, Corpus
from deixis.train.descent import descend
from deixis.train.drills import Drills
from deixis.train.tuned import Tuned

BAG_WIDTH = 96


def _contrast(vectors: Any, batch: Batch, temperature: float) -> Any:
    """Each text must prefer the sentences of its capability to the others, and likewise the declarations."""
    labels, is_tool = torch.tensor(batch.labels), torch.tensor(batch.is_tool)
    logits = vectors @ vectors.T / temperature - 1e4 * torch.eye(len(labels))
    same = (labels[:, None] == labels) & ~torch.eye(len(labels), dtype=torch.bool)
    loss = 0.0
    for side in (is_tool, ~is_tool):
        wanted = same[:, side].float()
        rows = wanted.sum(1) > 0
        loss += -((logits[:, side].log_softmax(1) * wanted).sum(1)[rows] / wanted.sum(1)[rows]).mean()
    return loss


def train_bag(target: Path, steps: int, drills: Drills | None = None, seed: int = 0) -> None:
    torch.manual_seed(seed)
    corpus, lexicon = Corpus(seed), shipped_lexicon()
    table = torch.nn.EmbeddingBag(ROWS, BAG_WIDTH, mode="sum")
    torch.nn.init.normal_(table.weight, std=0.03)
    known: dict[str, list[int]] = {}

    def loss_of(batch: Batch) -> Any:
        rows = [known.get(text) or known.setdefault(text, rows_of(text, lexicon)) for text in batch.texts]
        flat = torch.tensor([row for text in rows for row in text])
        kept = (torch.rand(len(flat)) > 0.3).float()
        sums = table(flat, torch.tensor([0, *accumulate(map(len, rows))][:-1]), per_sample_weights=kept)
        return _contrast(functional.normalize(sums), batch, 0.08)

    batches = corpus.batches(160, 3, 1)
    labelled = drills.pairs(seed) if drills else None

    def loss_at(_: int) -> Any:
        return loss_of(next(batches)) + (loss_of(next(labelled)) if labelled else 0)

    descend(loss_at, torch.optim.AdamW(table.parameters(), 0.01, weight_decay=0.1, fused=True), steps)
    weights = table.weight.detach().numpy()
    scaled = np.clip(np.round(weights * 31 / np.quantile(abs(weights), 0.999)), -127, 127)
    np.savez_compressed(target, table=scaled.astype(np.int8))


def pack_loss(model: Tuned, batch: Batch) -> Any:
    """A pull towards the base encoder's vectors keeps what it knows of other subjects."""
    vectors = model.encode(batch.texts)
    drift = 1 - (vectors[::7] * model.stock(batch.texts[::7])).sum(1)
    return _contrast(vectors, batch, 0.05) + 2 * drift.mean()


def train_encoder(target: Path, steps: int, seed: int = 0) -> None:
    torch.manual_seed(seed)
    model, batches = Tuned(), Corpus(seed).batches(40, 2, 1)
    optimizer = torch.optim.AdamW(model.parameters(), 1e-3, weight_decay=0.01)
    descend(lambda _: pack_loss(model, next(batches)), optimizer, steps)
    model.save(target)
