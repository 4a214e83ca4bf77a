"""Every call goes through here: validation, policy, confirmation, the audit log, then the tool, once."""

import copy
import json
import secrets
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from deixis.act.store import Store
from deixis.act.verdict import judged
from deixis.errors import DeixisError
from deixis.route.decision import Candidate
from deixis.route.router import Router
from deixis.table.catalog import Catalog
from deixis.table.masking import masked, without_secrets
from deixis.table.model import Call, Item, Kind, Risk, Table, Tool
from deixis.table.source import Job, Result, Status
from deixis.table.validate import completed, fault

CONFIRMATION_LASTS = 120.0  # seconds
MOST_UNCONFIRMED_WRITES = 3  # a longer plan is shown first, however harmless each step


class Refusal(DeixisError):
    """A call that was not sent. `kind` is invalid, unreachable, changed, unconfirmed, cancelled or unrecorded."""

    def __init__(self, kind: str, subject: str, cause: str = "") -> None:
        super().__init__(f"{subject}: {cause or kind}")
        self.kind, self.subject, self.cause = kind, subject, cause


@dataclass(frozen=True)
class Cleared:
    """A valid call."""

    tool: Tool
    call: Call
    risk: Risk
    targets: Mapping[str, tuple[Item, ...]]  # the real things that each argument designates


@dataclass(frozen=True)
class Order:
    """What one sentence of one conversation asks for."""

    conversation: str
    sentence: str
    steps: tuple[Cleared, ...]

    @property
    def risk(self) -> Risk:
        bulk = sum(step.risk > Risk.READ for step in self.steps) > MOST_UNCONFIRMED_WRITES
        return max(Risk.UNKNOWN if bulk else Risk.READ, *(step.risk for step in self.steps))

    @property
    def identity(self) -> str:
        return json.dumps([self.conversation, [[step.call.tool, step.call.args] for step in self.steps]])


@dataclass(frozen=True)
class Ticket:
    """A confirmation in waiting. It lets one order of one conversation through, once, until it expires."""

    identity: str
    expires: float
    id: str = field(default_factory=lambda: secrets.token_urlsafe(12))
    spent: threading.Lock = field(default_factory=threading.Lock)


class Door:
    def __init__(self, catalog: Catalog, store: Store, clock: Callable[[], float] = time.time) -> None:
        self._catalog, self._store, self._clock = catalog, store, clock
        self._things = _Things(())

    def clear(self, candidate: Candidate, router: Router) -> Cleared:
        """Raises Refusal unless the call is in the table and fits its schema."""
        tool = router.table.tools.get(candidate.tool)
        if tool is None:
            raise Refusal("invalid", candidate.tool, "no such tool")
        call = Call(tool.id, copy.deepcopy(completed(tool, candidate.args)))
        if cause := fault(tool, call.args):
            raise Refusal("invalid", tool.id, cause)
        return Cleared(tool, call, max(router.risk(call), candidate.risk), self._targets(router.table, call))

    @staticmethod
    def needs_confirmation(order: Order, yes: bool = False) -> bool:
        """`yes` is consent given in advance, which never covers a destructive call."""
        return order.risk > (Risk.UNKNOWN if yes else Risk.REVERSIBLE)

    def ticket(self, order: Order) -> Ticket:
        return Ticket(order.identity, self._clock() + CONFIRMATION_LASTS)

    def admit(self, order: Order, ticket: Ticket | None = None, yes: bool = False) -> str:
        """What lets this order run; it spends the ticket. Raises Refusal when nothing does."""
        if not self.needs_confirmation(order):
            return "policy"
        if ticket:
            valid = ticket.identity == order.identity and self._clock() <= ticket.expires
            if valid and ticket.spent.acquire(blocking=False):
                return "confirmed"
        elif not self.needs_confirmation(order, yes):
            return "flag"
        raise Refusal("unconfirmed", order.steps[0].call.tool)

    def run(
        self, order: Order, job_for: Callable[[Cleared], Job], ticket: Ticket | None = None, yes: bool = False
    ) -> Iterator[Result]:
        """Each step's result, in order, up to the first that does not succeed. A step held back raises Refusal."""
        consent = self.admit(order, ticket, yes)
        for number, step in enumerate(order.steps):
            if number or consent != "policy":
                self._check_again(step)
            result = self._send(order, step, consent, job_for(step))
            yield result
            if result.status is not Status.DONE:  # a step that has only started cannot be built on either
                return

    def _check_again(self, step: Cleared) -> None:
        """Time has passed: the tool must be the same, and before a risky call each name must mean the same thing."""
        risky = step.risk >= Risk.UNKNOWN
        try:
            self._catalog.reach(step.tool, names=risky)
        except DeixisError as error:
            raise Refusal("unreachable", step.tool.server, str(error)) from error
        table = self._catalog.table()
        tool = table.tools.get(step.tool.id)
        if tool is None or tool.schema != step.tool.schema:
            raise Refusal("changed", step.tool.id)
        now = self._targets(table, step.call) if risky else step.targets
        for parameter, items in step.targets.items():
            for item in items:
                if not any(
                    (one.value, one.names[:1]) == (item.value, item.names[:1]) for one in now.get(parameter, ())
                ):
                    raise Refusal("changed", name_of(item))

    def _targets(self, table: Table, call: Call) -> dict[str, tuple[Item, ...]]:
        things = self._things
        if things.inventory is not table.inventory:
            things = self._things = _Things(table.inventory)
        return things.targets(call)

    def _send(self, order: Order, step: Cleared, consent: str, job: Job) -> Result:
        if job.cancelled.is_set():
            raise Refusal("cancelled", step.tool.id)
        args, sentence = masked(step.call.args), without_secrets(order.sentence, step.call.args)
        try:
            risk = step.risk.name.lower()
            entry = self._store.begin(order.conversation, sentence, step.tool.id, args, risk, consent)
        except DeixisError as error:
            raise Refusal("unrecorded", step.tool.id, str(error)) from error
        began, result = time.monotonic(), Result(Status.CANCELLED)
        try:
            job.progress(0, None, "")
            result = judged(self._catalog.call(step.call, job), step.risk)
        except Exception as error:
            result = Result(Status.UNKNOWN, f"{type(error).__name__}: {error}")
        finally:
            with suppress(DeixisError):  # the call has run: the reply must say so, and the entry will read as unknown
                said = result.text or ("" if result.data is None else json.dumps(result.data, default=str))
                self._store.finish(
                    entry, result.status, without_secrets(said, step.call.args), time.monotonic() - began
                )
        return result


def name_of(item: Item) -> str:
    return item.names[0] if item.names else str(item.value)


class _Things:
    """An inventory by value. Values are compared as text: a declared type may have turned 104 into "104"."""

    def __init__(self, inventory: tuple[Kind, ...]) -> None:
        self.inventory = inventory
        self._by_value: dict[str, list[tuple[Kind, Item]]] = {}
        for kind in inventory:
            for item in kind.items:
                self._by_value.setdefault(str(item.value), []).append((kind, item))

    def targets(self, call: Call) -> dict[str, tuple[Item, ...]]:
        found = {}
        for parameter, value in call.args.items():
            values = value if isinstance(value, list) else [value]
            pairs = (pair for one in values for pair in self._by_value.get(str(one), ()))
            if items := tuple(item for kind, item in pairs if kind.fills(call.tool, parameter)):
                found[parameter] = items
        return found
