"""The slim encoder: the tuned one pruned, then taught to give its states. Needs the "train" extra."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import sentencepiece
import torch
from torch.nn import functional

from deixis.lab.cases import Case
from deixis.models import convert
from deixis.models.encoder import DELTA, load_encoder
from deixis.models.pieces import trimmed
from deixis.route.lexicon import shipped_lexicon
from deixis.route.names import Names
from deixis.route.read import Reader
from deixis.route.text import fold
from deixis.train.corpus import Corpus
from deixis.train.descent import descend, together
from deixis.train.packed import Packed
from deixis.train.pruning import ALL, Pruned, prune, through
from deixis.train.tuned import Tuned, pooled

SAMPLE, BATCH = 3000, 128  # sentences that pruning looks at; in a step
RATE = 6e-4
_COMMON = 40_000  # the tokenizer's first pieces, which are its commonest
_GRAIN = 0.006  # a change to a weight is stored as a multiple of this


def sentences(sets: Sequence[Sequence[Case]], seed: int) -> Iterator[str]:
    """Those of the sets and the packs, as the router reads them. Half get a word from elsewhere, since users have many
    more words than we wrote.
    """
    rng, corpus, lexicon = Random(seed), Corpus(seed), shipped_lexicon()
    reader, cases = Reader(lexicon, Names((), lexicon)), [case for cases in sets for case in cases]
    described = [tool.description for cases in sets for tool in cases[0].table.tools.values()]
    tokenizer = sentencepiece.SentencePieceProcessor(
        model_proto=trimmed(convert.fetch(convert.TOKENIZER).read_bytes())[0]
    )
    pieces = [piece[1:] for piece in map(tokenizer.id_to_piece, range(_COMMON)) if piece[0] == "▁" and len(piece) > 3]
    written = sorted({word for text in (*described, *(case.text for case in cases)) for word in text.split()})
    for batch in corpus.batches(24, 2, 0):
        texts = [*batch.texts, *(case.text for case in rng.choices(cases, k=96))]
        for text in rng.sample(texts, len(texts)):
            words = (fold(text) if rng.random() < 0.1 else text).split()[:30]
            if rng.random() < 0.5:
                at = rng.randrange(len(words))
                words[at : at + (len(words[at]) > 3)] = [rng.choice(rng.choice([pieces, written]))]
            yield reader.read(" ".join(words)).plain


def _whitener(spread: Any) -> Any:
    """A layer's inputs vary far more in some directions than in others; steps that allow for it learn much faster."""
    values, axes = torch.linalg.eigh(spread)
    return (axes * (values / values.mean() + 0.1) ** -0.5).T.contiguous()


def mismatch(states: Any, wanted: Any, sizes: list[int], packed: Packed) -> tuple[Any, Any]:
    """One less the cosine, for the sentences' vectors and for their pieces' as the matcher reads them."""

    def centred(rows: Any) -> Any:
        sums = torch.zeros(len(sizes), rows.shape[1]).index_add(0, packed.texts, rows)
        return rows - (sums / torch.tensor(sizes)[:, None])[packed.texts]

    whole = (pooled(states, sizes) * pooled(wanted, sizes)).sum(1)
    return 1 - whole.mean(), 1 - functional.cosine_similarity(centred(states), centred(wanted)).mean()


def train_slim(sets: Sequence[Sequence[Case]], target: Path, steps: int, jobs: int = 1) -> None:
    torch.set_num_threads(1)
    model = Tuned(DELTA)
    with torch.no_grad():
        whole, (rows, sizes) = model.weights(), model.embedded(list(islice(sentences(sets, -1), SAMPLE)))
        pruned = prune(whole, rows, Packed(sizes))
        whiteners = {f"{name}.weight": _whitener(spread) for name, spread in pruned.spreads.items()}
    changes = {name: torch.zeros_like(one).share_memory_().requires_grad_() for name, one in pruned.weights.items()}

    def weights() -> dict[str, Any]:
        return {
            name: torch.addmm(start, changes[name], whiteners[name]) if name in whiteners else start + changes[name]
            for name, start in pruned.weights.items()
        }

    together(lambda seed: _job(model, weights, list(changes.values()), sentences(sets, seed), steps // jobs), jobs)
    with torch.no_grad():
        _save(Pruned(weights(), pruned.kept), whole, target)


def _job(
    model: Tuned, weights: Callable[[], dict[str, Any]], changes: list[Any], texts: Iterator[str], steps: int
) -> None:
    teacher = load_encoder()

    def loss_at(_: int) -> Any:
        drawn = list(islice(texts, BATCH))
        given = zip(drawn, teacher.each(drawn), strict=True)
        # Out go texts that are too long, and other scripts, which the teacher's trimmed tokenizer cuts otherwise.
        batch, states = zip(*((text, one) for text, one in given if len(one) == len(model.places(text))), strict=True)
        (rows, sizes), wanted = model.embedded(batch), torch.from_numpy(np.concatenate(states))
        packed = Packed(sizes)
        return sum(mismatch(through(weights(), rows, packed), wanted, sizes, packed))

    descend(loss_at, torch.optim.Adam(changes, RATE, betas=(0.9, 0.98), fused=True), steps, clip=1.0)


def _save(pruned: Pruned, whole: dict[str, Any], target: Path) -> None:
    """Matrices as their difference from the tuned encoder's, in coarse steps, which compresses well."""
    arrays: dict[str, Any] = {name: one.half().numpy() for name, one in pruned.weights.items() if one.dim() == 1}
    for part in ALL:
        kept = pruned.kept[part.outlet]
        arrays[f"{part.outlet}.kept"] = kept.short().numpy()
        starts = {f"{name}.weight": whole[f"{name}.weight"][kept] for name in part.inlets}
        for name, start in (starts | {f"{part.outlet}.weight": whole[f"{part.outlet}.weight"][:, kept]}).items():
            arrays[name] = ((pruned.weights[name] - start) / _GRAIN).round().clip(-127, 127).char().numpy()
    np.savez_compressed(target, grain=np.float32(_GRAIN), **arrays)
