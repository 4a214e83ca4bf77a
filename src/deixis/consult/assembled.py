"""The way of a question: the notes, worded by the first tier that can, then escalation."""

from collections.abc import Callable
from dataclasses import asdict, replace

from deixis.builtin.notes import dictation, in_tenths, quoted, toolbox
from deixis.config import Config
from deixis.consult import answers
from deixis.consult.escalation import Escalation
from deixis.consult.opinion import account, opinion
from deixis.consult.settings import read_cascade, read_options, read_persona
from deixis.consult.shapes import EscalationSection
from deixis.errors import DeixisError
from deixis.models.cascade import Cascade
from deixis.notes.library import Notes
from deixis.notes.settings import open_notes
from deixis.packs.replies import say
from deixis.parts import Consultation, Part
from deixis.route.decision import AskWhich, Decision
from deixis.route.router import Router
from deixis.table.source import Job, Result, Source, Status


def part(config: Config) -> Part:
    cascade, notes = read_cascade(config), open_notes(config)
    section = config.section("escalation", EscalationSection)
    escalation = Escalation(config, section, notes) if section else None
    sources: list[Source] = [escalation.toolbox()] if escalation else []

    def search(query: str, job: Job) -> Result:
        assert notes
        lines: list[str] = []
        result = _from_notes(config, cascade, notes, query, job, lines.append)
        status = Status.DONE if result.data else result.status  # a search that finds nothing still ran
        return replace(result, status=status, text="\n".join([result.text, *lines]))

    def answer(asked: Consultation) -> Result | Decision | None:
        result = None
        if notes:
            result = _from_notes(config, cascade, notes, asked.decision.text, in_tenths(asked.job), asked.notice)
            if result.status is not Status.FAILED or not result.data or asked.job.cancelled.is_set():
                return result
        return (escalation.propose(asked.decision, asked.router) if escalation else None) or result

    def claim(decision: Decision, router: Router) -> Decision:
        assert escalation
        claimed = escalation.claim(decision, router)
        # With that rival out of the way, the notes may now have a claim.
        reclaim = dictation(config) if isinstance(claimed, AskWhich) else None
        return reclaim.claim(claimed, router) if reclaim and reclaim.claim else claimed

    def close() -> None:
        cascade.close()
        if notes:
            notes.close()

    if notes:
        sources.append(toolbox(notes, search))
    refine = opinion(cascade, read_options(config).variants).refine
    return Part(
        tuple(sources),
        claim=claim if escalation else None,
        refine=refine,
        answer=answer,
        close=close,
        remote=escalation,
    )


def _from_notes(
    config: Config, cascade: Cascade, notes: Notes, question: str, job: Job, notice: Callable[[str], None]
) -> Result:
    """When no tier gives a grounded answer, the quoted lines stand, or the lack of them."""
    quote = quoted(notes, question, job)
    if not quote.data or not cascade.serving("answer"):
        return quote
    try:
        persona = read_persona(config)
    except DeixisError as error:
        persona = ""
        notice(str(error))
    found = notes.ask(question)
    consulted = answers.answer(cascade, question, found, job.language, persona, job.cancelled)
    for line in account(consulted, "models.worded", job.language):
        notice(line)
    if not consulted.value:
        return quote
    text, sources = consulted.value
    cited = say(job.language, "notes.source", source=" ; ".join(dict.fromkeys(one.source for one in sources)))
    data = {"outcome": "answer", "answer": text, "sources": list(map(asdict, sources)), "tier": consulted.tier}
    return Result(Status.DONE, f"{text}\n{cited}", data, worded=True)
