"""Optional parts of an assistant, such as language models and notes. They may answer or designate, never act."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from deixis.route.decision import AskWhich, Context, Decision
from deixis.route.router import Router
from deixis.table.model import Call
from deixis.table.source import Job, Result, Source


@dataclass(frozen=True)
class Consultation:
    """What a part is given."""

    decision: Decision
    router: Router
    context: Context
    job: Job  # the language, a way to announce something at once, and cancellation
    notice: Callable[[str], None]  # adds a line under the reply, such as who answered


class Remote(Protocol):
    """A tool that sends the owner's data out of the house."""

    tool: str

    def preview(self, call: Call, language: str) -> str:
        """All that it would send, shown with a dry run or a confirmation."""

    def announcement(self, language: str) -> str:
        """Shown just before it is called."""

    def sequel(self, call: Call) -> AskWhich | None:
        """What its reply suggests, as a question: a result never triggers a call."""


@dataclass(frozen=True)
class Part:
    sources: tuple[Source, ...] = ()  # tools that it adds to the table
    # Given every decision of the router but a rule's, before anything else; returns it, or the one that it claims.
    claim: Callable[[Decision, Router], Decision] | None = None
    # Given any decision but a Propose; returns it, or a better one. Its calls go through the door like any other.
    refine: Callable[[Consultation], Decision] | None = None
    # Given Abstain(QUESTION); returns a worded answer, a decision, or None to let the next part try.
    answer: Callable[[Consultation], Result | Decision | None] | None = None
    close: Callable[[], None] | None = None
    remote: Remote | None = None
