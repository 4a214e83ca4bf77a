"""One sentence, from its decision to its reply."""

import re
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from deixis.act.door import Cleared, Order, Refusal, Ticket
from deixis.assistant import wording
from deixis.assistant.display import printable
from deixis.errors import DeixisError
from deixis.packs.replies import say
from deixis.parts import Consultation, Remote
from deixis.reply import Grid, Outcome, Progress, Reply, Step
from deixis.route.decision import Abstain, AskArgument, AskWhich, Candidate, Context, Decision, Propose, Reason
from deixis.route.router import Router
from deixis.route.text import fold
from deixis.table.masking import masked
from deixis.table.model import PREVIEW, Risk
from deixis.table.source import Job, Result, Status

if TYPE_CHECKING:
    from deixis.assistant.shared import Assistant

_REFUSALS = {"unreachable": Outcome.UNREACHABLE, "unconfirmed": Outcome.DECLINED, "cancelled": Outcome.CANCELLED}


@dataclass
class Turn:
    assistant: "Assistant"
    context: Context
    dry_run: bool = False
    yes: bool = False
    explain: bool = False
    can_confirm: bool = True
    progress: Callable[[Progress], None] | None = None
    cancel: threading.Event = field(default_factory=threading.Event)
    text: str = ""  # what was just said
    notices: list[str] = field(default_factory=list)
    _reached: set[tuple[str, bool]] = field(default_factory=set)
    _down: dict[str, str] = field(default_factory=dict)

    def record_of(self, decision: Decision) -> str:
        """The request as the audit log keeps it, with the answer or the correction that completed it."""
        return self.text if decision.text in self.text else f"{decision.text} → {self.text}"

    def decide(self, text: str, router: Router) -> tuple[Decision, Router]:
        """Decide on what is known, check it against the servers that matter, and decide again if they changed."""
        decision = self._routed(text, router)
        self.reach(decision, router)
        current = self.assistant.router(wake=not isinstance(decision, Propose))
        if current is not router:
            decision = self._routed(text, current)
        return decision, current

    def _routed(self, text: str, router: Router) -> Decision:
        decision = router.decide(text, self.context, self.explain)
        for part in self.assistant.parts:
            if part.claim and decision.stage != "rule":
                decision = part.claim(decision, router)
        return decision

    def verify(self, decision: Decision, router: Router) -> None:
        """Raises Refusal when the request belongs to a server that is down."""
        self.reach(decision, router)
        problems = {**self.assistant.catalog.problems, **self._down}
        if isinstance(decision, Propose):
            wanted = [step.tool for step in decision.steps]
        else:
            wanted = [decision.candidate.tool] if isinstance(decision, AskArgument) else []
        servers = {tool.partition(".")[0] for tool in wanted}
        listed = {server.name for server in router.table.servers}
        for name, cause in problems.items():
            # A server that never gave its tools can still be asked for by name.
            named = name not in listed and re.search(rf"\b{re.escape(fold(name))}\b", fold(decision.text))
            if name in servers or named:
                raise Refusal("unreachable", name, cause)

    def reach(self, decision: Decision, router: Router) -> None:
        """Check now the servers that the decision needs, and the names that a question or a risky call depends on."""
        asked = (decision.candidate,) if isinstance(decision, AskArgument) else ()
        for step in decision.steps if isinstance(decision, Propose) else asked:
            tool = router.table.tools.get(step.tool)
            need = (step.tool, bool(asked) or step.risk >= Risk.UNKNOWN)
            if tool and need not in self._reached:
                self._reached.add(need)
                try:
                    self.assistant.catalog.reach(tool, names=need[1])
                except DeixisError as error:
                    self._down[tool.server] = str(error)

    def consult(self, decision: Decision, router: Router) -> Decision | Result:
        """Let the optional parts improve a decision that is not clear, then answer a question that no tool serves."""

        def asked() -> Consultation:
            return Consultation(decision, router, self.context, self._job("", decision.language), self.notices.append)

        for part in self.assistant.parts:
            if part.refine and not isinstance(decision, Propose):
                decision = part.refine(asked())
        offer = decision
        if isinstance(decision, AskWhich) and decision.for_notes:
            decision = Abstain(
                text=decision.text, language=decision.language, ranking=decision.ranking, reason=Reason.QUESTION
            )
        if isinstance(decision, Abstain) and decision.reason is Reason.QUESTION and not self.dry_run:
            for part in self.assistant.parts:
                if part.answer and (answer := part.answer(asked())) is not None:
                    return answer
        return offer

    def run(self, order: Order, language: str, ticket: Ticket | None = None) -> Reply:
        door = self.assistant.door
        if self.assistant.delegates:
            door.admit(order, ticket, self.yes)
            text = say(language, "talk.delegated", plan=wording.plan(order))
            return Reply(Outcome.DELEGATED, language, text, steps=steps_of(order, exact=True))

        def job_for(step: Cleared) -> Job:
            if remote := self.remote(step):
                self._job("", language).progress(0, None, remote.announcement(language))
            return self._job(step.tool.id, language)

        return reported(order, door.run(order, job_for, ticket, self.yes), language)

    def previews(self, order: Order, router: Router, language: str) -> Reply | None:
        """Add to the notices what the steps would do. Returns a preview that leaves nothing to confirm."""
        for step in () if self.assistant.delegates else order.steps:
            reader = router.table.tools.get(f"{step.tool.server}.{step.tool.annotations.get(PREVIEW, '')}")
            if reader and reader.risk is Risk.READ:
                cleared = self.assistant.door.clear(Candidate(reader.id, step.call.args, risk=Risk.READ), router)
                shown = self.run(replace(order, steps=(cleared,)), language)
                if shown.outcome is not Outcome.DONE or (len(order.steps) == 1 and not shown.steps[0].data):
                    return shown
                self.notices.append(str(shown))
        return None

    def remote(self, step: Cleared) -> Remote | None:
        remotes = (part.remote for part in self.assistant.parts if part.remote)
        return next((remote for remote in remotes if remote.tool == step.tool.id), None)

    def _job(self, tool: str, language: str) -> Job:
        def progress(done: float, total: float | None, message: str) -> None:
            if self.progress:
                with suppress(Exception):  # a broken display must not break the call
                    self.progress(Progress(tool, done, total, printable(message, 500), language))

        return Job(language, progress, self.cancel)


def steps_of(order: Order, exact: bool = False) -> tuple[Step, ...]:
    return tuple(
        Step(step.tool.id, dict(step.call.args) if exact else masked(step.call.args), step.risk.name.lower())
        for step in order.steps
    )


def reported(order: Order, results: Iterable[Result], language: str) -> Reply:
    """The reply for an order, from the results of the steps that were sent."""
    steps, lines = list(steps_of(order)), []
    grids: list[Grid] = []
    outcome, sent = Outcome.REFUSED, 0
    pairs: Iterator[tuple[Result, Cleared]] = zip(results, order.steps, strict=False)
    try:
        for result, step in pairs:
            line, found = wording.outcome(step, result, language)
            lines.append(line)
            grids += found
            steps[sent] = replace(steps[sent], status=str(result.status), text=result.text, data=result.data)
            if outcome is not Outcome.FAILED:
                outcome = Outcome(result.status)
            sent += 1
    except Refusal as refusal:
        held = refused(refusal, language)
        outcome = held.outcome
        lines.append(held.text)
    if sent < len(steps) > 1:
        lines.append(wording.not_run(order.steps[sent:], language))
    return Reply(outcome, language, "\n".join(lines), tuple(grids), steps=tuple(steps))


def refused(refusal: Refusal, language: str) -> Reply:
    text = say(language, f"talk.refused_{refusal.kind}", subject=refusal.subject, cause=refusal.cause.rstrip("."))
    return Reply(_REFUSALS.get(refusal.kind, Outcome.REFUSED), language, printable(text))


def answered(result: Result, language: str) -> Reply:
    outcome = Outcome.ANSWERED if result.status is Status.DONE else Outcome.ABSTAINED
    return Reply(outcome, language, printable(result.text), data=result.data)
