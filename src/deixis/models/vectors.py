"""Vectors kept by the content of their text, so that the index can never be stale."""

import hashlib
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress

import numpy as np

from deixis.paths import cache_dir
from deixis.route.signals import Embedder, Matrix

MOST = 50_000  # vectors kept, about 40 MB; the oldest go first


class Remembered:
    """An encoder for a table's texts, backed by a cache file. A cache that cannot be used is done without."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder, self.fingerprint = embedder, embedder.fingerprint

    def encode(self, texts: Sequence[str]) -> Matrix:
        keys = [hashlib.sha256(text.encode(errors="replace")).digest()[:16] for text in texts]
        known: dict[bytes, bytes] = {}
        with suppress(sqlite3.Error, OSError), closing(self._open()) as cache:
            for key in set(keys):
                known.update(cache.execute("SELECT key, vector FROM vectors WHERE key = ?", (key,)))
        if new := {key: text for key, text in zip(keys, texts, strict=True) if key not in known}:
            rows = self._embedder.encode(list(new.values())).astype(np.float16)
            known |= (fresh := {key: row.tobytes() for key, row in zip(new, rows, strict=True)})
            with suppress(sqlite3.Error, OSError), closing(self._open()) as cache, cache:
                cache.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", fresh.items())
                cache.execute("DELETE FROM vectors WHERE rowid <= (SELECT max(rowid) FROM vectors) - ?", (MOST,))
        return np.array([np.frombuffer(known[key], np.float16) for key in keys], np.float32)

    def _open(self) -> sqlite3.Connection:
        (folder := cache_dir() / "vectors").mkdir(parents=True, exist_ok=True)
        cache = sqlite3.connect(folder / f"v1-{self.fingerprint}.sqlite", timeout=2)
        cache.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)")
        return cache
