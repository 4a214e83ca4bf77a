"""The passages of the notes in SQLite, with their full-text keys and their vectors. It is a cache."""

import sqlite3
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from deixis.errors import DeixisError
from deixis.models.encoder import WIDTH, Encoder
from deixis.notes import words
from deixis.notes.passages import Passage, Shape, parse
from deixis.table.files import read_text

FORMAT = 1
LARGEST_NOTE = 2**20  # bytes
_FILES_AT_ONCE = 16
_COMMON = 2000  # a key in more passages than this is searched only when the question has no rarer one

Vectors = NDArray[np.float32]
Progress = Callable[[int, int], None]
File = tuple[str, str]  # a folder, and a path in it

_SCHEMA = """
CREATE TABLE IF NOT EXISTS files(
    id INTEGER PRIMARY KEY, root TEXT, path TEXT, stamp TEXT, problem TEXT, UNIQUE(root, path));
CREATE TABLE IF NOT EXISTS passages(
    id INTEGER PRIMARY KEY AUTOINCREMENT, file INTEGER, language TEXT,
    text TEXT, line INTEGER, shape TEXT, heading TEXT, about TEXT, block INTEGER, day TEXT);
CREATE INDEX IF NOT EXISTS by_file ON passages(file);
CREATE TABLE IF NOT EXISTS vectors(id INTEGER PRIMARY KEY, vector BLOB);
CREATE VIRTUAL TABLE IF NOT EXISTS search USING fts5(line, context, tokenize="ascii tokenchars '_'");
CREATE VIRTUAL TABLE IF NOT EXISTS counts USING fts5vocab(search, row);
"""
_SELECT = """SELECT p.id, root, path, p.language, text, line, shape, heading, about, block, day
    FROM passages p JOIN files f ON f.id = p.file"""


@dataclass(frozen=True, slots=True)
class Entry:
    """A passage, and where it is."""

    id: int
    root: str
    path: str
    language: str
    passage: Passage


def _embedded(passage: Passage) -> str:
    """What the encoder reads for a passage."""
    return f"{passage.heading or passage.about}: {passage.text}" if not passage.day else passage.text


class Index:
    """Not thread-safe. Several processes may share its file."""

    def __init__(self, file: Path, encoder: Encoder) -> None:
        self._encoder = encoder
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.touch(mode=0o600)
        self._db = sqlite3.connect(file, timeout=60, check_same_thread=False)
        try:
            self._db.executescript(
                f"PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON; {_SCHEMA}"
            )
        except sqlite3.Error:
            self._db.close()
            raise
        self._version = -1
        self._stamps: dict[File, str] = {}
        self._ids = np.empty(0, np.int64)  # ascending; a row of the matrix for each
        self._alive = np.empty(0, np.bool_)
        self._matrix: Vectors = np.empty((0, WIDTH), np.float32)

    def close(self) -> None:
        self._db.close()

    def refresh(self, stamps: Mapping[File, str], progress: Progress) -> None:
        """Make the index that of these files. Work is saved as it goes, so an interrupted run resumes."""
        self._catch_up()
        if stamps == self._stamps:
            return
        with self._db:
            for file in self._stamps.keys() - stamps.keys():
                self._forget(file)
        changed = sorted(file for file, stamp in stamps.items() if self._stamps.get(file) != stamp)
        try:
            for start in range(0, len(changed), _FILES_AT_ONCE):
                progress(start, len(changed))
                self._store({file: stamps[file] for file in changed[start : start + _FILES_AT_ONCE]})
            progress(len(changed), len(changed))
        finally:
            self._version = -1
        self._catch_up()

    def _catch_up(self) -> None:
        """Load what this process or another wrote since the last time."""
        version = self._db.execute("PRAGMA data_version").fetchone()[0]
        if version == self._version:
            return
        with self._db:
            self._db.execute("BEGIN")
            self._stamps = {
                (root, path): stamp for root, path, stamp in self._db.execute("SELECT root, path, stamp FROM files")
            }
            present = np.fromiter(
                (row[0] for row in self._db.execute("SELECT id FROM passages INDEXED BY by_file")), np.int64
            )
            last = int(self._ids[-1]) if len(self._ids) else 0
            ids = np.concatenate([self._ids, np.sort(present[present > last])])
            known = len(self._ids)
            if len(ids) > len(self._matrix):
                grown = np.empty((len(ids) + len(ids) // 8, WIDTH), np.float32)
                grown[:known] = self._matrix[:known]
                self._matrix = grown
            added = self._db.execute("SELECT vector FROM vectors WHERE id > ? ORDER BY id", (last,))
            while rows := added.fetchmany(4096):
                self._matrix[known : known + len(rows)] = _unpack(row[0] for row in rows)
                known += len(rows)
        self._ids, self._alive, self._version = ids, np.isin(ids, present), version

    def _store(self, stamps: Mapping[File, str]) -> None:
        notes = {file: _read(file) for file in stamps}
        # Lines that an edit left alone keep their vectors: a long journal gains an entry at the cost of one.
        vectors = {
            _embedded(entry.passage): self._db.execute(
                "SELECT vector FROM vectors WHERE id = ?", (entry.id,)
            ).fetchone()
            for file in stamps
            for entry in self._entries("WHERE root = ? AND path = ?", file)
        }
        blobs = {text: row[0] for text, row in vectors.items() if row}
        texts = list({_embedded(one) for passages, _, _ in notes.values() for one in passages} - blobs.keys())
        blobs |= zip(texts, self._pack(texts), strict=True)
        with self._db:
            for file, (passages, language, problem) in notes.items():
                self._forget(file)
                row = (*file, stamps[file], problem)
                file_id = self._db.execute("INSERT INTO files VALUES(NULL, ?, ?, ?, ?)", row).lastrowid
                for passage in passages:
                    own = words.guess_language(passage.text, language)
                    line, context = (
                        words.read(passage.text, own),
                        words.read(f"{passage.heading}, {passage.about}", language),
                    )
                    values = (file_id, own, *astuple(passage))
                    made = self._db.execute(
                        "INSERT INTO passages VALUES(NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values
                    ).lastrowid
                    self._db.execute("INSERT INTO vectors VALUES(?, ?)", (made, blobs[_embedded(passage)]))
                    keys = [" ".join({key for word in part for key in words.keys(word)}) for part in (line, context)]
                    self._db.execute("INSERT INTO search(rowid, line, context) VALUES(?, ?, ?)", (made, *keys))

    def _pack(self, texts: Sequence[str]) -> list[bytes]:
        return [row.tobytes() for row in self._encoder.encode(texts).astype("<f2")]

    def _forget(self, file: File) -> None:
        owned = "SELECT p.id FROM passages p JOIN files f ON f.id = p.file WHERE root = ? AND path = ?"
        for table in ("search", "vectors", "passages"):
            self._db.execute(f"DELETE FROM {table} WHERE rowid IN ({owned})", file)
        self._db.execute("DELETE FROM files WHERE root = ? AND path = ?", file)

    def _entries(self, clause: str, values: Sequence[object]) -> list[Entry]:
        return [
            Entry(id_, root, path, language, Passage(text, line, Shape(shape), *rest))
            for id_, root, path, language, text, line, shape, *rest in self._db.execute(f"{_SELECT} {clause}", values)
        ]

    def entries(self, ids: Collection[int]) -> list[Entry]:
        return self._entries(f"WHERE p.id IN ({','.join('?' * len(ids))}) ORDER BY p.id", list(ids))

    def around(self, entry: Entry, reach: int) -> list[Entry]:
        """Its note's passages, up to `reach` on each side, and the note's first, which often says what it is about."""
        file = "(SELECT file FROM passages WHERE id = ?1)"
        first = f"(SELECT min(id) FROM passages WHERE file = {file})"
        return self._entries(
            f"WHERE p.file = {file} AND (p.id BETWEEN ?1 - ?2 AND ?1 + ?2 OR p.id = {first}) ORDER BY p.id",
            (entry.id, reach),
        )

    def nearest(self, vector: Vectors, count: int) -> list[int]:
        scores = np.where(self._alive, self._matrix[: len(self._ids)] @ vector, -2)
        rows = np.argpartition(-scores, count)[:count] if len(scores) > count else np.arange(len(scores))
        return [int(self._ids[row]) for row in rows if self._alive[row]]

    def matching(self, keys: Collection[str], count: int, since: str = "") -> list[int]:
        """The passages that best match any of the keys; with `since`, the latest journal entries from that day on."""
        found = {key: self.frequency(key) for key in sorted(keys)}
        present = sorted((key for key in found if found[key]), key=found.__getitem__)
        if not present:
            return []
        query = " OR ".join(f'"{key}"' for key in present if found[key] <= max(_COMMON, found[present[0]]))
        if since:
            rows = self._db.execute(
                "SELECT p.id FROM search JOIN passages p ON p.id = search.rowid"
                " WHERE search MATCH ? AND day >= ? ORDER BY day DESC, p.id DESC LIMIT ?",
                (query, since, count),
            )
        else:
            rows = self._db.execute(
                "SELECT rowid FROM search WHERE search MATCH ? ORDER BY bm25(search, 1.0, 0.6) LIMIT ?", (query, count)
            )
        return [row[0] for row in rows]

    def frequency(self, key: str) -> int:
        """How many passages have this key."""
        row = self._db.execute("SELECT doc FROM counts WHERE term = ?", (key,)).fetchone()
        return int(row[0]) if row else 0

    def vectors(self, entries: Sequence[Entry]) -> Vectors:
        rows = np.searchsorted(self._ids, [entry.id for entry in entries])
        return self._matrix[np.minimum(rows, len(self._ids) - 1)]

    def size(self) -> tuple[int, int]:
        """How many notes were read, and how many passages they hold."""
        return len(self._stamps) - len(self.problems()), int(self._alive.sum())

    def problems(self) -> list[str]:
        """Why some files could not be read."""
        return [row[0] for row in self._db.execute("SELECT problem FROM files WHERE problem != '' ORDER BY path")]


def _unpack(blobs: Iterable[bytes]) -> Vectors:
    return np.frombuffer(b"".join(blobs), "<f2").reshape(-1, WIDTH).astype(np.float32)


def _read(file: File) -> tuple[list[Passage], str, str]:
    """A note's passages, its language, and why it could not be read."""
    root, path = file
    try:
        text = read_text(Path(root, path), LARGEST_NOTE)
    except DeixisError as error:
        return [], "", str(error)
    return parse(path, text), words.guess_language(text[:4000]), ""
