"""Replies, tables and progress on a terminal, or as plain text in a pipe."""

import json
import signal
import sys
import threading
from collections.abc import Iterable, Sequence
from types import FrameType
from typing import Any, Self, TextIO

from deixis.packs.replies import say
from deixis.reply import Grid, Progress, Reply
from deixis.table.model import Json

SHOW_PROGRESS_AFTER = 0.6  # seconds
MOST_EXPLAINED = 5


def print_json(data: object, out: TextIO | None = None) -> None:
    out = out or sys.stdout
    escaped = (out.encoding or "").lower() != "utf-8"
    print(json.dumps(data, ensure_ascii=escaped, default=str), file=out, flush=True)


def print_rows(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print_grid(Grid(tuple(columns), tuple(map(tuple, rows))), sys.stdout)


def print_grid(grid: Grid, out: TextIO) -> None:
    if not out.isatty():
        print(grid, file=out)
        return
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, show_header=any(grid.columns), pad_edge=False)
    for column in grid.columns:
        table.add_column(Text(column), overflow="fold")
    for row in grid.rows:
        table.add_row(*map(Text, row))
    Console(file=out).print(table)


def print_reply(reply: Reply, out: TextIO, why: bool = False) -> None:
    if why:
        print("\n".join(explanation(reply.to_json(why=True))), end="\n\n", file=out)
    for notice in reply.notices:
        print(notice, file=sys.stderr)
    print(reply.text, file=out)
    for grid in reply.grids:
        print_grid(grid, out)
    out.flush()


def explanation(reply: Json) -> Iterable[str]:
    yield f"settled by: {reply['stage'] or 'the conversation'}" + (f" ({reply['reason']})" if reply["reason"] else "")
    for rank, one in enumerate(reply.get("why", [])[:MOST_EXPLAINED], 1):
        yield f"{rank}. {one['tool']}  {one['probability']:.0%}  {one['risk']}"
        shares = sorted(one["signals"].items(), key=lambda pair: -abs(pair[1]))
        if shown := [f"{name} {share:+.2f}" for name, share in shares if abs(share) >= 0.005]:
            yield f"     signals: {', '.join(shown)}"
        for name, value in one["args"].items():
            origin = one["origins"].get(name, {"source": "unknown", "words": ""})
            words = f" “{origin['words']}”" if origin["words"] else ""
            yield f"     {name} = {json.dumps(value, ensure_ascii=False)}  from {origin['source']}{words}"
        for label in ("missing", "unexplained"):
            if one[label]:
                yield f"     {label}: {', '.join(one[label])}"


class Watcher:
    """Shows a long call's progress on stderr. Ctrl-C asks the call to stop; a second one stops waiting for it."""

    def __init__(self, language: str) -> None:
        self.cancel = threading.Event()
        self._language = language
        self._latest: Progress | None = None
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None
        self._bar: Any = None
        self._over = False

    def __enter__(self) -> Self:
        self._in_main = threading.current_thread() is threading.main_thread()
        if self._in_main:
            self._handler = signal.signal(signal.SIGINT, self._interrupt)
        return self

    def __exit__(self, *_: object) -> None:
        if self._in_main:
            signal.signal(signal.SIGINT, self._handler)
        with self._lock:
            self._over = True
            if self._timer:
                self._timer.cancel()
            if self._bar:
                self._bar.stop()

    def progress(self, news: Progress) -> None:
        if not news.tool:  # an announcement, which must be seen before what it announces
            print(news.message, file=sys.stderr, flush=True)
            return
        self._latest = news
        if self._bar:
            self._show()
        elif not self._timer and sys.stderr.isatty():
            self._timer = threading.Timer(SHOW_PROGRESS_AFTER, self._show)
            self._timer.daemon = True
            self._timer.start()

    def _interrupt(self, number: int, frame: FrameType | None) -> None:
        if self._latest is None or self.cancel.is_set():
            raise KeyboardInterrupt
        self.cancel.set()
        print("\n" + say(self._latest.language or self._language, "talk.cancelling"), file=sys.stderr)

    def _show(self) -> None:
        from rich import progress
        from rich.console import Console

        with self._lock:
            if self._over or not (news := self._latest):
                return
            if not self._bar:
                self._bar = progress.Progress(
                    progress.TextColumn("{task.description}", markup=False),
                    progress.BarColumn(),
                    progress.TaskProgressColumn(),
                    progress.TimeElapsedColumn(),
                    console=Console(stderr=True),
                    transient=True,
                    redirect_stdout=False,
                )
                self._bar.add_task("", total=None)
                self._bar.start()
            label = f"{news.tool} {news.message}"[:60]
            self._bar.update(self._bar.task_ids[0], description=label, completed=news.done, total=news.total)
