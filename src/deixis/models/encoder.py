"""The multilingual sentence encoder, on one CPU thread."""

import hashlib
import re
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deixis import packs
from deixis.errors import DeixisError
from deixis.models.convert import LONGEST, REVISION, TOKENIZER
from deixis.paths import cache_dir

DELTA = Path(packs.__file__).parent / "fitted" / "encoder-delta.npz"
WIDTH = 384
_BATCH = 32
_START, _END, _UNKNOWN = 0, 2, 3

States = tuple[NDArray[np.float32], list[range]]


def token_ids(pieces: Sequence[int]) -> list[int]:
    """SentencePiece's ids as the model numbers them."""
    return [_START, *(piece + 1 if piece else _UNKNOWN for piece in pieces[: LONGEST - 2]), _END]


def cut(text: str, tokenizer: Any) -> tuple[list[int], list[range]]:
    """A text's ids, and the characters that each stands for."""
    pieces, places = [], []
    for word in re.finditer(r"\S+", text.encode(errors="replace").decode()):
        start = word.start()
        for piece in tokenizer.encode(word[0]):
            stop = min(start + (len(tokenizer.id_to_piece(piece).lstrip("▁")) if piece else 1), word.end())
            pieces.append(piece)
            places.append(range(start, stop))
            start = stop
    return token_ids(pieces), [range(0), *places[: LONGEST - 2], range(0)]


class Encoder:
    def __init__(self, folder: Path) -> None:
        import ctranslate2
        import sentencepiece

        self.fingerprint = folder.name
        try:
            self._pieces = sentencepiece.SentencePieceProcessor(model_file=str(folder / TOKENIZER))
            self._model = ctranslate2.Encoder(str(folder), compute_type="int8", intra_threads=1)
        except (OSError, RuntimeError, ValueError) as error:
            raise DeixisError(f"the encoder in {folder} is damaged: delete that folder to rebuild it") from error
        self.states = lru_cache(maxsize=4)(self._states)  # ranking and binding ask for the same sentence in turn
        self._ahead = ThreadPoolExecutor(1, "encoder")
        self._started: tuple[str, Future[States]] | None = None

    def start(self, text: str) -> None:
        """Begin on a text whose states will be asked for, on another core, while the caller does something else."""
        begun = threading.Event()
        self._started = text, self._ahead.submit(self._through, text, begun.set)
        begun.wait(0.002)  # otherwise the thread would wait its turn at the interpreter's lock

    def _states(self, text: str) -> States:
        """A vector for each piece of a text, and the characters that it stands for."""
        started = self._started
        return started[1].result() if started and started[0] == text else self._through(text)

    def _through(self, text: str, begin: Callable[[], None] = lambda: None) -> States:
        ids, places = cut(text, self._pieces)
        begin()
        return np.array(self._model.forward_batch([ids]).last_hidden_state)[0], places

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One unit row for each text."""
        if len(texts) == 1:
            total = self.states(texts[0])[0].sum(axis=0, keepdims=True)
            return np.asarray(total / np.linalg.norm(total), np.float32)
        ids = [token_ids(self._pieces.encode(text.encode(errors="replace").decode())) for text in texts]
        order = sorted(range(len(ids)), key=lambda row: len(ids[row]))
        rows = np.empty((len(ids), WIDTH), np.float32)
        for start in range(0, len(order), _BATCH):
            batch = order[start : start + _BATCH]
            states = np.asarray(self._model.forward_batch([ids[row] for row in batch]).last_hidden_state)
            for row, state in zip(batch, states, strict=True):
                rows[row] = state[: len(ids[row])].sum(axis=0)
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
        return rows


_loaded: dict[Path | None, Encoder] = {}
_loading = threading.Lock()


def load_encoder(tuned: bool = True) -> Encoder:
    """The process's encoder. The first run downloads and converts it."""
    delta = DELTA if tuned and DELTA.exists() else None
    with _loading:
        if delta not in _loaded:
            key = hashlib.sha256(f"{REVISION} latin".encode() + (delta.read_bytes() if delta else b"")).hexdigest()[:16]
            if not (folder := cache_dir() / "encoders" / key).is_dir():
                _convert_apart(folder, delta)
            _loaded[delta] = Encoder(folder)
        return _loaded[delta]


def _convert_apart(folder: Path, delta: Path | None) -> None:
    """Converting takes over a gigabyte, which a child process gives back."""
    command = [sys.executable, "-P", "-m", "deixis.models.convert", str(folder), *([str(delta)] if delta else [])]
    child = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, check=False)
    if child.returncode:
        raise DeixisError(child.stdout.strip() or "preparing the encoder failed: it needs 2 GB of free memory, once")
