"""One user's dialogue: the pending question or confirmation, the last targets, and what a correction teaches."""

import secrets
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from deixis.act.door import Order, Refusal, Ticket
from deixis.act.verdict import judged
from deixis.assistant import wording
from deixis.assistant.display import printable
from deixis.assistant.turn import Turn, answered, refused, reported, steps_of
from deixis.errors import DeixisError
from deixis.packs.replies import LANGUAGES, say
from deixis.reply import Choice, Outcome, Progress, Reply
from deixis.route.decision import Abstain, AskArgument, AskWhich, Context, Decision, Propose, Reason
from deixis.route.router import Router
from deixis.route.text import words
from deixis.sentence import checked
from deixis.table.masking import masked
from deixis.table.model import Call
from deixis.table.source import Result
from deixis.table.validate import completed, required

if TYPE_CHECKING:
    from deixis.assistant.shared import Assistant

QUESTION_LASTS = 120.0  # seconds
MEMORY_LASTS = 300.0  # for "it", and for a correction


@dataclass(frozen=True)
class _Lesson:
    """A sentence that was not understood at once. The call that it leads to is what it meant."""

    sentence: str
    mistaken: str = ""  # the tool that it was taken for


@dataclass(frozen=True)
class _Pending:
    decision: Decision
    expires: float
    lesson: _Lesson | None = None
    order: Order | None = None  # with its ticket, when it waits for a yes
    ticket: Ticket | None = None


class Conversation:
    """Made by Assistant.conversation(). It may take a new sentence while a call of its own still runs."""

    def __init__(self, assistant: "Assistant", language: str, area: str | None, learns: bool) -> None:
        self.id = secrets.token_hex(8)
        self.language = language if language in LANGUAGES else LANGUAGES[0]
        self.area = area
        self._assistant, self._learns = assistant, learns
        self._lock = threading.Lock()
        self._pending: _Pending | None = None
        self._last: Decision | None = None
        self._recent: tuple[Call, ...] = ()
        self._spoke_at = 0.0
        self._delegated: Order | None = None
        self._told: set[str] = set()

    def say(
        self,
        text: str,
        *,
        dry_run: bool = False,
        yes: bool = False,
        explain: bool = False,
        can_confirm: bool = True,
        progress: Callable[[Progress], None] | None = None,
        cancel: threading.Event | None = None,
    ) -> Reply:
        """Take a sentence, or the answer to the pending question, and return once any call has ended.

        `yes` consents in advance to calls of unknown risk, never to destructive ones. Pass `can_confirm=False` when
        no person is there to answer. Setting `cancel` from another thread stops the running call.
        """
        text = checked(text) if text.strip() or not self._pending else ""
        router = self._assistant.router()
        with self._lock:
            pending, self._pending = self._pending, None
        cancel = cancel or threading.Event()
        turn = Turn(self._assistant, self._context(), dry_run, yes, explain, can_confirm, progress, cancel, text)
        return self._finished(self._hear(text, pending, turn, router), turn)

    def confirm(
        self,
        confirmation: str,
        yes: bool = True,
        *,
        progress: Callable[[Progress], None] | None = None,
        cancel: threading.Event | None = None,
    ) -> Reply:
        """Answer Reply.confirmation, as a button does. Any other id, or one used before, runs nothing."""
        with self._lock:
            pending = self._pending
            if not (pending and pending.ticket and pending.ticket.id == confirmation):
                return self._plain(Outcome.DECLINED, "nothing_pending")
            self._pending = None
        turn = Turn(self._assistant, self._context(), progress=progress, cancel=cancel or threading.Event())
        return self._finished(self._confirmed(pending, turn) if yes is True else self._declined(), turn)

    def report(self, results: Sequence[Result]) -> Reply:
        """Word the results of the calls that the last Outcome.DELEGATED handed to the client, in their order."""
        order, self._delegated = self._delegated, None
        if order is None or not results:
            raise DeixisError("there is no result to report")
        pairs = zip(results, order.steps, strict=False)
        return reported(order, [judged(result, step.risk) for result, step in pairs], self.language)

    def dismiss(self) -> None:
        """Drop the pending question or confirmation."""
        self._pending = None

    def _context(self) -> Context:
        if self._assistant.clock() - self._spoke_at > MEMORY_LASTS:
            self._recent, self._last = (), None
        return Context(self._recent, self.area, self.language)

    def _hear(self, text: str, pending: _Pending | None, turn: Turn, router: Router) -> Reply:
        if not text:
            return self._declined()
        if self._last and (meant := router.correction(text)):
            return self._correct(self._last, meant, turn, router)
        if pending and (reply := self._answer(text, pending, turn, router)):
            return reply
        decision, router = turn.decide(text, router)
        if decision.stage != "rule" and router.consent(text) is True:
            self.language = decision.language
            idle = Abstain(text=text, language=decision.language, reason=Reason.NO_TOOL)
            kept = decision if isinstance(decision, Abstain) else idle
            return replace(self._plain(Outcome.ABSTAINED, "nothing_pending"), decision=kept)
        return self._follow(decision, None, turn, router, consult=True)

    def _answer(self, text: str, pending: _Pending, turn: Turn, router: Router) -> Reply | None:
        """The reply if the text answers what was pending; None if it is a new sentence."""
        consent, asked = router.consent(text), pending.decision
        if pending.order and consent is None:
            turn.notices.append(wording.not_run(pending.order.steps, self.language))
            return None
        if pending.order:
            return (
                self._confirmed(pending, turn)
                if consent and turn.can_confirm and not turn.dry_run
                else self._declined()
            )
        assert isinstance(asked, AskWhich | AskArgument)
        if self._assistant.clock() > pending.expires:
            turn.notices.append(say(self.language, "talk.question_expired"))
            return None
        offered = asked.candidates if isinstance(asked, AskWhich) else (asked.candidate,)
        if any(one.tool not in router.table.tools for one in offered):
            return None
        decision = router.answer(asked, text, turn.context)
        if consent is False and (decision is None or isinstance(decision, Abstain)):
            return self._declined()
        if decision is None:
            return None
        lesson = pending.lesson or (_Lesson(asked.text) if isinstance(asked, AskWhich) else None)
        reply = self._follow(replace(decision, text=asked.text, language=asked.language), lesson, turn, router)
        if isinstance(decision, Abstain) and decision.reason is Reason.OUT_OF_RANGE:
            self._pending = pending  # another value may follow
        return reply

    def _correct(self, last: Decision, meant: str, turn: Turn, router: Router) -> Reply:
        """`meant` is another order ("no, I meant pause it") or only another target ("no, I meant the kitchen")."""
        decision, router = turn.decide(meant, router)
        done = last.steps[0] if isinstance(last, Propose) and len(last.steps) == 1 else None
        if done and done.tool in router.table.tools and not isinstance(decision, Propose):
            for parameter, origin in done.origins.items():
                if origin.source in ("inventory", "conversation") or isinstance(done.args.get(parameter), int | float):
                    rest = {name: value for name, value in done.args.items() if name != parameter}
                    draft = replace(done, args=rest, missing=(parameter,))
                    asked = AskArgument(text=last.text, language=last.language, candidate=draft, parameter=parameter)
                    if isinstance(other := router.answer(asked, meant, turn.context), Propose):
                        return self._follow(replace(other, text=last.text, language=last.language), None, turn, router)
        # A sentence that a guard stopped, such as a negation, must not become an example of the action.
        unserved = isinstance(last, Abstain) and last.reason in (Reason.NO_TOOL, Reason.QUESTION, Reason.STATEMENT)
        teaches = done or unserved or isinstance(last, AskWhich | AskArgument)
        lesson = _Lesson(last.text, done.tool if done else "") if teaches else None
        return self._follow(decision, lesson, turn, router, consult=True)

    def _follow(
        self, decision: Decision, lesson: _Lesson | None, turn: Turn, router: Router, consult: bool = False
    ) -> Reply:
        self.language, self._last, self._spoke_at = decision.language, decision, self._assistant.clock()
        try:
            turn.verify(decision, router)
            if consult and not isinstance(decision, Propose):
                better = turn.consult(decision, router)
                if isinstance(better, Result):
                    self._recent = ()
                    return replace(answered(better, self.language), decision=decision)
                self._last = decision = better
                turn.verify(decision, router)
            decision = _with_all_it_needs(decision, router)
            reply = self._act(decision, lesson, turn, router)
        except Refusal as refusal:
            self._told.add(refusal.subject)
            reply = refused(refusal, self.language)
        return replace(reply, decision=decision)

    def _act(self, decision: Decision, lesson: _Lesson | None, turn: Turn, router: Router) -> Reply:
        language, door = decision.language, self._assistant.door
        if isinstance(decision, Abstain):
            self._recent = ()
            self._told -= self._assistant.catalog.problems.keys()  # one of them may be why
            return Reply(Outcome.ABSTAINED, language, wording.abstention(decision))
        if not isinstance(decision, Propose):
            self._pending = _Pending(decision, self._assistant.clock() + QUESTION_LASTS, lesson)
            text, choices = wording.question(decision, router.table)
            return Reply(Outcome.ASK, language, text, choices=choices)
        order = Order(self.id, turn.record_of(decision), tuple(door.clear(step, router) for step in decision.steps))
        self._recent = tuple(step.call for step in order.steps)
        asks = door.needs_confirmation(order, turn.yes)
        for step in order.steps if asks or turn.dry_run else ():
            if remote := turn.remote(step):
                turn.notices.append(remote.preview(step.call, language))
        if turn.dry_run:
            text = say(language, "talk.planned_confirm" if asks else "talk.planned", plan=wording.plan(order))
            return Reply(Outcome.PLANNED, language, text, steps=steps_of(order, self._assistant.delegates))
        if not asks:
            return self._run(order, None, lesson, turn)
        if not turn.can_confirm:
            key = "talk.needs_person" if door.needs_confirmation(order, yes=True) else "talk.needs_yes"
            return Reply(Outcome.CONFIRM, language, say(language, key, plan=wording.plan(order)), steps=steps_of(order))
        if settled := turn.previews(order, router, language):
            return settled
        ticket = door.ticket(order)
        self._pending = _Pending(decision, ticket.expires, lesson, order, ticket)
        choices = tuple(Choice(word, word) for word in (say(language, "talk.true"), say(language, "talk.false")))
        text = wording.confirmation(order, language)
        return Reply(Outcome.CONFIRM, language, text, steps=steps_of(order), choices=choices, confirmation=ticket.id)

    def _confirmed(self, pending: _Pending, turn: Turn) -> Reply:
        assert pending.order
        try:
            reply = self._run(pending.order, pending.ticket, pending.lesson, turn)
        except Refusal as refusal:
            reply = refused(refusal, self.language)
        return replace(reply, decision=pending.decision)

    def _run(self, order: Order, ticket: Ticket | None, lesson: _Lesson | None, turn: Turn) -> Reply:
        reply = turn.run(order, self.language, ticket)
        self._spoke_at = self._assistant.clock()
        if reply.outcome is Outcome.DELEGATED:
            self._delegated = order
        if lesson and self._learns and reply.outcome in (Outcome.DONE, Outcome.STARTED, Outcome.DELEGATED):
            self._learn(lesson, order, turn)
        if (remote := turn.remote(order.steps[-1])) and (question := remote.sequel(order.steps[-1].call)):
            asked = self._act(question, None, turn, self._assistant.router())
            return replace(asked, text=f"{reply.text}\n{asked.text}")
        return reply

    def _learn(self, lesson: _Lesson, order: Order, turn: Turn) -> None:
        call, targets = order.steps[0].call, order.steps[0].targets.values()
        if any(words(name) == words(lesson.sentence) for items in targets for item in items for name in item.names):
            return  # a bare name says no action: next time, another may be meant
        if len(order.steps) == 1 and call.tool != lesson.mistaken and masked(call.args) == call.args:
            try:
                self._assistant.store.add_example(call.tool, lesson.sentence)
                turn.notices.append(say(self.language, "talk.learned", sentence=lesson.sentence, tool=call.tool))
            except DeixisError as error:
                turn.notices.append(str(error))

    def _declined(self) -> Reply:
        return self._plain(Outcome.DECLINED, "declined")

    def _plain(self, outcome: Outcome, key: str) -> Reply:
        return Reply(outcome, self.language, say(self.language, f"talk.{key}"))

    def _finished(self, reply: Reply, turn: Turn) -> Reply:
        """Add the notices. A server in trouble is named once, and again whenever it may explain an abstention."""
        catalog = self._assistant.catalog
        troubles = {name: say(reply.language, "talk.noisy", server=name) for name in catalog.noisy} | {
            name: say(reply.language, "talk.down", server=name, cause=cause.rstrip("."))
            for name, cause in catalog.problems.items()
        }
        news = [line for name, line in troubles.items() if name not in self._told]
        self._told = set(troubles)
        return replace(reply, notices=tuple(map(printable, (*turn.notices, *news))))


def _with_all_it_needs(decision: Decision, router: Router) -> Decision:
    """Ask for a required value that a rule or a model left out."""
    if isinstance(decision, Propose) and len(decision.steps) == 1:
        step = decision.steps[0]
        tool = router.table.tools.get(step.tool)
        if tool and (missing := tuple(name for name in required(tool) if name not in completed(tool, step.args))):
            return AskArgument(
                text=decision.text,
                language=decision.language,
                ranking=decision.ranking,
                stage=decision.stage,
                candidate=replace(step, missing=missing),
                parameter=missing[0],
            )
    return decision
