"""The notes as two tools, and as the place where a question goes when no tool serves it."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from deixis.builtin.kit import Builtin
from deixis.config import Config
from deixis.errors import DeixisError
from deixis.packs.replies import say
from deixis.parts import Consultation, Part
from deixis.route.decision import Abstain, AskArgument, AskWhich, Candidate, Decision, Origin, Propose, Reason
from deixis.route.router import Router
from deixis.table.model import Risk, Table
from deixis.table.source import Job, Result, Status

if TYPE_CHECKING:
    from deixis.notes.library import Answer, Notes

_WORTH_TELLING = 48  # notes to index
_RIVAL = 0.25  # another tool this likely is worth asking about
_TOOLS = ("notes.search_memory", "notes.remember")


class _Interrupted(Exception):
    pass


def part(config: Config) -> Part | None:
    if "notes" not in config.data:
        return None
    from deixis.notes.settings import open_notes

    notes = open_notes(config)
    assert notes

    def answer(asked: Consultation) -> Result:
        return quoted(notes, asked.decision.text, in_tenths(asked.job))

    def search(query: str, job: Job) -> Result:
        result = quoted(notes, query, job)
        return replace(result, status=Status.DONE) if result.data else result  # a search that finds nothing still ran

    return Part(sources=(toolbox(notes, search),), answer=answer, close=notes.close)


def dictation(config: Config) -> Part | None:
    return Part(claim=_claim) if "notes" in config.data else None


def _claim(decision: Decision, router: Router) -> Decision:
    """A dictated note is taken whole, and so is a question for which the router has nothing better than the notes."""
    from deixis.notes.question import is_question

    if call := _dictated(decision.text, router.table):
        return call
    offered = (
        decision.candidates
        if isinstance(decision, AskWhich)
        else decision.steps
        if isinstance(decision, Propose)
        else (decision.candidate,)
        if isinstance(decision, AskArgument)
        else ()
    )
    rivals = [one for one in offered if one.tool not in _TOOLS and (one is offered[0] or one.probability >= _RIVAL)]
    if offered and not rivals and is_question(decision.text, decision.language):
        return Abstain(text=decision.text, language=decision.language, ranking=decision.ranking, reason=Reason.QUESTION)
    return decision


def _dictated(text: str, table: Table) -> Propose | None:
    """The call for "remember that X" or "search my notes for X". X is text, whatever order or negation it holds."""
    from deixis.notes.words import opening

    if not (found := opening(text)) or f"notes.{found[0]}" not in table.tools:
        return None
    name, language, rest = found
    parameter, risk = ("text", Risk.REVERSIBLE) if name == "remember" else ("query", Risk.READ)
    tool = table.tools[f"notes.{name}"]
    args = {parameter: rest.rstrip(" ?")}
    step = Candidate(tool.id, args, 1.0, tool.risk or risk, origins={parameter: Origin("sentence", rest)})
    return Propose(text=text, language=language, stage="rule", ranking=(step,), steps=(step,))


def toolbox(notes: "Notes", search: Callable[[str, Job], Result]) -> Builtin:
    box = Builtin("notes", "The owner's notes and journal")

    @box.offer(Risk.READ)
    def search_memory(query: str, job: Job) -> Result:
        """Search the owner's notes and journal for the answer to a question.

        Args:
            query: The question or the words to search for.
        """
        return search(query, job)

    @box.offer(Risk.REVERSIBLE)
    def remember(text: str, job: Job) -> Result:
        """Remember a fact: add a note to the journal.

        Args:
            text: The text of the note.
        """
        written = notes.remember(text)
        name = notes.journal.name if notes.journal else ""
        return Result(Status.DONE, say(job.language, "notes.remembered", journal=name, text=written), worded=True)

    return box


def look_up(notes: "Notes", question: str, job: Job) -> "Answer":
    """Ask the notes, showing any indexing through the job, which can stop it."""

    def progress(done: int, total: int) -> None:
        if job.cancelled.is_set():
            raise _Interrupted(say(job.language, "notes.interrupted"))
        if total >= _WORTH_TELLING:
            job.progress(done, total, say(job.language, "notes.indexing"))

    return replace(notes.ask(question, job.language, progress), language=job.language)


def quoted(notes: "Notes", question: str, job: Job) -> Result:
    """DONE with the lines that answer, or FAILED with why there are none."""
    try:
        found = look_up(notes, question, job)
    except _Interrupted as stop:
        return Result(Status.CANCELLED, str(stop), worded=True)
    except DeixisError as error:
        return Result(Status.FAILED, str(error))
    return Result(Status.DONE if found.quoted else Status.FAILED, found.worded(), found.to_json(), worded=True)


def in_tenths(job: Job) -> Job:
    """Outside a call, each piece of news is a line on the screen."""
    told: set[int] = set()

    def progress(done: float, total: float | None, message: str) -> None:
        if total and (tenth := int(10 * done / total)) not in told:
            told.add(tenth)
            job.progress(done, total, f"{message} [{'#' * tenth:.<10}] {done:.0f}/{total:.0f}")

    return replace(job, progress=progress)
