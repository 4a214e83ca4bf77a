"""The slim encoder: the tuned one pruned, then taught to give its states. Needs the "train" extra."""

from collections.abc import Iterator, Sequence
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
from deixis.models.encoder import load_encoder
from deixis.models.pieces import trimmed
from deixis.route.lexicon import shipped_lexicon
from deixis.route.names import Names
from deixis.route.read import Reader
from deixis.route.text import fold
from deixis.train.corpus import Corpus
from deixis.train.descent import descend, together
from deixis.train.student import Student
from deixis.train.tuned import pooled

SAMPLE, BATCH = 3000, 96  # sentences that pruning looks at; in a step
RATE = 8e-4
_COMMON = 40_000  # the tokenizer's first pieces, which are its commonest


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


def mismatch(states: Any, sizes: list[int], wanted: Sequence[Any]) -> Any:
    """One less the cosine, for the sentences' vectors, plus that for their pieces' as the matcher reads them."""
    texts = torch.repeat_interleave(torch.arange(len(sizes)), torch.tensor(sizes))
    theirs = torch.from_numpy(np.concatenate(wanted))

    def centred(rows: Any) -> Any:
        sums = torch.zeros(len(sizes), rows.shape[1]).index_add(0, texts, rows)
        return rows - (sums / torch.tensor(sizes)[:, None])[texts]

    whole = (pooled(states, sizes) * pooled(theirs, sizes)).sum(1)
    return 2 - whole.mean() - functional.cosine_similarity(centred(states), centred(theirs)).mean()


def imitation(model: Student, drawn: Sequence[str]) -> Any:
    """How far its states are from the whole encoder's."""
    given = zip(drawn, load_encoder().each(drawn), strict=True)
    # Out go texts that are too long, and other scripts, which the teacher's trimmed tokenizer cuts otherwise.
    texts, wanted = zip(*((text, one) for text, one in given if len(one) == len(model.places(text))), strict=True)
    return mismatch(*model.states(texts), wanted)


def train_slim(sets: Sequence[Sequence[Case]], target: Path, steps: int, jobs: int = 1) -> None:
    torch.set_num_threads(1)
    model = Student(list(islice(sentences(sets, -1), SAMPLE)))

    def job(seed: int) -> None:
        texts, optimizer = sentences(sets, seed), torch.optim.Adam(model.parameters(), RATE, (0.9, 0.98), fused=True)
        descend(lambda _: imitation(model, list(islice(texts, BATCH))), optimizer, steps // jobs, clip=1.0)

    together(job, jobs)
    model.save(target)
