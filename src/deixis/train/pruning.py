"""Taking layers, heads and neurons out of the encoder, while the others make up for them. Needs the "train" extra."""

from dataclasses import dataclass
from typing import Any

import torch
from torch.nn import functional

from deixis.models.convert import HEAD, LAYERS, PARTS
from deixis.train.packed import Packed

KEPT_LAYERS = (2, 5, 7, 9, 10, 11)  # of the choices tried, the one that starts nearest to the whole encoder
HEADS, NEURONS = 6, 512  # kept in each, of 12 and 1,536
_DAMPING = 0.03


@dataclass(frozen=True)
class Part:
    """A layer's attention, or its feed-forward network."""

    inlets: tuple[str, ...]
    outlet: str

    def units(self, weights: dict[str, Any], cells: Any, packed: Packed) -> Any:
        parts = [_linear(weights, name, cells) for name in self.inlets]
        return packed.attend(*parts) if len(parts) > 1 else functional.gelu(parts[0])

    def added(self, weights: dict[str, Any], cells: Any, units: Any) -> Any:
        return cells + _linear(weights, self.outlet, units)

    @property
    def norm(self) -> tuple[str, str]:
        name = self.outlet.replace("dense", "LayerNorm")
        return f"{name}.weight", f"{name}.bias"

    def normed(self, weights: dict[str, Any], cells: Any) -> Any:
        return functional.layer_norm(cells, cells.shape[1:], *(weights[name] for name in self.norm), eps=1e-12)


ALL = [
    Part(tuple(f"{at}.{name}" for name in inlets), f"{at}.{outlet}")
    for at in (f"encoder.layer.{layer}" for layer in range(LAYERS))
    for outlet, inlets in PARTS.items()
]
KEPT = [part for at, part in enumerate(ALL) if at // len(PARTS) in KEPT_LAYERS]


@dataclass(frozen=True)
class Pruned:
    weights: dict[str, Any]
    kept: dict[str, Any]  # the units of each outlet


def _linear(weights: dict[str, Any], name: str, rows: Any) -> Any:
    return functional.linear(rows, weights[f"{name}.weight"], weights[f"{name}.bias"])


def through(weights: dict[str, Any], rows: Any, packed: Packed) -> Any:
    cells = packed.spread(rows)
    for part in KEPT:
        cells = part.normed(weights, part.added(weights, cells, part.units(weights, cells, packed)))
    return packed.gather(cells)


def spreads(weights: dict[str, Any], rows: Any, packed: Packed) -> dict[str, Any]:
    """The second moments of what each matrix reads."""
    cells, found = packed.spread(rows), dict[str, Any]()
    for part in KEPT:
        units = part.units(weights, cells, packed)
        for names, read in ((part.inlets, packed.gather(cells)), ((part.outlet,), packed.gather(units))):
            found |= dict.fromkeys((f"{name}.weight" for name in names), read.T @ read / len(read))
        cells = part.normed(weights, part.added(weights, cells, units))
    return found


def prune(whole: dict[str, Any], rows: Any, packed: Packed) -> Pruned:
    """Part after part, the outlet is refitted to bring the pruned encoder's states to those that the whole one gives
    to the next part kept.
    """
    pruned = Pruned({}, {})
    weights, theirs, ours = pruned.weights, packed.spread(rows), packed.spread(rows)
    stops = [*map(ALL.index, KEPT[1:]), len(ALL)]
    for part, start, stop in zip(KEPT, [0, *stops], stops, strict=False):
        for last in ALL[start:stop]:
            wanted = last.added(whole, theirs, last.units(whole, theirs, packed))
            theirs = last.normed(whole, wanted)
        units = part.units(whole, ours, packed)
        read, gap = packed.gather(units), packed.gather(wanted - ours)
        size, count = (HEAD, HEADS) if len(part.inlets) > 1 else (1, NEURONS)
        kept, outlet = _fewer(read - read.mean(0), gap - gap.mean(0), whole[f"{part.outlet}.weight"].T, size, count)
        weights[f"{part.outlet}.weight"] = outlet.T.contiguous()
        weights[f"{part.outlet}.bias"] = gap.mean(0) - read.mean(0)[kept] @ outlet
        weights |= {f"{name}.{end}": whole[f"{name}.{end}"][kept] for name in part.inlets for end in ("weight", "bias")}
        weights |= {own: whole[name] for own, name in zip(part.norm, last.norm, strict=True)}
        pruned.kept[part.outlet] = kept
        ours = part.normed(weights, part.added(weights, ours, units[:, kept]))
    return pruned


def _fewer(units: Any, wanted: Any, outlet: Any, size: int, count: int) -> tuple[Any, Any]:
    """Least squares near `outlet`, less the groups of `size` units that are missed least, until `count` are left."""
    gram = units.T @ units
    damping = _DAMPING * gram.diag().mean()
    inverse = torch.linalg.inv(gram + damping * torch.eye(len(gram)))
    outlet, kept = inverse @ (units.T @ wanted + damping * outlet), torch.arange(len(gram))
    while (groups := len(kept) // size) > count:
        blocks = inverse.view(groups, size, groups, size).diagonal(dim1=0, dim2=2).permute(2, 0, 1)
        grouped = outlet.view(groups, size, -1)
        order = (grouped * torch.linalg.solve(blocks, grouped)).sum((1, 2)).argsort()
        going = torch.isin(torch.arange(len(kept)) // size, order[: min(HEAD // size, groups - count)])
        shift = inverse[~going][:, going] @ torch.linalg.inv(inverse[going][:, going])
        outlet, kept = outlet[~going] - shift @ outlet[going], kept[~going]
        inverse = inverse[~going][:, ~going] - shift @ inverse[going][:, ~going]
    return kept, outlet
