"""What the resident process holds: the assistant, its conversations and their operations."""

import logging
import secrets
import threading
import time
from argparse import Namespace
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from deixis.assistant import Assistant, Conversation, Reply
from deixis.errors import DeixisError
from deixis.front.serve.operations import Operation, Operations
from deixis.front.serve.reloader import Reloader
from deixis.front.serve.settings import Settings
from deixis.front.serve.tokens import Tokens, load_tokens
from deixis.front.serve.wire import Refusal
from deixis.packs.replies import say

MOST_CONVERSATIONS = 1000  # beyond it, the one silent for longest is closed
CONVERSATION_LASTS = 1800.0  # seconds of silence
WATCH_EVERY = 1.0
LAST_CALLS = 10.0  # how long running calls may go on once it is told to stop

log = logging.getLogger("deixis.serve")

Work = Callable[[Assistant, Conversation, Operation], Reply]


@dataclass(eq=False)
class Session:
    """A conversation under an id that outlives a change of config. What was pending does not."""

    language: str | None = None
    area: str | None = None
    id: str = field(default_factory=lambda: secrets.token_hex(16))
    used: float = field(default_factory=time.monotonic)
    sentence: str = ""  # the last one decided
    bound: tuple[Assistant, Conversation] | None = None


class Resident:
    def __init__(self, options: Namespace, url: str) -> None:
        self.url = url
        self.tokens = load_tokens()
        self.reloader = Reloader(options)
        self.operations = Operations()
        self._sessions: OrderedDict[str, Session] = OrderedDict()
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def policy(self) -> tuple[Settings, Tokens]:
        return self.reloader.settings, self.tokens

    def open(self, language: str | None = None, area: str | None = None) -> Session:
        session = Session(language, area)
        with self._lock:
            self._sessions[session.id] = session
            if len(self._sessions) > MOST_CONVERSATIONS:
                self._sessions.popitem(last=False)
        return session

    def resume(self, name: str) -> Session:
        with self._lock:
            if name not in self._sessions:
                raise Refusal(404, "this conversation has ended, and nothing was run: start a new one")
            self._sessions.move_to_end(name)
            self._sessions[name].used = time.monotonic()
            return self._sessions[name]

    def start(self, session: Session, sentence: str, work: Work, why: bool = False) -> Operation:
        operation = Operation(session.id, sentence, why)

        def run() -> Reply:
            with self.reloader.use() as assistant:
                reply = work(assistant, self._conversation(session, assistant), operation)
            if reply.decision:  # a choice or a yes stands for the sentence that it answers
                operation.sentence = session.sentence = reply.decision.text
            if fault := self.reloader.fault:
                return replace(reply, notices=(*reply.notices, say(reply.language, "serve.old_config", cause=fault)))
            return reply

        self.operations.start(operation, run)
        return operation

    def close(self) -> None:
        self._stopping.set()
        self.operations.stop(LAST_CALLS)
        self.reloader.close()

    def _conversation(self, session: Session, assistant: Assistant) -> Conversation:
        with self._lock:
            if not session.bound or session.bound[0] is not assistant:
                session.bound = assistant, assistant.conversation(language=session.language, area=session.area)
            return session.bound[1]

    def _watch(self) -> None:
        complaint = ""
        while not self._stopping.wait(WATCH_EVERY):
            self.reloader.refresh()
            try:
                self.tokens = load_tokens()
            except DeixisError as error:
                if complaint != (complaint := str(error)):
                    log.warning("the previous token stays in use: %s", error)
            with self._lock:
                for session in list(self._sessions.values()):
                    if time.monotonic() - session.used > CONVERSATION_LASTS:
                        del self._sessions[session.id]
                    elif session.bound and session.bound[0] is not self.reloader.assistant:
                        session.bound = None  # or it would keep a whole old assistant in memory
