"""The encoder in PyTorch, with a low-rank change to each linear layer. Needs the "train" extra."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from deixis.models import convert
from deixis.models.encoder import WIDTH, cut
from deixis.packs.grains import factors
from deixis.train.packed import Packed

RANK, LONGEST = 40, 64
# Where the processor lacks it, bfloat16 is emulated, four times slower than float32.
_LOW = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
_LINEARS = tuple(name for outlet, inlets in convert.PARTS.items() for name in (*inlets, outlet))


class Tuned:
    def __init__(self, start: Path | None = None, frozen: int = 0, dropout: float = 0.0) -> None:
        """It goes on from the delta in `start`. The first `frozen` layers stay as they are, and cost far less."""
        import sentencepiece
        from safetensors.torch import load_file

        self._pieces = sentencepiece.SentencePieceProcessor(model_file=str(convert.fetch(convert.TOKENIZER)))
        self._base = load_file(convert.fetch(convert.WEIGHTS))
        self._half = {name: weight.to(_LOW) for name, weight in self._base.items() if name.startswith("encoder")}
        self._frozen, self._merged, self._kept = frozen, dict(self._half), dict[str, Any]()
        self.dropout = dropout
        self.delta: dict[str, Any] = {}
        if start:
            with np.load(start) as saved:
                self.delta = {name: torch.from_numpy(factor) for name, factor in factors(saved).items()}
        for layer in range(convert.LAYERS):
            for name in (f"encoder.layer.{layer}.{part}.weight" for part in _LINEARS):
                rows, columns = self._base[name].shape
                up = self.delta.setdefault(f"{name}.up", torch.zeros(rows, RANK))
                down = self.delta.setdefault(f"{name}.down", torch.randn(RANK, columns) / columns**0.5)
                self._merged[name] = (self._base[name] + up @ down).to(_LOW)
                up.requires_grad = down.requires_grad = layer >= frozen

    def parameters(self) -> list[Any]:
        return [weight for weight in self.delta.values() if weight.requires_grad]

    def save(self, target: Path) -> None:
        np.savez_compressed(target, **grained(self.delta))

    def weights(self) -> dict[str, Any]:
        """Those of the layers, with the delta that it started from."""
        return {name: weight.float() for name, weight in self._merged.items()}

    def places(self, text: str) -> list[range]:
        return cut(text, self._pieces)[1][:LONGEST]

    def states(self, texts: Sequence[str]) -> tuple[Any, list[int]]:
        """The states of all the texts' pieces end to end, and how many each text has."""
        if len(self._kept) > 100_000:
            self._kept.clear()
        if new := [text for text in dict.fromkeys(texts) if text not in self._kept]:
            with torch.no_grad():
                rows, sizes = self.embedded(new)
                rows = self._through(rows, sizes, range(self._frozen), self._merged)
            self._kept |= zip(new, (one.clone() for one in rows.bfloat16().split(sizes)), strict=True)
        below = [self._kept[text] for text in texts]
        sizes = [len(one) for one in below]
        rows = functional.dropout(torch.cat(below).float(), self.dropout)
        return self._through(rows, sizes, range(self._frozen, convert.LAYERS), None), sizes

    def encode(self, texts: Sequence[str]) -> Any:
        return pooled(*self.states(texts))

    def stock(self, texts: Sequence[str]) -> Any:
        """The base encoder's vectors."""
        with torch.no_grad():
            rows, sizes = self.embedded(texts)
            return pooled(self._through(rows, sizes, range(convert.LAYERS), self._half), sizes)

    def _norm(self, rows: Any, name: str) -> Any:
        return functional.layer_norm(rows, [WIDTH], self._base[f"{name}.weight"], self._base[f"{name}.bias"], 1e-12)

    def embedded(self, texts: Sequence[str]) -> tuple[Any, list[int]]:
        ids = [cut(text, self._pieces)[0][:LONGEST] for text in texts]
        rows = self._base["embeddings.word_embeddings.weight"][[piece for one in ids for piece in one]]
        rows += self._base["embeddings.position_embeddings.weight"][[at for one in ids for at in range(len(one))]]
        rows += self._base["embeddings.token_type_embeddings.weight"][0]
        return self._norm(rows, "embeddings.LayerNorm"), [len(one) for one in ids]

    def _through(self, rows: Any, sizes: list[int], layers: range, fixed: dict[str, Any] | None) -> Any:
        """Without `fixed` weights, it learns."""

        def linear(x: Any, name: str) -> Any:
            y = functional.linear(x, (fixed or self._half)[f"{name}.weight"], self._half[f"{name}.bias"])
            if fixed:
                return y
            down, up = (self.delta[f"{name}.weight.{part}"].to(_LOW) for part in ("down", "up"))
            return torch.addmm(y, x @ down.T, up.T)

        packed = Packed(sizes)
        x = packed.spread(rows)
        for at in (f"encoder.layer.{layer}" for layer in layers):
            low = x.to(_LOW)
            mixed = packed.attend(*(linear(low, f"{at}.{part}") for part in _LINEARS[:3]))
            x = self._norm(x + linear(mixed, f"{at}.attention.output.dense"), f"{at}.attention.output.LayerNorm")
            wide = functional.gelu(linear(x.to(_LOW), f"{at}.intermediate.dense"))
            x = self._norm(x + linear(wide, f"{at}.output.dense"), f"{at}.output.LayerNorm")
        return packed.gather(x)


def pooled(states: Any, sizes: list[int]) -> Any:
    owners = torch.repeat_interleave(torch.arange(len(sizes)), torch.tensor(sizes))
    return functional.normalize(torch.zeros(len(sizes), WIDTH).index_add(0, owners, states))


def grained(weights: dict[str, Any]) -> dict[str, Any]:
    """In eight bits, as `factors` reads them."""
    arrays: dict[str, Any] = {}
    for name, weight in weights.items():
        grain = weight.detach().abs().max().clamp(min=1e-9) / 127
        arrays |= {name: (weight.detach() / grain).round().char().numpy(), f"{name}.grain": grain.numpy()}
    return arrays
