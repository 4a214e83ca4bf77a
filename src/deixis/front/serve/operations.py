"""Each sentence runs on a thread of its own, so that a slow tool delays nobody and outlives its client."""

import asyncio
import logging
import secrets
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import asdict, dataclass, field

from deixis.assistant import Progress, Reply
from deixis.errors import DeixisError
from deixis.front.serve.wire import Refusal
from deixis.table.model import Json

MOST_RUNNING = 64
MOST_ENDED = 100  # long operations whose reply is kept

log = logging.getLogger("deixis.serve")


@dataclass(eq=False)
class Operation:
    conversation: str
    sentence: str
    why: bool = False
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    cancel: threading.Event = field(default_factory=threading.Event)
    future: Future[Reply] = field(default_factory=Future)
    progress: Progress | None = None
    announcements: list[str] = field(default_factory=list)
    began: float = field(default_factory=time.monotonic)
    ended: float | None = None

    def note(self, progress: Progress) -> None:
        if progress.tool:
            self.progress = progress
        else:
            self.announcements.append(progress.message)

    async def settle(self, seconds: float) -> None:
        """Return when it has ended, or after this long."""
        waiting = asyncio.wrap_future(self.future)
        try:
            await asyncio.wait([waiting], timeout=seconds)
        finally:
            if not waiting.cancel():  # only the wait stops: a running future cannot be cancelled
                waiting.exception()

    def to_json(self) -> Json:
        done = self.future.done()
        error = self.future.exception() if done else None
        return {
            "operation": self.id,
            "conversation": self.conversation,
            "sentence": self.sentence,
            "seconds": round((self.ended or time.monotonic()) - self.began, 3),
            "running": not done,
            "progress": asdict(self.progress) if self.progress else None,
            "announcements": list(self.announcements),
            "reply": self.future.result().to_json(self.why) if done and not error else None,
            "error": str(error) if error else None,
        }


class Operations:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running: dict[str, Operation] = {}
        self._long: deque[Operation] = deque(maxlen=MOST_ENDED)

    def start(self, operation: Operation, work: Callable[[], Reply]) -> None:
        with self._lock:
            if len(self._running) >= MOST_RUNNING:
                raise Refusal(429, f"{MOST_RUNNING} operations are running, which is the limit")
            self._running[operation.id] = operation
        operation.future.set_running_or_notify_cancel()
        threading.Thread(target=self._run, args=(operation, work), daemon=True).start()

    def keep(self, operation: Operation) -> None:
        """It goes on in the background: its reply will be asked for later."""
        with self._lock:
            if operation in self._long:
                self._long.remove(operation)
            self._long.append(operation)

    def find(self, name: str) -> Operation:
        with self._lock:
            found = self._running.get(name) or next((one for one in self._long if one.id == name), None)
        if found is None:
            raise Refusal(404, "no such operation: `deixis history` shows how past calls ended")
        return found

    def listed(self) -> list[Operation]:
        """Running calls and recent long operations, newest first."""
        with self._lock:
            shown = [one for one in {*self._long, *self._running.values()} if one.progress]
        return sorted(shown, key=lambda one: -one.began)

    def stop(self, patience: float) -> None:
        """Let what is running end, then cancel the rest."""
        with self._lock:
            running = list(self._running.values())
        wait([one.future for one in running], patience)
        for operation in running:
            operation.cancel.set()
        wait([one.future for one in running], 3)

    def _run(self, operation: Operation, work: Callable[[], Reply]) -> None:
        outcome: Reply | DeixisError
        try:
            outcome = work()
        except DeixisError as error:
            outcome = error
        except BaseException as error:
            log.exception("internal error")
            outcome = Refusal(500, f"internal error ({type(error).__name__}); `deixis history` shows what was sent")
        operation.ended = time.monotonic()
        if operation.progress and operation.ended - operation.began > 1:  # even if its client has gone
            self.keep(operation)
            ending = outcome.outcome if isinstance(outcome, Reply) else "unknown"
            log.info("%s: %s after %.0f s", operation.progress.tool, ending, operation.ended - operation.began)
        if isinstance(outcome, Reply):
            operation.future.set_result(outcome)
        else:
            operation.future.set_exception(outcome)
        with self._lock:
            del self._running[operation.id]
