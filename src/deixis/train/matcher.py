"""Training the matcher on labelled sets, together with the encoder's upper layers. Needs the "train" extra."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from deixis.lab.cases import Case
from deixis.models.encoder import DELTA, WIDTH
from deixis.route.match.head import HEADS, LAYERS, WINDOW, Head
from deixis.route.match.view import ACROSS, RELATIONS, View, view_of
from deixis.train.corpus import Corpus
from deixis.train.descent import descend, together
from deixis.train.drills import Drills
from deixis.train.encoders import pack_loss
from deixis.train.losses import Learner, losses
from deixis.train.tuned import Tuned

FROZEN = 4  # layers of the encoder
NODE, POINTER = 128, 96  # widths
_EVERY, _SETTLED = 100, 0.25  # the weights are remembered every so many steps, after this share of the run


class _Learning(Head):
    dropout = 0.1

    def linear(self, name: str, rows: Any) -> Any:
        if name.endswith(".vector"):
            rows = functional.dropout(rows, self.dropout)
        return functional.linear(rows, self.weights[name].T, self.weights[f"{name}.bias"])

    def join(self, parts: Sequence[Any]) -> Any:
        return torch.cat(list(parts), -1)

    def norm(self, rows: Any) -> Any:
        return functional.rms_norm(rows, rows.shape[-1:], eps=1e-5)

    def rectified(self, rows: Any) -> Any:
        return rows.relu()

    def peak(self, rows: Any) -> Any:
        return rows.amax(-1, keepdim=True)

    def attend(self, query: Any, key: Any, value: Any, bias: Any) -> Any:
        return (query @ key.swapaxes(-1, -2) * query.shape[-1] ** -0.5 + bias).softmax(-1) @ value


def _new_head(view: View) -> _Learning:
    shapes = {
        "tool": (view.tool.shape[1], NODE), "tool.vector": (3 * WIDTH + 1, NODE),
        "slot": (view.slots.shape[1], NODE), "slot.vector": (WIDTH, NODE),
        "token": (view.tokens.shape[1], NODE), "token.vector": (WIDTH, NODE),
        "word": (view.words.shape[1], NODE), "word.vector": (WIDTH, NODE), "nearest": (1, NODE), "spare": (NODE, 1),
        "choice": (view.choices.shape[1], NODE), "choice.vector": (WIDTH, NODE),
        "ask": (NODE, 2 * POINTER), "offer": (NODE, 2 * POINTER), "pair": (view.pairs.shape[2] + WINDOW, POINTER),
        "point": (POINTER, 5), "rest": (NODE, 2), "agreement": (NODE, 1),
    }  # fmt: skip
    for layer in range(LAYERS):
        shapes |= {f"{layer}.look": (NODE, 3 * NODE), f"{layer}.merge": (NODE, NODE)}
        shapes |= {f"{layer}.widen": (NODE, 2 * NODE), f"{layer}.narrow": (2 * NODE, NODE)}
    gains = torch.rand(LAYERS * HEADS) * (torch.arange(RELATIONS) >= ACROSS)[:, None]  # like attends to like
    weights = {"relations": torch.cat([1.5 * torch.randn(RELATIONS, LAYERS * HEADS), gains], 1)}
    for name, (rows, columns) in shapes.items():
        gain = 0.1 if columns <= 5 else 2.0 if name in ("tool", "slot", "token", "choice", "pair") else 0.5
        weights |= {name: torch.randn(rows, columns) * gain / rows**0.5, f"{name}.bias": torch.zeros(columns)}
    return _Learning({name: weight.requires_grad_() for name, weight in weights.items()})


def saved_head() -> Head:
    with np.load(DELTA.with_name("matcher.npz")) as saved:
        return _Learning({name: torch.tensor(saved[name]).float().requires_grad_() for name in saved})


def arrays_of(head: Head) -> dict[str, Any]:
    return {name: weight.detach().half().numpy() for name, weight in head.weights.items()}


def train_matcher(
    sets: Sequence[Sequence[Case]], folder: Path, steps: int, jobs: int = 1, resume: bool = False
) -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    model, drills = Tuned(DELTA, FROZEN, dropout=0.1), Drills(sets)
    first = next(drills.batches(0))
    head = saved_head() if resume else _new_head(view_of(*first.drafts(first.drills[0], 0), first.layouts[0]))

    def lessons(seed: int) -> Iterator[Any]:
        """Every sixth step also rehearses the packs, which the encoder would otherwise forget."""
        rng, rehearsals = Random(seed), Corpus(seed).batches(32, 2, 1)
        for step, batch in enumerate(drills.batches(seed), 1):
            loss = sum(losses(model, head, batch, rng).values())
            yield loss + pack_loss(model, next(rehearsals)) if step % 6 == 0 else loss

    learn(model, head, lessons, (8e-4, 1.6e-3), steps, jobs)
    model.save(folder / DELTA.name)
    np.savez_compressed(folder / "matcher.npz", **arrays_of(head))


def learn(
    model: Learner, head: Head, lessons: Callable[[int], Iterator[Any]], rates: tuple[float, float], steps: int,
    jobs: int,
) -> None:  # fmt: skip
    """`lessons` gives a job's loss at each step; `rates` are the encoder's and the matcher's. Both are left with the
    mean of their weights along the way, which does better on new tables than the last ones.
    """
    parts = (model.parameters(), list(head.weights.values()))
    weights = [weight.share_memory_() for part in parts for weight in part]
    moments: list[list[Any]] = []

    def job(seed: int) -> None:
        torch.manual_seed(seed)
        taken = lessons(seed)

        def loss_at(step: int) -> Any:
            if not seed and step % _EVERY == 0 and step > _SETTLED * steps / jobs:
                moments.append([weight.detach().clone() for weight in weights])
            return next(taken)

        groups = [{"params": part, "lr": rate} for part, rate in zip(parts, rates, strict=True)]
        optimizer = torch.optim.AdamW(groups, weight_decay=0.05, betas=(0.9, 0.98), fused=True)
        descend(loss_at, optimizer, steps // jobs, clip=2.0)

    together(job, jobs)
    with torch.no_grad():
        for weight, *earlier in zip(weights, *moments, strict=True):
            weight.copy_(torch.stack([*earlier, weight]).mean(0))
