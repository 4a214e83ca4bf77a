"""Runs a fixed argument list: no shell, no terminal to prompt on, and output in English."""

import os
import signal
import subprocess
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from deixis.builtin.outcome import Cancelled, Failure, TimedOut

GRACE = 10.0  # seconds that a cancelled program gets to release its locks
TICK = 0.25  # seconds between two looks at a long operation


@dataclass(frozen=True)
class Finished:
    program: str
    code: int
    out: str
    err: str

    @property
    def cause(self) -> str:
        """The end of what it complained about, on one line."""
        lines = [line.strip().removeprefix("error: ") for line in self.err.splitlines() if line.strip()]
        return " ".join(lines[-3:])[:500] or f"exit status {self.code}"

    def checked(self) -> str:
        """Its output, if it succeeded."""
        if self.code:
            raise Failure("builtin.program_failed", program=self.program, cause=self.cause)
        return self.out


def _start(argv: Sequence[str], env: Mapping[str, str] | None, **options: Any) -> "subprocess.Popen[str]":
    environment = {**(os.environ if env is None else env), "LC_MESSAGES": "C", "LANGUAGE": "C"}
    if locale := environment.pop("LC_ALL", ""):  # it would win over LC_MESSAGES; file names still need its encoding
        environment["LC_CTYPE"] = locale
    environment["LC_NUMERIC"] = "C"
    try:
        return subprocess.Popen(
            argv, env=environment, encoding="utf-8", errors="replace", start_new_session=True, **options
        )
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise Failure("builtin.cannot_run", program=argv[0], cause=cause) from error


def _kill(process: "subprocess.Popen[str]") -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


def run(argv: Sequence[str], *, timeout: float = 10, env: Mapping[str, str] | None = None, feed: str = "") -> Finished:
    """Run a short command to its end."""
    program = Path(argv[0]).name
    with _start(argv, env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            out, err = process.communicate(feed, timeout)
        except subprocess.TimeoutExpired:
            raise TimedOut("builtin.timed_out", program=program, seconds=round(timeout)) from None
        finally:
            if process.returncode is None:
                _kill(process)
    return Finished(program, process.returncode, out, err)


def follow(
    argv: Sequence[str],
    cancelled: threading.Event,
    *,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    on_line: Callable[[str], bool] = lambda line: False,
    on_tick: Callable[[], None] = lambda: None,
    stop_with: int = signal.SIGINT,
) -> Finished:
    """Run a long command until it ends or is cancelled. Lines that `on_line` claims are left out of the result."""
    if cancelled.is_set():
        raise Cancelled
    out: list[str] = []
    err: deque[str] = deque(maxlen=10_000)
    with (
        tempfile.TemporaryFile() as out_file,  # files, since a pipe would kill it with its lock held if we die
        tempfile.TemporaryFile() as err_file,
        _start(argv, env, cwd=cwd, stdin=subprocess.DEVNULL, stdout=out_file, stderr=err_file) as process,
    ):
        tails = ((_Tail(out_file), out), (_Tail(err_file), err))
        try:
            while True:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(TICK)
                ended = process.returncode is not None
                for tail, kept in tails:
                    kept.extend(line for line in tail.lines(ended) if not on_line(line))
                if ended:
                    return Finished(Path(argv[0]).name, process.returncode, "\n".join(out), "\n".join(err))
                if cancelled.is_set():
                    raise Cancelled
                on_tick()
        finally:
            _interrupt(process, stop_with)


def _interrupt(process: "subprocess.Popen[str]", number: int) -> None:
    if process.poll() is None:
        process.send_signal(number)  # not its children: it may need its ssh to release a lock
        try:
            process.wait(GRACE)
        except subprocess.TimeoutExpired:
            _kill(process)


class _Tail:
    """The lines that another process adds to a file."""

    def __init__(self, file: IO[bytes]) -> None:
        self._descriptor = file.fileno()
        self._offset = 0

    def lines(self, ended: bool) -> list[str]:
        fresh = os.pread(self._descriptor, os.fstat(self._descriptor).st_size - self._offset, self._offset)
        whole = fresh if ended else fresh[: fresh.rfind(b"\n") + 1]
        self._offset += len(whole)
        return [line.decode(errors="replace") for line in whole.splitlines()]


def wait_until(reached: Callable[[], bool], seconds: float, cancelled: threading.Event) -> bool:
    """Whether a state is read back in time. Cancelling only ends the wait."""
    deadline, pause = time.monotonic() + seconds, 0.02
    while not reached():
        if time.monotonic() >= deadline or cancelled.wait(pause):
            return False
        pause = min(pause * 2, 0.5)
    return True
