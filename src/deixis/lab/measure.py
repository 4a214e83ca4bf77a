"""Sentences through the real assistant, as a dry run: everything happens but the call."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import cache
from typing import Self, TypedDict

from deixis.assistant import Assistant
from deixis.errors import DeixisError
from deixis.front.cli_route import protocol
from deixis.lab.cases import Case, CaseSet
from deixis.lab.failures import classify
from deixis.lab.judge import Marks, is_right, marks
from deixis.lab.variants import Setup, fingerprint
from deixis.models import apis
from deixis.models.cascade import recorded
from deixis.models.chat import Miss
from deixis.models.encoder import Encoder
from deixis.reply import Reply
from deixis.route.decision import AskWhich, Decision
from deixis.setup import read_parts
from deixis.table.masking import masked
from deixis.table.model import Call, Json, Table


class Record(TypedDict):
    """One case's trace."""

    set: str
    id: str
    text: str
    lang: str
    kind: str
    server: str  # of the expected tool
    expected: list[Json]  # the strict call, or those of a plan
    outcome: str  # call, ask, none, or error for a technical failure
    calls: list[Json]  # what would run, or the question's candidates
    reply: str
    stage: str
    clear: bool  # the mechanism had no doubt about the tool
    ranking: list[Json]
    rank: int | None  # of the first accepted tool in the shortlist
    first_is_right: bool  # the first candidate could run as it is
    marks: Marks
    failure: str
    attempts: list[Json]  # each model's exact prompt and raw reply
    ms: float
    digest: str  # of the decision; a campaign keeps the mechanism's here


class Rig:
    """One setup's assistant, on each table in turn."""

    def __init__(self, setup: Setup) -> None:
        self._setup, self._parts = setup, read_parts(setup.config)
        self._current: tuple[Table, Assistant] | None = None

    def wake(self) -> list[str]:
        """Load the models, so that no sentence pays for it. Returns what is wrong with them."""
        problems = []
        for tier in self._setup.tiers:
            try:
                apis.wake(tier)
            except Miss as miss:
                problems.append(f"model {tier.name}: {miss}")
        return problems

    def assistant(self, table: Table) -> Assistant:
        if self._current is None or self._current[0] is not table:
            assistant = Assistant.from_table(self._setup.table(table), routing=self._setup.routing, parts=self._parts)
            assistant.router().decide("hello")  # what is built on first use
            self._current = table, assistant
        return self._current[1]

    def ask(self, cases: CaseSet, case: Case) -> Record:
        assistant = self.assistant(case.table)
        conversation = assistant.conversation(language=cases.language, area=cases.area, learns=False)
        began, reply, problem = time.perf_counter(), None, ""
        with recorded() as attempts:
            try:
                reply = conversation.say(case.text, dry_run=True)
            except Exception as error:  # a crash says nothing of how well the sentence is understood
                problem = type(error).__name__ + ("" if cases.secret else f": {error}")
        elapsed = time.perf_counter() - began
        for attempt in (attempt for attempt in attempts if attempt.outcome.technical):
            problem = f"model {attempt.tier}: {attempt.outcome}" + ("" if cases.secret else f" ({attempt.detail})")
        record = _blank(cases, case, round(1000 * elapsed, 3), problem)
        record["attempts"] = [asdict(one) | {"prompt": [m._asdict() for m in one.prompt]} for one in attempts]
        if reply and not problem:
            _judge(record, case, reply, assistant.router().table)
        return record

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for part in self._parts:
            if part.close:
                part.close()


def _blank(cases: CaseSet, case: Case, ms: float, problem: str) -> Record:
    expected = [step[0] for step in case.plan or (case.exact,) if step]
    return Record(
        set=cases.name, id=case.id, text=case.text, lang=case.lang, kind=case.kind,
        server=expected[0].tool.partition(".")[0] if expected else "", expected=list(map(_shown, expected)),
        outcome="error", calls=[], reply=problem, stage="", clear=False, ranking=[], rank=None,
        first_is_right=False, marks={}, failure="", attempts=[], ms=ms, digest="",
    )  # fmt: skip


def _judge(record: Record, case: Case, reply: Reply, table: Table) -> None:
    answer, decision = protocol(reply), reply.decision
    if decision is None:
        raise DeixisError(f"case {case.id}: the assistant's reply holds no decision")
    calls = [Call(one["tool"], one["args"]) for one in answer.get("calls") or answer.get("candidates", ())]
    accepted = {call.tool for call in case.accept}
    tools = dict.fromkeys(one.tool for one in decision.ranking)
    record["lang"] = case.lang or reply.language
    record["outcome"], record["calls"], record["reply"] = answer["outcome"], list(map(_shown, calls)), reply.text
    record["stage"] = decision.stage
    record["clear"] = not isinstance(decision, AskWhich) and decision.stage != "model"
    record["ranking"] = [
        _shown(one.call) | {"probability": one.probability, "missing": one.missing, "unexplained": one.unexplained}
        for one in decision.ranking
    ]
    record["rank"] = next((rank for rank, tool in enumerate(tools, 1) if tool in accepted), None)
    record["first_is_right"] = any(is_right(one.call, case.exact, case.table) for one in decision.ranking[:1])
    record["marks"] = marks(case, answer["outcome"], calls)
    record["failure"] = classify(case, answer["outcome"], calls, decision)
    record["digest"] = _digest(decision, table)


def _digest(decision: Decision, table: Table) -> str:
    return fingerprint(repr(decision), [table.tools[one.tool].examples for one in decision.ranking])


def _shown(call: Call) -> Json:
    return {"tool": call.tool, "args": masked(call.args)}


def problems_of(records: Iterable[Record]) -> list[str]:
    """The technical failures, each cause once."""
    ids: dict[str, list[str]] = {}
    for record in (record for record in records if record["outcome"] == "error"):
        ids.setdefault(record["reply"], []).append(record["id"])
    return [f"{cause}, on {len(own)} of the cases (first: {own[0]})" for cause, own in ids.items()]


@contextmanager
def encoding_once(encoders: Iterable[Encoder]) -> Iterator[None]:
    """Within the block, each of the process's encoders remembers what it was given."""
    own = {encoder: encoder.states for encoder in encoders}
    for encoder, states in own.items():
        encoder.states = cache(states)
        remembered = cache(encoder.encode)
        vars(encoder)["encode"] = lambda texts, remembered=remembered: remembered(tuple(texts)).copy()
        vars(encoder)["start"] = lambda text: None
    try:
        yield
    finally:
        for encoder, states in own.items():
            encoder.states = states
            del vars(encoder)["encode"], vars(encoder)["start"]
