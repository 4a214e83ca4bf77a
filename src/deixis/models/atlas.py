"""The packs' capabilities in an encoder's space: shipped for the default encoders, computed once for any other."""

import os
import random
import sys
from collections import Counter
from functools import cache
from pathlib import Path
from zlib import crc32

import numpy as np

from deixis.packs.load import FITTED, capabilities, paraphrases_digest
from deixis.paths import cache_dir
from deixis.route.bag import Bag
from deixis.route.lexicon import shipped_lexicon
from deixis.route.phrasing import declared, filled
from deixis.route.signals import Embedder, unit
from deixis.route.signals.likeness import Atlas
from deixis.route.slots import terms_of


@cache
def load_bag() -> Bag:
    with np.load(FITTED / "bag.npz") as data:
        table = data["table"]
    return Bag(table, shipped_lexicon(), f"bag{crc32(table):08x}")


def file_name(embedder: Embedder) -> str:
    return f"atlas-{embedder.fingerprint}-{paraphrases_digest()}.npz"


@cache
def load_atlas(embedder: Embedder) -> Atlas:
    name = file_name(embedder)
    if not (path := FITTED / name).exists() and not (path := cache_dir() / name).exists():
        print("Encoding the packs, once: this takes a minute or two", file=sys.stderr)
        write_atlas(embedder, path)
    with np.load(path) as data:
        keys, words = (data[name].tobytes().decode().split("\n") for name in ("keys", "words"))
        return Atlas(keys, data["said"].astype(np.float32), data["declared"].astype(np.float32), words)


def write_atlas(embedder: Embedder, path: Path) -> None:
    rng, lexicon = random.Random(0), shipped_lexicon()
    said, tools, words = [], [], []
    for capability in capabilities():
        sentences = [filled(line, capability, code, rng) for code, lines in capability.say.items() for line in lines]
        declarations = [declared(line) for lines in capability.tools.values() for line in lines]
        vectors = embedder.encode([*sentences, *declarations])
        said.append(vectors[: len(sentences)].mean(axis=0))
        tools.append(vectors[len(sentences) if declarations else 0 :].mean(axis=0))
        written = (line.replace("{", '"').replace("}", '"') for lines in capability.say.values() for line in lines)
        counts = Counter(term for line in written for term in terms_of(lexicon.analyse(line)))
        words.append(" ".join(sorted(term for term, count in counts.items() if count > 1 or term[0] != "#")))
    path.parent.mkdir(parents=True, exist_ok=True)
    with (partial := path.with_suffix(f".{os.getpid()}.part")).open("wb") as file:
        np.savez_compressed(
            file,
            keys=np.frombuffer("\n".join(capability.key for capability in capabilities()).encode(), np.uint8),
            words=np.frombuffer("\n".join(words).encode(), np.uint8),
            said=unit(np.array(said)).astype(np.float16),
            declared=unit(np.array(tools)).astype(np.float16),
        )
    partial.replace(path)
