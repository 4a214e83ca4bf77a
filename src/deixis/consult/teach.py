"""Paraphrases that a model writes for weak tools. They count only once the owner has accepted them."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path

from deixis.consult.stored import read_json, write_json
from deixis.models.apis import spoken
from deixis.models.cascade import Cascade, Consulted
from deixis.models.chat import Completion, Message, Miss, Outcome, Prompt, Tier
from deixis.models.redact import redact
from deixis.packs.replies import say
from deixis.paths import state_dir
from deixis.route.decision import Abstain, AskWhich, Propose, Reason
from deixis.route.phrasing import tool_text
from deixis.route.router import Router
from deixis.route.text import words
from deixis.table.model import Table, Tool
from deixis.table.prose import summary

FORMAT = 1
DEADLINE = 240.0  # seconds for one tool in one language
LONGEST = 120  # characters
_TOKENS_A_LINE = 24
_DECORATION = re.compile(r"^\s*(?:[-*•]|\d{1,2}[.)])?\s*[\"“«]?\s*|\s*[\"”»]?\s*$")
_NOT_SPEECH = re.compile(r"[(){}\[\]<>=_`*#|]|:$")
_UNSERVED = (Reason.NO_TOOL, Reason.QUESTION, Reason.STATEMENT)


@dataclass
class Lesson:
    """What was written for one tool in one language. Its file stays after the review, so that it is written once."""

    tool: str
    language: str
    tier: str
    pending: list[str] = field(default_factory=list)
    dropped: dict[str, str] = field(default_factory=dict)  # each sentence, and why

    def save(self) -> None:
        write_json(_folder() / f"{_digest(self.tool)}-{self.language}.json", FORMAT, asdict(self))

    def id(self, sentence: str) -> str:
        return _digest(f"{self.tool} {sentence}")[:6]


def lessons() -> list[Lesson]:
    keys = {one.name for one in fields(Lesson)}
    found = (Lesson(**read_json(file, FORMAT, keys)) for file in _folder().glob("*.json"))
    return sorted(found, key=lambda lesson: (lesson.tool, lesson.language))


def paraphrases(cascade: Cascade, table: Table, tool: Tool, language: str, count: int) -> Consulted[list[str]]:
    """From the first tier that writes any."""
    server = next(server for server in table.servers if server.name == tool.server)
    about = redact(tool_text(tool.name, summary(tool.description), summary(server.description) or server.name))
    model = say(language, "models.paraphrase_lines")
    first = say(
        language, "models.paraphrase", count=len(model.splitlines()), tool=say(language, "models.paraphrase_tool")
    )
    messages = (
        Message("user", first),
        Message("assistant", model),
        Message("user", say(language, "models.paraphrase", count=count, tool=about)),
    )

    def read(completion: Completion, tier: Tier) -> list[str]:
        lines = [_DECORATION.sub("", line) for line in spoken(completion).splitlines() if len(line) <= LONGEST]
        whole = lines[:-1] if completion.cut else lines
        fit = (line for line in whole if len(words(line)) > 1 and line.isprintable() and not _NOT_SPEECH.search(line))
        found = {_key(line): line for line in fit if line.lower() not in model.lower()}
        if not found:
            raise Miss(Outcome.REJECTED, "it wrote no sentence")
        return list(found.values())[:count]

    return cascade.ask(cascade.serving("teach"), Prompt(messages, _TOKENS_A_LINE * count, temperature=0.7), read)


def sift(lesson: Lesson, sentences: Iterable[str], router: Router, others: Sequence[Lesson]) -> None:
    """Store the sentences that collide with nothing. One that was written for two tools is dropped from both."""
    for sentence in sentences:
        why = _collision(sentence, lesson.tool, router)
        for other in others:
            twins = [one for one in (*other.pending, *other.dropped) if _key(one) == _key(sentence)]
            if twins and other.tool != lesson.tool:
                why = why or f"also written for {other.tool}"
                if twins[0] in other.pending:
                    other.pending.remove(twins[0])
                    other.dropped[twins[0]] = f"also written for {lesson.tool}"
                    other.save()
        if why:
            lesson.dropped[sentence] = why
        else:
            lesson.pending.append(sentence)
    lesson.save()


def _collision(sentence: str, tool: str, router: Router) -> str:
    for other in router.table.tools.values():
        if _key(sentence) in map(_key, other.examples):
            return f"already an example of {other.id}"
    decision = router.decide(sentence)
    if isinstance(decision, Abstain):
        return "" if decision.reason in _UNSERVED else f"a guard stops it ({decision.reason})"
    if isinstance(decision, AskWhich):
        taken = [one for one in decision.candidates if one.probability > 0.5]
    else:
        taken = list(decision.steps) if isinstance(decision, Propose) else [decision.candidate]
    return next((f"collides with {one.tool}" for one in taken if one.tool != tool), "")


def _key(sentence: str) -> str:
    return " ".join(words(sentence))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _folder() -> Path:
    return state_dir() / "taught"
