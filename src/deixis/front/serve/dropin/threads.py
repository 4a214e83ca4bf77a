"""Which conversation a request continues. The protocols name none: the history that a client sends back tells."""

import threading
import time
from dataclasses import dataclass, field

from deixis.assistant import Conversation
from deixis.front.serve.dropin.chat import Message, ToolCall
from deixis.front.serve.resident import CONVERSATION_LASTS, MOST_CONVERSATIONS, Session

COMPARED = 8  # the latest messages of a history


@dataclass
class Thread:
    conversation: Conversation | Session  # a Session when it runs on the owner's tools
    plan: tuple[ToolCall, ...] = ()  # the calls of the order being run


@dataclass(frozen=True)
class _Parked:
    caller: int
    trail: tuple[int, ...]
    thread: Thread
    since: float = field(default_factory=time.monotonic)


class Threads:
    """A thread is handed over once. A history that is replayed, edited or made up finds none, so confirms nothing."""

    def __init__(self) -> None:
        self._parked: list[_Parked] = []
        self._lock = threading.Lock()

    def park(self, caller: object, history: tuple[Message, ...], thread: Thread) -> None:
        """`history` ends with our answer."""
        with self._lock:
            self._parked.append(_Parked(hash(caller), _trail(history), thread))
            del self._parked[:-MOST_CONVERSATIONS]

    def take(self, caller: object, history: tuple[Message, ...]) -> Thread | None:
        trail, who, oldest = _trail(history), hash(caller), time.monotonic() - CONVERSATION_LASTS
        if len(trail) < 2:
            return None
        with self._lock:
            for index in reversed(range(len(self._parked))):
                parked = self._parked[index]
                # A client may have dropped the start of its history.
                if parked.caller == who and parked.trail[-len(trail) :] == trail and parked.since > oldest:
                    return self._parked.pop(index).thread
        return None


def _trail(history: tuple[Message, ...]) -> tuple[int, ...]:
    """What was said, and the last calls. Clients often leave earlier calls and results out."""
    said = [hash((one.role, *one.text.split())) for one in history if one.role != "tool" and not one.calls]
    calls = [hash(call.name) for call in history[-1].calls] if history else []
    return (*said, *calls)[-COMPARED:]
