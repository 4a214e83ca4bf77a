"""The audit log and the owner's examples, in SQLite: they survive a kill, and several processes share them."""

import json
import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

from deixis.errors import DeixisError
from deixis.paths import state_dir
from deixis.table.model import Json
from deixis.table.source import Status

VERSION = 1
LONGEST_RESULT = 2000  # characters kept of what a tool said
BUSY_TIMEOUT = 10.0  # seconds
RUNNING = "running"

_TABLES = (
    """CREATE TABLE IF NOT EXISTS calls (
        id INTEGER PRIMARY KEY AUTOINCREMENT, time TEXT, conversation TEXT, sentence TEXT, tool TEXT, args TEXT,
        risk TEXT, consent TEXT, status TEXT, result TEXT DEFAULT '', seconds REAL, process TEXT)""",
    """CREATE TABLE IF NOT EXISTS examples (
        id INTEGER PRIMARY KEY AUTOINCREMENT, time TEXT, tool TEXT, sentence TEXT, key TEXT UNIQUE)""",
)


@dataclass(frozen=True)
class Entry:
    """One call that was sent."""

    id: int
    time: str
    conversation: str
    sentence: str
    tool: str
    args: Json
    risk: str
    consent: str  # what let it run: policy, flag or confirmed
    status: str  # a Status, or "running"
    result: str
    seconds: float | None


@dataclass(frozen=True)
class Example:
    id: int
    time: str
    tool: str
    sentence: str


class Store:
    def __init__(self, file: Path | None = None) -> None:
        """Without a file, it lives in memory."""
        self.file = file
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None

    @classmethod
    def default(cls) -> "Store":
        return cls(state_dir() / "deixis.db")

    def begin(self, conversation: str, sentence: str, tool: str, args: Json, risk: str, consent: str) -> int:
        """Record a call before it is sent. If this process dies first, the entry reads as unknown."""
        row = (_now(), conversation, sentence, tool, json.dumps(args), risk, consent, RUNNING, _own(os.getpid()))
        with self._open() as db:
            columns = "time, conversation, sentence, tool, args, risk, consent, status, process"
            return db.execute(f"INSERT INTO calls ({columns}) VALUES (?,?,?,?,?,?,?,?,?)", row).lastrowid or 0

    def finish(self, entry: int, status: Status, result: str, seconds: float) -> None:
        row = (str(status), result[:LONGEST_RESULT].encode(errors="replace").decode(), round(seconds, 3), entry)
        with self._open() as db:
            db.execute("UPDATE calls SET status = ?, result = ?, seconds = ? WHERE id = ?", row)

    def history(self, limit: int = 20) -> list[Entry]:
        """The latest calls, oldest first."""
        with self._open() as db:
            rows = db.execute("SELECT * FROM calls ORDER BY id DESC LIMIT ?", (limit,)).fetchall()
        return [_entry(dict(row)) for row in reversed(rows)]

    def examples(self) -> list[Example]:
        with self._open() as db:
            return [Example(*row) for row in db.execute("SELECT id, time, tool, sentence FROM examples ORDER BY id")]

    def add_example(self, tool: str, sentence: str) -> None:
        """A sentence means one tool: it replaces what the same sentence meant before."""
        row = (_now(), tool, sentence, " ".join(sentence.casefold().split()))
        with self._open() as db:
            db.execute("INSERT OR REPLACE INTO examples (time, tool, sentence, key) VALUES (?,?,?,?)", row)

    def forget(self, example: int) -> bool:
        with self._open() as db:
            return db.execute("DELETE FROM examples WHERE id = ?", (example,)).rowcount > 0

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
            self._connection = None

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                self._connection = self._connection or self._connect()
                yield self._connection
            except (sqlite3.Error, OSError, OverflowError) as error:
                raise DeixisError(f"cannot use the history in {self.file}: {error}") from error

    def _connect(self) -> sqlite3.Connection:
        if self.file:
            self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self.file.exists():
                self.file.touch(mode=0o600)
        db = sqlite3.connect(self.file or ":memory:", BUSY_TIMEOUT, isolation_level=None, check_same_thread=False)
        db.row_factory = sqlite3.Row
        deadline = time.monotonic() + BUSY_TIMEOUT
        while True:
            try:
                self._prepare(db)
                return db
            except sqlite3.OperationalError as error:  # changing the journal mode does not wait for a lock by itself
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.02)

    def _prepare(self, db: sqlite3.Connection) -> None:
        version = db.execute("PRAGMA user_version").fetchone()[0]
        if version > VERSION:
            raise DeixisError(f"{self.file} was written by a newer release (format {version}): upgrade Deixis")
        if version < VERSION:
            db.execute("PRAGMA journal_mode = WAL")
            for table in _TABLES:
                db.execute(table)
            db.execute(f"PRAGMA user_version = {VERSION}")


def _entry(row: dict[str, Any]) -> Entry:
    process = row.pop("process")
    if row["status"] == RUNNING and process != _process(int(process.partition("@")[0])):
        row["status"] = str(Status.UNKNOWN)
    return Entry(**row | {"args": json.loads(row["args"])})


def _process(pid: int) -> str:
    """A name for a living process that a later one with the same id does not share."""
    import psutil

    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return ""
        return f"{pid}@{process.create_time() - psutil.boot_time():.1f}"
    except psutil.Error:
        return ""


_own = cache(_process)


def _now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")
