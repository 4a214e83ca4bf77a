"""The multilingual sentence encoder, on one CPU thread."""

import hashlib
import re
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deixis import packs
from deixis.errors import DeixisError
from deixis.models.convert import LONGEST, REVISION, TOKENIZER
from deixis.paths import cache_dir

DELTA = Path(packs.__file__).parent / "fitted" / "encoder-delta.npz"
SLIM = DELTA.with_name("encoder-slim.npz")
WIDTH = 384
_BATCH = 12  # texts of like lengths; more would mostly add padding
_START, _END, _UNKNOWN = 0, 2, 3
_tokenizing = threading.Lock()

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


@cache
def _tokenizer(model: bytes) -> Any:
    """Slow to build, and the same for all our encoders."""
    import sentencepiece

    return sentencepiece.SentencePieceProcessor(model_proto=model)


def _read_tokenizer(folder: Path) -> Any:
    with _tokenizing:
        return _tokenizer((folder / TOKENIZER).read_bytes())


def _read(folder: Path) -> tuple[Any, Any]:
    import ctranslate2

    try:
        model = ctranslate2.Encoder(str(folder), compute_type="int8", intra_threads=1)
        return _read_tokenizer(folder), model
    except (OSError, RuntimeError, ValueError) as error:
        raise DeixisError(f"the encoder in {folder} is damaged: delete that folder to rebuild it") from error


class Encoder:
    """It is read from its folder when first needed: a table that was seen before has its vectors in a cache."""

    def __init__(self, folder: Path) -> None:
        self.fingerprint, self._folder = folder.name, folder
        self._pieces: Any = None
        self._model: Any = None
        self._reading = threading.Lock()
        self.states = lru_cache(maxsize=4)(self._states)  # ranking and binding ask for the same sentence in turn
        self._ahead = ThreadPoolExecutor(1, "encoder")
        self._started: tuple[str, Future[States]] | None = None

    def ready(self) -> None:
        """Read it now, so that no sentence waits for it."""
        with self._reading:
            if self._model is None:
                self._pieces, self._model = _read(self._folder)

    def read_ahead(self, weights: bool = True) -> None:
        """Begin reading it, or only its tokenizer, on another core. `ready` reports what goes wrong."""
        self._ahead.submit(self.ready if weights else lambda: _read_tokenizer(self._folder))

    def start(self, text: str) -> None:
        """Begin on a text whose states will be asked for, on another core, while the caller does something else."""
        if self._started and self._started[0] == text:
            return
        begun = threading.Event()
        self._started = text, self._ahead.submit(self._through, text, begun.set)
        begun.wait(0.002)  # otherwise the thread would wait its turn at the interpreter's lock

    def _states(self, text: str) -> States:
        """A vector for each piece of a text, and the characters that it stands for."""
        started = self._started
        return started[1].result() if started and started[0] == text else self._through(text)

    def _through(self, text: str, begin: Callable[[], None] = lambda: None) -> States:
        self.ready()
        ids, places = cut(text, self._pieces)
        begin()
        return np.array(self._model.forward_batch([ids]).last_hidden_state)[0], places

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One unit row for each text."""
        if len(texts) == 1:
            total = self.states(texts[0])[0].sum(axis=0, keepdims=True)
            return np.asarray(total / np.linalg.norm(total), np.float32)
        self.ready()
        rows = np.empty((len(texts), WIDTH), np.float32)
        ids = [token_ids(self._pieces.encode(text.encode(errors="replace").decode())) for text in texts]
        for row, states in self._batched(ids):
            rows[row] = states.sum(axis=0)
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
        return rows

    def each(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        """The vectors of each text's pieces."""
        self.ready()
        found = dict(self._batched([cut(text, self._pieces)[0] for text in texts]))
        return [found[row] for row in range(len(texts))]

    def _batched(self, ids: list[list[int]]) -> Iterator[tuple[int, NDArray[np.float32]]]:
        order = sorted(range(len(ids)), key=lambda row: len(ids[row]))
        for start in range(0, len(order), _BATCH):
            batch = order[start : start + _BATCH]
            states = np.array(self._model.forward_batch([ids[row] for row in batch]).last_hidden_state)
            yield from ((row, state[: len(ids[row])]) for row, state in zip(batch, states, strict=True))


_loaded: dict[tuple[Path, ...], Encoder] = {}
_loading = threading.Lock()


def load_encoder(tuned: bool = True, slim: bool = False) -> Encoder:
    """One of the process's encoders. The first run downloads and converts it.

    The slim one is the tuned one with four fifths of its weights removed, then taught homes and homelabs.
    """
    changes = (DELTA, SLIM)[: 1 + slim] if tuned and DELTA.exists() else ()
    with _loading:
        if changes not in _loaded:
            key = hashlib.sha256(b"".join([f"{REVISION} latin".encode(), *map(Path.read_bytes, changes)])).hexdigest()
            if not (folder := cache_dir() / "encoders" / key[:16]).is_dir():
                _convert_apart(folder, changes)
            _loaded[changes] = Encoder(folder)
        return _loaded[changes]


def _convert_apart(folder: Path, changes: Sequence[Path]) -> None:
    """Converting takes over a gigabyte, which a child process gives back."""
    command = [sys.executable, "-P", "-m", "deixis.models.convert", *map(str, (folder, *changes))]
    child = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, check=False)
    if child.returncode:
        raise DeixisError(child.stdout.strip() or "preparing the encoder failed: it needs 2 GB of free memory, once")
