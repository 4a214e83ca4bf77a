"""A Markdown or text note, cut into the lines that can be quoted."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from pathlib import PurePosixPath

LONGEST_PASSAGE = 320  # characters
_LONGEST_LABEL = 120
_WRAPPED = 60  # a line this long that ends mid-sentence goes on in the next

_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_HEADING = re.compile(r"(#{1,6})\s+(.*)")
_UNDERLINE = re.compile(r"={3,}|-{3,}|\*{3,}|_{3,}")
_FENCE = re.compile(r"`{3,}(?!.*`)|~{3,}")
_BULLET = re.compile(r"[-*+•]\s+|(?=\d{1,3}[.)]\s)")
_CELL_EDGE = re.compile(r"(?<!\\)\|")
_LINK = re.compile(r"!?\[\[([^\[\]|]{1,200})(?:\\?\|([^\[\]]{1,200}))?\]\]")
_ONLY_LINKS = re.compile(r"(?:(?:see|related|links|voir|liens)(?: also| aussi)?)?\W*", re.IGNORECASE)
# A terminal would obey these.
_CONTROL = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff]")
_BOLD = re.compile(r"\*\*(\S[^*]{0,300})\*\*")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[^\W\d_])")
_ISO_DATE = re.compile(r"(\d{4})[-/.](\d\d)[-/.](\d\d)(?!\d)")
_DAY_FIRST = re.compile(r"(\d\d?)[/.](\d\d?)[/.](\d{4})(?!\d)")
_LABELS = ("tags", "aliases", "title")


class Shape(StrEnum):
    PROSE = "prose"
    ITEM = "item"
    ROW = "row"
    CODE = "code"


@dataclass(frozen=True, slots=True)
class Passage:
    text: str  # a table's row reads "header: cell; header: cell"
    line: int
    shape: Shape
    heading: str  # the headings above it, joined by " > "
    about: str  # what else tells its subject: the note's name and tags, the line that introduces its list
    block: int  # the first line of its paragraph, list, table or code
    day: str = ""  # the ISO date of a journal entry


def leading_date(text: str) -> str:
    """The date with which a line, a heading or a file's name begins."""
    text = text.lstrip("*_[(` ")
    if found := _ISO_DATE.match(text):
        year, month, day = map(int, found.groups())
    elif found := _DAY_FIRST.match(text):
        day, month, year = map(int, found.groups())
    else:
        return ""
    try:
        return date(year, month, day).isoformat()
    except ValueError:
        return ""


def parse(name: str, text: str) -> list[Passage]:
    """The passages of the note called `name`, in order."""
    return list(_Parser(PurePosixPath(name).stem).parse(_CONTROL.sub(" ", unicodedata.normalize("NFC", text))))


def _plain(text: str) -> str:
    return " ".join(_BOLD.sub(r"\1", _LINK.sub(lambda link: link[2] or link[1], text)).split())


def _cells(line: str) -> list[str]:
    return [cell.strip().replace("\\|", "|") for cell in _CELL_EDGE.split(_plain(line).removeprefix("|"))]


def _is_ruler(line: str) -> bool:
    return "|" in line and "-" in line and not line.strip("|-: \t")


def _pieces(text: str) -> Iterator[str]:
    """A long text, cut between sentences where it can be."""
    piece = ""
    for sentence in _SENTENCE_END.split(text):
        if piece and len(piece) + len(sentence) >= LONGEST_PASSAGE:
            yield piece
            piece = ""
        if len(sentence) > LONGEST_PASSAGE:
            yield from textwrap.wrap(re.sub(r"\S{320,}", "…", sentence), LONGEST_PASSAGE, break_on_hyphens=False)
        else:
            piece = f"{piece} {sentence}".strip()
    if piece:
        yield piece


class _Parser:
    def __init__(self, title: str) -> None:
        self.title = title
        self.labels = [title]
        self.headings: dict[int, str] = {}
        self.parents: dict[int, str] = {}  # by indentation: the lead-in line, then the items above this one
        self.block = 0

    def parse(self, text: str) -> Iterator[Passage]:
        lines, at = text.split("\n"), 0
        if front := _FRONT_MATTER.match(text):
            at = front[0].rstrip("\n").count("\n") + 1
            yield from self._properties(lines[:at])
        while at < len(lines):
            line = lines[at].strip()
            following = lines[at + 1].strip() if at + 1 < len(lines) else ""
            self.block = self.block or at + 1
            if not line or _UNDERLINE.fullmatch(line):
                self.block, end = 0, at + 1
            elif fence := _FENCE.match(line):
                closing = (n for n in range(at + 1, len(lines)) if lines[n].strip().startswith(fence[0]))
                end = next(closing, len(lines)) + 1
                for number in range(at + 1, end - 1):
                    yield from self._passages(lines[number].strip(), number, Shape.CODE)
            elif heading := _HEADING.match(line):
                self._enter(len(heading[1]), heading[2].rstrip("# "))
                end = at + 1
            elif "|" in line and _is_ruler(following):
                end = next((n for n in range(at + 2, len(lines)) if "|" not in lines[n]), len(lines))
                headers = _cells(line)
                for number in range(at + 2, end):
                    yield from self._row(headers, _cells(lines[number].strip()), number)
            elif self.block == at + 1 and not _BULLET.match(line) and re.fullmatch(r"={3,}|-{3,}", following):
                self._enter(1 if following[0] == "=" else 2, line)
                end = at + 2
            else:
                end = _end_of_wrapping(lines, at)
                yield from self._text(lines[at:end], at)
            at = end

    def _properties(self, lines: list[str]) -> Iterator[Passage]:
        key, others = "", []
        for number, line in enumerate(lines):
            if named := re.match(r"([\w -]+):(.*)", line):
                key, line = named[1], named[2]
            if value := line.strip("-.[]\"' \t"):
                if key.lower() in _LABELS:
                    self.labels.append(value[:_LONGEST_LABEL])
                else:
                    others.append((f"{key}: {value}", number))
        for text, number in others:
            yield from self._passages(_plain(text), number, Shape.CODE)

    def _enter(self, level: int, heading: str) -> None:
        self.headings = {above: text for above, text in self.headings.items() if above < level}
        self.headings[level] = _plain(heading)[:_LONGEST_LABEL]
        self.parents, self.block = {}, 0

    def _row(self, headers: list[str], cells: list[str], number: int) -> Iterator[Passage]:
        pairs = [f"{header}: {cell}" if header else cell for header, cell in zip(headers, cells, strict=False) if cell]
        text = "; ".join(pairs)
        if len(text) > LONGEST_PASSAGE:  # every part of a wide row repeats the cell that names it
            for pair in pairs[1:] or [""]:
                yield from self._passages(
                    f"{pairs[0][:_LONGEST_LABEL]}; {pair}", number, Shape.ROW, leading_date(cells[0])
                )
        else:
            yield from self._passages(text, number, Shape.ROW, leading_date(cells[0]))

    def _text(self, lines: list[str], number: int) -> Iterator[Passage]:
        raw = " ".join(line.lstrip("> \t") for line in lines)
        if _LINK.search(raw) and _ONLY_LINKS.fullmatch(_LINK.sub("", raw)):
            return
        text = _plain(raw)
        if bullet := _BULLET.match(text):
            text = text[bullet.end() :]
            first = lines[0].expandtabs(4)
            indent = len(first) - len(first.lstrip())
            self.parents = {depth: parent for depth, parent in self.parents.items() if depth < indent}
            yield from self._passages(text, number, Shape.ITEM)
            self.parents[indent] = text[:_LONGEST_LABEL]
        else:
            self.parents = {}
            yield from self._passages(text, number, Shape.PROSE)
            if text.endswith(":") or len(text) < 30:
                self.parents[-1] = text[:_LONGEST_LABEL]

    def _passages(self, text: str, number: int, shape: Shape, day: str = "") -> Iterator[Passage]:
        above = [self.title, *self.headings.values(), *self.parents.values()]
        day = day or next(filter(None, map(leading_date, [text, *reversed(above)])), "")
        parents = [parent for depth, parent in self.parents.items() if depth < 0 or shape is Shape.ITEM]
        about = ", ".join([*self.labels[:12], *parents[-3:]])
        for piece in _pieces(text):
            if any(map(str.isalnum, piece)):
                yield Passage(piece, number + 1, shape, " > ".join(self.headings.values()), about, self.block, day)


def _end_of_wrapping(lines: list[str], at: int) -> int:
    """The line after those over which one sentence or item was wrapped."""
    for end in range(at + 1, len(lines)):
        before, line = lines[end - 1].rstrip(), lines[end].strip("> \t")
        starts_anew = not line or line[0] in "#|" or _BULLET.match(line) or _FENCE.match(line) or leading_date(line)
        if starts_anew or len(before) < _WRAPPED or before[-1] in ".!?:" or ":" in line[:24]:
            return end
    return len(lines)
