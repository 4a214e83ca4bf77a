"""The [notes] section of the config."""

from collections.abc import Iterator

from deixis.config import Config
from deixis.config.shapes import Section, Texts
from deixis.finding import Finding
from deixis.notes.folders import SUFFIXES
from deixis.notes.library import Notes
from deixis.paths import state_dir


class NotesSection(Section):
    folders: Texts = []  # noqa: RUF012
    exclude: Texts = []  # noqa: RUF012
    journal: str = ""


def open_notes(config: Config) -> Notes | None:
    """The owner's notes, or None without the section. Nothing is read yet."""
    if not (section := config.section("notes", NotesSection)):
        return None
    if not all(folder.strip() for folder in section.folders):
        raise config.error("notes.folders", "a folder's name is empty")
    journal = config.resolve(section.journal) if section.journal else state_dir() / "journal.md"
    if journal.suffix.lower() not in SUFFIXES:
        raise config.error("notes.journal", f"expected a file whose name ends in {', '.join(SUFFIXES)}")
    return Notes([config.resolve(folder) for folder in section.folders], section.exclude, journal)


def check(config: Config) -> Iterator[Finding]:
    """For `deixis doctor`."""
    if notes := open_notes(config):
        count = len(notes.files())
        yield Finding("ok" if count else "warning", "notes", f"notes: {count}; journal: {notes.journal}")
