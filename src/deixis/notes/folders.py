"""Which files are notes, and whether they changed."""

import os
import time
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from deixis.route.text import fold

SUFFIXES = (".md", ".markdown", ".txt")


def scan(root: Path, exclude: Sequence[str] = ()) -> dict[str, str]:
    """A stamp that changes with each note under `root`, by its path from there. A file is its own only note.

    Hidden names and links to folders are skipped.
    """
    if root.is_file():
        return {root.name: _stamp(root.stat())}
    patterns = [fold(pattern).replace("\\", "/").removeprefix("./").strip("/") for pattern in exclude]
    stamps, pending = {}, [""]
    while pending:
        folder = pending.pop()
        try:
            with os.scandir(root / folder) as listing:
                entries = list(listing)
        except OSError:
            continue
        for entry in entries:
            path = folder + entry.name
            if entry.name.startswith(".") or (patterns and _excluded(path, patterns)):
                continue
            try:
                if entry.is_dir(follow_symlinks=False):
                    pending.append(path + "/")
                elif entry.name.lower().endswith(SUFFIXES) and entry.is_file() and _is_text(path):
                    stamps[path] = _stamp(entry.stat())
            except OSError:  # deleted meanwhile
                continue
    return stamps


def _stamp(status: os.stat_result) -> str:
    """The change time gives away an edit that kept the size and the modification time, as a sync tool's may."""
    stamp = f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size}"
    # A file system that counts whole seconds cannot show a second edit within them.
    unsettled = status.st_ctime_ns % 10**9 == 0 and abs(time.time() - status.st_ctime) < 3
    return f"{stamp} {time.time_ns()}" if unsettled else stamp


def _is_text(path: str) -> bool:
    return path.isascii() or not any("\ud800" <= char <= "\udfff" for char in path)


def _excluded(path: str, patterns: Sequence[str]) -> bool:
    """A pattern without a slash matches a name at any depth; any other matches the path from the root."""
    path = fold(path)
    name = path.rpartition("/")[2]
    return any(
        pattern in (name, path)
        or fnmatchcase(path if "/" in pattern else name, pattern)
        or (pattern.startswith("**/") and fnmatchcase(path, pattern[3:]))
        for pattern in patterns
    )
