"""What a repository does not tell: how a job's last run ended, and which prune was last previewed."""

import json
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from deixis.builtin.outcome import Cancelled, Failure
from deixis.packs.replies import LANGUAGES
from deixis.paths import state_dir
from deixis.table.model import Json

FORMAT = 1
PREVIEW_LASTS = 3600  # seconds


class Record:
    def __init__(self, slug: str) -> None:
        self._folder = state_dir() / "backups" / slug

    def last_run(self) -> Json:
        """Its `status` is running, done, failed, cancelled or interrupted; empty when the job never ran here."""
        run = self._read("run")
        if run.get("status") == "running":
            with self._lock() as free:
                return {**run, "status": "interrupted"} if free else run
        return run

    @contextmanager
    def running(self, name: str) -> Iterator[None]:
        """Record one run. A process that is killed leaves "running" with nobody holding the lock."""
        self._read("run")
        with self._lock() as free:
            if not free:
                raise Failure("backups.already_running", name=name)
            self._write("run", status="running")
            try:
                yield
            except (Cancelled, KeyboardInterrupt):
                self._write("run", status="cancelled")
                raise
            except Exception as error:
                cause = {one: error.words(one) if isinstance(error, Failure) else str(error) for one in LANGUAGES}
                self._write("run", status="failed", cause=cause)
                raise
            self._write("run", status="done")

    def note_preview(self, ids: list[str]) -> None:
        self._write("preview", ids=ids)

    def previewed(self, ids: list[str]) -> bool:
        preview = self._read("preview")
        return preview.get("ids") == ids and time.time() - preview["time"] < PREVIEW_LASTS

    @contextmanager
    def _lock(self) -> Iterator[bool]:
        import fcntl

        self._folder.mkdir(parents=True, exist_ok=True)
        with (self._folder / "lock").open("w") as file:
            free = False
            with suppress(BlockingIOError):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                free = True
            yield free

    def _read(self, name: str) -> Json:
        path = self._folder / f"{name}.json"
        with suppress(OSError, ValueError, LookupError, TypeError):
            data: Json = json.loads(path.read_bytes())
            if data["format"] > FORMAT:
                raise Failure("builtin.newer_format", path=path)
            return data
        return {}

    def _write(self, name: str, **fields: object) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        descriptor, draft = tempfile.mkstemp(dir=self._folder)
        with os.fdopen(descriptor, "w") as file:
            json.dump({"format": FORMAT, "time": time.time(), **fields}, file)
        Path(draft).replace(self._folder / f"{name}.json")
