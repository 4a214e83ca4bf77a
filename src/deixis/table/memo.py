"""What a server last said, kept in the cache for when it is asleep or down."""

import hashlib
import json
import os
import threading
from contextlib import suppress

from deixis.paths import cache_dir
from deixis.table.model import Json

VERSION = 1


class Memo:
    """One JSON object under a key. Losing it costs time, never data, so faults are ignored."""

    def __init__(self, key: object) -> None:
        digest = hashlib.sha256(repr(key).encode(errors="replace")).hexdigest()[:32]
        self._file = cache_dir() / "servers" / f"{digest}.json"

    def read(self) -> Json:
        with suppress(OSError, ValueError):
            data = json.loads(self._file.read_bytes())
            if isinstance(data, dict) and data.get("version") == VERSION:
                return data
        return {}

    def write(self, data: Json) -> None:
        draft = self._file.with_suffix(f".{os.getpid()}-{threading.get_ident()}")
        with suppress(OSError):
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft.write_text(json.dumps(data | {"version": VERSION}))
            draft.replace(self._file)
