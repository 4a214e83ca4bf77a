"""The owner's notes: always as they are on disk, and quoted rather than reworded."""

import hashlib
import os
import sqlite3
import threading
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import date
from enum import StrEnum
from pathlib import Path

from deixis.errors import DeixisError
from deixis.models.encoder import load_encoder
from deixis.notes import words
from deixis.notes.evidence import LINE_SIGNALS, gather
from deixis.notes.folders import scan
from deixis.notes.index import FORMAT, Entry, File, Index, Progress
from deixis.notes.journal import append
from deixis.notes.judge import fitted, probabilities
from deixis.notes.question import read_question
from deixis.notes.quote import SURE_ENOUGH, choose, shown
from deixis.packs.replies import say
from deixis.paths import cache_dir
from deixis.route.decision import LONGEST_SENTENCE
from deixis.route.text import fold
from deixis.table.model import Json

# A line is worth a model's reading with this probability, or with this share of the question's terms.
_RELEVANT, _ON_TOPIC = 0.005, 0.3


@dataclass(frozen=True)
class Excerpt:
    folder: str
    file: str  # its path in the folder
    heading: str
    line: int
    text: str
    date: str = ""  # of a journal entry
    earlier: bool = False  # a later entry took up its subject

    @property
    def source(self) -> str:
        return "".join(filter(str.isprintable, f"{self.file} > {self.heading}" if self.heading else self.file))


class Told(StrEnum):
    ANSWER = "answer"
    NOT_FOUND = "not_found"
    NOTHING_INDEXED = "nothing_indexed"


@dataclass(frozen=True)
class Answer:
    told: Told
    language: str  # the question's
    quoted: tuple[Excerpt, ...] = ()  # the lines that answer; none unless `told` is ANSWER
    excerpts: tuple[Excerpt, ...] = ()  # the best lines, whether or not they answer; the quoted ones first
    probability: float = 0.0

    def worded(self) -> str:
        if self.told is not Told.ANSWER:
            return say(self.language, f"notes.{self.told}")
        lines = []
        for excerpt, following in zip(self.quoted, (*self.quoted[1:], None), strict=True):
            lines.append(say(self.language, "notes.earlier", text=excerpt.text) if excerpt.earlier else excerpt.text)
            if not following or following.source != excerpt.source:
                lines.append(say(self.language, "notes.source", source=excerpt.source))
        return "\n".join(lines)

    def to_json(self) -> Json:
        if self.told is not Told.ANSWER:
            return {"outcome": "unknown", "reason": str(self.told)}
        return {
            "outcome": "answer",
            "answer": "\n".join(excerpt.text for excerpt in self.quoted),
            "sources": [asdict(excerpt) for excerpt in self.quoted],
            "probability": round(self.probability, 3),
        }


@dataclass(frozen=True)
class Census:
    notes: int
    passages: int
    problems: tuple[str, ...]  # a line for each file that could not be read


def _unseen(done: int, total: int) -> None:
    """No progress is shown."""


class Notes:
    """Safe to share between threads. The encoder and the index are opened by the first question."""

    def __init__(self, folders: Sequence[Path], exclude: Sequence[str] = (), journal: Path | None = None) -> None:
        resolved = dict.fromkeys(folder.resolve() for folder in folders)
        self.folders = [one for one in resolved if not any(other in one.parents for other in resolved)]
        self.journal = journal.resolve() if journal else None
        # A folder inside another is read once, and a pattern holds from either.
        self._exclude = [*exclude] + [
            f"{one.relative_to(outer)}/{pattern}"
            for one in resolved
            for outer in self.folders
            if outer in one.parents
            for pattern in exclude
        ]
        self._lock, self._writing = threading.Lock(), threading.Lock()
        self._index: Index | None = None

    def ask(self, question: str, language: str = "en", progress: Progress = _unseen) -> Answer:
        """`language` holds when the question does not show its own. `progress` counts the notes being indexed."""
        if not question.strip() or len(question) > LONGEST_SENTENCE:
            raise DeixisError(f"a question takes from 1 to {LONGEST_SENTENCE:,} characters")
        asked = read_question(question, language)
        with self._lock:
            index = self._fresh(progress)
            if not index.size()[1]:
                return Answer(Told.NOTHING_INDEXED, asked.language)
            evidence = gather(asked, index, load_encoder(tuned=False))
            odds = probabilities(evidence, fitted())
            quote = choose(asked, evidence, odds, index)
        near = (odds >= _RELEVANT) | (evidence.lines[:, LINE_SIGNALS.index("covered")] >= _ON_TOPIC)
        others = [evidence.entries[row] for row in (-odds).argsort() if near[row]]
        best = [*quote.lines, *(entry for entry in others if entry not in quote.lines)] if others else []
        excerpts = tuple(_excerpt(entry, entry in quote.earlier) for entry in best)
        if quote.probability < SURE_ENOUGH:
            return Answer(Told.NOT_FOUND, asked.language, (), excerpts, quote.probability)
        return Answer(Told.ANSWER, asked.language, excerpts[: len(quote.lines)], excerpts, quote.probability)

    def excerpts(self, question: str, count: int = 6, progress: Progress = _unseen) -> tuple[Excerpt, ...]:
        """The lines most likely to answer, best first; none when nothing comes near."""
        return self.ask(question, progress=progress).excerpts[:count]

    def remember(self, text: str, day: date | None = None) -> str:
        """Add an entry to the journal, and return it as it was written."""
        if not self.journal:
            raise DeixisError("there is no journal: set `journal` under [notes] in the config")
        for folder in self.folders:
            if folder in self.journal.parents:
                _require(folder)  # a share that is not mounted must not get a second journal
        with self._writing:
            return append(self.journal, text, day or date.today())

    def refresh(self, progress: Progress = _unseen) -> Census:
        """Index now what the next question would."""
        with self._lock:
            index = self._fresh(progress)
            return Census(*index.size(), tuple(index.problems()))

    def close(self) -> None:
        with self._lock:
            self._close()

    def files(self) -> dict[File, str]:
        """Every note that may be read, with a stamp that changes when it does, or when the packs do."""
        for folder in self.folders:
            _require(folder)
        found = {str(folder): scan(folder, self._exclude) for folder in self.folders}
        if self.journal and self.journal.is_file() and not any(one in self.journal.parents for one in self.folders):
            found.setdefault(str(self.journal.parent), {}).update(scan(self.journal))
        packs = words.fingerprint()
        return {(root, path): f"{stamp} {packs}" for root, stamps in found.items() for path, stamp in stamps.items()}

    def _close(self) -> None:
        if self._index:
            self._index.close()
            self._index = None

    def _fresh(self, progress: Progress) -> Index:
        files, encoder = self.files(), load_encoder(tuned=False)
        key = hashlib.sha256(repr((self.folders, self.journal, encoder.fingerprint)).encode()).hexdigest()[:16]
        file = cache_dir() / "notes" / f"v{FORMAT}-{key}.sqlite"
        rebuilt = False
        while True:
            try:
                self._index = self._index or Index(file, encoder)
                self._index.refresh(files, progress)
                return self._index
            except (sqlite3.Error, OSError) as error:
                self._close()
                if rebuilt or getattr(error, "sqlite_errorcode", 0) not in (
                    sqlite3.SQLITE_CORRUPT,
                    sqlite3.SQLITE_NOTADB,
                ):
                    raise DeixisError(f"cannot keep the index of the notes in {file}: {error}") from error
                rebuilt = True
                for part in file.parent.glob(f"{file.name}*"):
                    part.unlink(missing_ok=True)


def _require(folder: Path) -> None:
    if not os.access(folder, os.R_OK | os.X_OK) or not folder.is_dir():
        raise DeixisError(f"cannot read the notes in {folder}: it is missing, or not a folder that you can open")


def _excerpt(entry: Entry, earlier: bool) -> Excerpt:
    passage = entry.passage
    # A note's title usually repeats its name.
    title, _, below = passage.heading.partition(" > ")
    heading = below if fold(title) == fold(Path(entry.path).stem) and below else passage.heading
    return Excerpt(entry.root, entry.path, heading, passage.line, shown(entry), passage.day, earlier)
