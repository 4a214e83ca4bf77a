"""Tiers asked in order, within one deadline. One that is down is skipped, and retried in the background."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Generic, TypeVar

from deixis.models import apis
from deixis.models.chat import Attempt, Completion, Miss, Outcome, Prompt, Tier

Value = TypeVar("Value")

DEADLINE = 15.0  # seconds
FIRST_RETRY, LAST_RETRY = 1.0, 60.0

_kept: ContextVar[tuple[list[Attempt], ...]] = ContextVar("attempts", default=())


@contextmanager
def recorded() -> Iterator[list[Attempt]]:
    """Collect every attempt that this thread makes inside the block, with its exact prompt and raw reply."""
    attempts: list[Attempt] = []
    token = _kept.set((*_kept.get(), attempts))
    try:
        yield attempts
    finally:
        _kept.reset(token)


@dataclass(frozen=True)
class Consulted(Generic[Value]):
    value: Value | None = None  # None: no tier gave anything usable
    attempts: tuple[Attempt, ...] = ()

    @property
    def tier(self) -> str:
        """The one that answered."""
        return "" if self.value is None else self.attempts[-1].tier


class Cascade:
    """Thread-safe."""

    def __init__(self, tiers: Sequence[Tier], deadline: float = DEADLINE) -> None:
        self.tiers, self.deadline = tuple(tiers), deadline
        self._down: dict[str, Miss] = {}
        self._pause: dict[str, float] = {}  # before its next retry; it grows until the tier really answers
        self._lock = threading.Lock()
        self._closed = threading.Event()

    def serving(self, use: str) -> list[Tier]:
        return [tier for tier in self.tiers if use in tier.uses]

    def ask(
        self,
        tiers: Sequence[Tier],
        prompt: Prompt,
        read: Callable[[Completion, Tier], Value],
        cancelled: threading.Event | None = None,
    ) -> Consulted[Value]:
        """The first reply that `read` accepts; it raises Miss to hand over."""
        end = time.monotonic() + self.deadline
        value, attempts = None, []
        for place, tier in enumerate(tiers):
            left = end - time.monotonic()
            if down := self._down.get(tier.name):
                attempt = Attempt(tier.name, down.outcome, prompt.messages, detail=down.detail, called=False)
            elif left <= 0:
                attempt = Attempt(tier.name, Outcome.TIMEOUT, prompt.messages, detail="no time left", called=False)
            else:
                waiting = 1 + sum(later.name not in self._down for later in tiers[place + 1 :])
                value, attempt = self._attempt(tier, prompt, read, min(tier.timeout or left / waiting, left), cancelled)
            attempts.append(attempt)
            # A model that named a sound call has given its opinion: asking on until one agrees would be fishing.
            if attempt.outcome in (Outcome.ANSWERED, Outcome.OUTWEIGHED, Outcome.CANCELLED):
                break
        for kept in _kept.get():
            kept += attempts
        return Consulted(value, tuple(attempts))

    def close(self) -> None:
        self._closed.set()

    def _attempt(
        self,
        tier: Tier,
        prompt: Prompt,
        read: Callable[[Completion, Tier], Value],
        seconds: float,
        cancelled: threading.Event | None,
    ) -> tuple[Value | None, Attempt]:
        began, value, reply = time.monotonic(), None, None
        outcome, detail = Outcome.ANSWERED, ""
        try:
            completion = apis.complete(tier, prompt, seconds, cancelled)
            reply = completion.text
            self._pause.pop(tier.name, None)
            value = read(completion, tier)
        except Miss as miss:
            outcome, detail = miss.outcome, miss.detail
            if outcome in (Outcome.ASLEEP, Outcome.TIMEOUT):
                self._set_aside(tier, miss)
        return value, Attempt(tier.name, outcome, prompt.messages, reply, detail, time.monotonic() - began)

    def _set_aside(self, tier: Tier, miss: Miss) -> None:
        with self._lock:
            if tier.name not in self._down:
                self._down[tier.name] = miss
                threading.Thread(target=self._retry, args=(tier,), daemon=True).start()

    def _retry(self, tier: Tier) -> None:
        while not self._closed.wait(pause := self._pause.get(tier.name, FIRST_RETRY)):
            self._pause[tier.name] = min(2 * pause, LAST_RETRY)
            try:
                apis.wake(tier)
            except Miss as miss:
                self._down[tier.name] = miss
            else:
                del self._down[tier.name]
                return
