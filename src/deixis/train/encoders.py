"""Contrastive training of the two encoders on the packs, on a CPU. Needs the "train" extra."""

import sys
import time
from collections.abc import Callable, Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from deixis.models import convert
from deixis.models.encoder import token_ids
from deixis.route.bag import ROWS, rows_of
from deixis.route.lexicon import shipped_lexicon
from deixis.train.corpus import Batch, Corpus

RANK, BAG_WIDTH, LONGEST = 40, 96, 40
_LINEARS = (
    "attention.self.query", "attention.self.key", "attention.self.value", "attention.output.dense",
    "intermediate.dense", "output.dense",
)  # fmt: skip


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


def _descend(loss_of: Callable[[Batch], Any], batches: Iterator[Batch], optimizer: Any, steps: int) -> None:
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda at: min((at + 1) / 30, 1.02 - at / steps))
    began, recent = time.monotonic(), 0.0
    for step in range(1, steps + 1):
        loss = loss_of(next(batches))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        recent += float(loss.detach())
        if step % 50 == 0:
            print(f"step {step}/{steps}  loss {recent / 50:.3f}  {time.monotonic() - began:.0f} s", file=sys.stderr)
            recent = 0.0


def train_bag(target: Path, steps: int, seed: int = 0) -> None:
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

    _descend(loss_of, corpus.batches(160, 3, 1), torch.optim.AdamW(table.parameters(), 0.01, weight_decay=0.1), steps)
    weights = table.weight.detach().numpy()
    scaled = np.clip(np.round(weights * 31 / np.quantile(abs(weights), 0.999)), -127, 127)
    np.savez_compressed(target, table=scaled.astype(np.int8))


class _Tuned:
    """The base encoder with a low-rank change to each linear layer. Tokens are packed, so no time goes to padding."""

    def __init__(self) -> None:
        import sentencepiece
        from safetensors.torch import load_file

        self._pieces = sentencepiece.SentencePieceProcessor(model_file=str(convert.fetch(convert.TOKENIZER)))
        self._base = load_file(convert.fetch(convert.WEIGHTS))
        self.delta = {}
        for name in (f"encoder.layer.{n}.{part}.weight" for n in range(convert.LAYERS) for part in _LINEARS):
            rows, columns = self._base[name].shape
            self.delta[f"{name}.up"] = torch.zeros(rows, RANK, requires_grad=True)
            self.delta[f"{name}.down"] = (torch.randn(RANK, columns) / columns**0.5).requires_grad_()
        self._half = {name: weight.bfloat16() for name, weight in self._base.items() if name.startswith("encoder")}

    def encode(self, texts: list[str], tuned: bool = True) -> Any:
        ids = [token_ids(self._pieces.encode(text)[:LONGEST]) for text in texts]
        lengths = torch.tensor([len(row) for row in ids])
        owner = torch.repeat_interleave(torch.arange(len(ids)), lengths)
        place = torch.cat([torch.arange(len(row)) for row in ids])
        real = torch.arange(int(lengths.max())) < lengths[:, None]
        slots = owner * real.shape[1] + place

        def linear(x: Any, name: str) -> Any:
            y = functional.linear(x, self._half[f"{name}.weight"], self._half[f"{name}.bias"])
            if not tuned:
                return y
            down, up = (self.delta[f"{name}.weight.{part}"].bfloat16() for part in ("down", "up"))
            return torch.addmm(y, x @ down.T, up.T)

        def norm(x: Any, name: str) -> Any:
            return functional.layer_norm(
                x, x.shape[-1:], self._base[f"{name}.weight"], self._base[f"{name}.bias"], 1e-12
            )

        def heads(x: Any) -> Any:
            padded = torch.zeros(real.numel(), x.shape[1]).index_copy(0, slots, x.float())
            return padded.view(*real.shape, convert.HEADS, -1).transpose(1, 2)

        x = self._base["embeddings.word_embeddings.weight"][[token for row in ids for token in row]]
        x = x + self._base["embeddings.position_embeddings.weight"][place]
        x = norm(x + self._base["embeddings.token_type_embeddings.weight"][0], "embeddings.LayerNorm")
        for at in (f"encoder.layer.{n}" for n in range(convert.LAYERS)):
            low = x.bfloat16()
            query, key, value = (heads(linear(low, f"{at}.{part}")) for part in _LINEARS[:3])
            mixed = functional.scaled_dot_product_attention(query, key, value, real[:, None, None, :])
            mixed = mixed.transpose(1, 2).reshape(real.numel(), -1).index_select(0, slots).bfloat16()
            x = norm(x + linear(mixed, f"{at}.attention.output.dense"), f"{at}.attention.output.LayerNorm")
            wide = functional.gelu(linear(x.bfloat16(), f"{at}.intermediate.dense"))
            x = norm(x + linear(wide, f"{at}.output.dense"), f"{at}.output.LayerNorm")
        return functional.normalize(torch.zeros(len(ids), x.shape[1]).index_add(0, owner, x))


def train_encoder(target: Path, steps: int, anchor: float = 2.0, seed: int = 0) -> None:
    """`anchor` weighs a pull towards the base encoder's vectors, which keeps what it knows of other subjects."""
    torch.manual_seed(seed)
    model = _Tuned()

    def loss_of(batch: Batch) -> Any:
        vectors = torch.empty(len(batch.texts), 384)
        order = sorted(range(len(batch.texts)), key=lambda row: len(batch.texts[row]))
        for rows in (order[: len(order) * 2 // 3], order[len(order) * 2 // 3 :]):
            vectors[rows] = model.encode([batch.texts[row] for row in rows])
        sample = order[::6]
        with torch.no_grad():
            base = model.encode([batch.texts[row] for row in sample], tuned=False)
        return _contrast(vectors, batch, 0.05) + anchor * (1 - (vectors[sample] * base).sum(1)).mean()

    optimizer = torch.optim.AdamW(model.delta.values(), 1e-3, weight_decay=0.01)
    _descend(loss_of, Corpus(seed).batches(40, 2, 1), optimizer, steps)
    arrays: dict[str, Any] = {name: weight.detach().half().numpy() for name, weight in model.delta.items()}
    np.savez_compressed(target, **arrays)
