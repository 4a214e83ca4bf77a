"""The slim encoder in PyTorch, with every weight free to change. Needs the "train" extra."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from deixis.models import convert
from deixis.models.encoder import DELTA, load_encoder
from deixis.train.packed import Packed
from deixis.train.pruning import KEPT, Pruned, prune, spreads, through
from deixis.train.tuned import Tuned

_GRAIN = 0.004  # a change to a weight is stored as a multiple of this


def _whitener(spread: Any) -> Any:
    """A layer's inputs vary far more in some directions than in others; steps that allow for it learn much faster."""
    values, axes = torch.linalg.eigh(spread)
    return (axes * (values / values.mean() + 0.1) ** -0.5).T.contiguous()


def _read(path: Path, whole: dict[str, Any]) -> Pruned:
    with np.load(path) as saved:
        weights = convert.thinned({name: weight.numpy() for name, weight in whole.items()}, saved)
        kept = {part.outlet: torch.tensor(saved[f"{part.outlet}.kept"]).long() for part in KEPT}
    return Pruned({name: torch.tensor(weight) for name, weight in weights.items()}, kept)


class Student:
    def __init__(self, sample: Sequence[str], start: Path | None = None, dropout: float = 0.0) -> None:
        """It goes on from the file `start`, or from the tuned encoder, pruned in view of the `sample` of sentences."""
        self._tuned, self.dropout = Tuned(DELTA), dropout
        self._vectors: dict[str, Any] = {}
        with torch.no_grad():
            whole, (rows, sizes) = self._tuned.weights(), self._tuned.embedded(sample)
            self._start = _read(start, whole) if start else prune(whole, rows, Packed(sizes))
            seen = spreads(self._start.weights, rows, Packed(sizes))
        self._whiteners = {name: _whitener(spread) for name, spread in seen.items()}
        self._changes = {
            name: torch.zeros_like(one).share_memory_().requires_grad_() for name, one in self._start.weights.items()
        }

    def parameters(self) -> list[Any]:
        return list(self._changes.values())

    def places(self, text: str) -> list[range]:
        return self._tuned.places(text)

    def weights(self) -> dict[str, Any]:
        changes, whiteners = self._changes, self._whiteners
        return {
            name: torch.addmm(start, changes[name], whiteners[name]) if name in whiteners else start + changes[name]
            for name, start in self._start.weights.items()
        }

    def states(self, texts: Sequence[str]) -> tuple[Any, list[int]]:
        """The states of all the sentences' pieces end to end, and how many each has."""
        rows, sizes = self._tuned.embedded(texts)
        return through(self.weights(), functional.dropout(rows, self.dropout), Packed(sizes)), sizes

    def encode(self, texts: Sequence[str]) -> Any:
        """The vectors of a tool's texts, which the whole encoder reads."""
        if new := [text for text in dict.fromkeys(texts) if text not in self._vectors]:
            self._vectors |= zip(new, load_encoder().encode(new), strict=True)
        return torch.from_numpy(np.array([self._vectors[text] for text in texts]))

    def save(self, target: Path) -> None:
        """Matrices as their difference from the tuned encoder's, in coarse steps, which compresses well."""
        whole, weights = self._tuned.weights(), {name: one.detach() for name, one in self.weights().items()}
        arrays: dict[str, Any] = {name: one.half().numpy() for name, one in weights.items() if one.dim() == 1}
        for part in KEPT:
            kept = self._start.kept[part.outlet]
            arrays[f"{part.outlet}.kept"] = kept.short().numpy()
            starts = {f"{name}.weight": whole[f"{name}.weight"][kept] for name in part.inlets}
            for name, start in (starts | {f"{part.outlet}.weight": whole[f"{part.outlet}.weight"][:, kept]}).items():
                arrays[name] = ((weights[name] - start) / _GRAIN).round().short().numpy()
        np.savez_compressed(target, grain=np.float32(_GRAIN), **arrays)
