"""One backup job as the owner describes it, and what restic and borg must each do for it."""

import os
import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, model_validator

from deixis.builtin.outcome import Failure
from deixis.builtin.process import Finished, run
from deixis.config import Config
from deixis.config.shapes import Section, Texts
from deixis.errors import DeixisError
from deixis.route.text import fold
from deixis.table.files import parse_json, read_text
from deixis.table.model import Json
from deixis.table.source import Job

Period = Literal["last", "hourly", "daily", "weekly", "monthly", "yearly"]


class BackupSection(Section):
    tool: Annotated[Literal["restic", "borg"], BeforeValidator(lambda value: str(value).strip().lower())]
    repository: str = Field(min_length=1)
    sources: Texts = Field(default=[])
    exclude: Texts = Field(default=[])
    password_file: str = ""
    password_command: Annotated[list[str], BeforeValidator(lambda v: shlex.split(v) if isinstance(v, str) else v)] = (
        Field(default=[])
    )
    password_env: str = ""
    keep: dict[Period, NonNegativeInt] = Field(default={})
    whole_repository: bool = False
    restore_folder: str = "~/restored"
    aliases: Texts = Field(default=[])

    @model_validator(mode="after")
    def _one_password(self) -> Self:
        if sum(map(bool, (self.password_file, self.password_command, self.password_env))) > 1:
            raise ValueError("give only one of password_file, password_command and password_env")
        return self


@dataclass(frozen=True, order=True)
class Archive:
    """One saved state: a snapshot for restic, an archive for borg."""

    time: datetime
    id: str
    name: str  # what its program is given to designate it


def slug(name: str) -> str:
    """A job's name as it may stand in a tag, a pattern or a file name."""
    return re.sub(r"\W+", "-", fold(name)).strip("-")


def is_remote(repository: str) -> bool:
    """As in "sftp:nas:/backup" and "me@nas:backup"."""
    return re.match(r"[^/]+:", repository) is not None


def json_objects(text: str) -> Iterator[Json]:
    """The lines that are JSON objects; both programs mix them with plain text."""
    for line in text.splitlines():
        try:
            if (line := line.removeprefix("\x1b[2K")).startswith("{"):
                yield parse_json(line, "")
        except DeixisError:
            continue


class Backup(ABC):
    """A job. Every method raises Failure with the cause."""

    PASSWORD: ClassVar[str]  # the variable that gives the program its password
    PASSWORDS: ClassVar[tuple[str, ...]]  # all those that could
    SIGNS: ClassVar[dict[str, str]]  # reply -> what the program says in that case

    def __init__(self, name: str, section: BackupSection, config: Config) -> None:
        self.name = name
        self.slug = slug(name)
        self.section = section
        self.sources = [config.resolve(source) for source in section.sources]
        self.excludes = [str(Path(one).expanduser()) if one.startswith("~/") else one for one in section.exclude]
        self.restore_folder = config.resolve(section.restore_folder)
        remote = is_remote(section.repository)
        self.repository = section.repository if remote else str(config.resolve(section.repository))
        self.password_file = config.resolve(section.password_file) if section.password_file else None

    @abstractmethod
    def archives(self, job: Job) -> list[Archive]:
        """This job's archives, oldest first."""

    @abstractmethod
    def save(self, job: Job) -> tuple[str, int]:
        """The id of the new archive, and how many files it holds."""

    @abstractmethod
    def verify(self, job: Job) -> None:
        """Read all the data of the repository."""

    @abstractmethod
    def expired(self, job: Job) -> list[Archive]:
        """The archives that the retention rules do not keep."""

    @abstractmethod
    def remove(self, archives: list[Archive], job: Job) -> None:
        """Delete exactly these, and free their space."""

    @abstractmethod
    def restore(self, archive: Archive, folder: Path, job: Job) -> None: ...

    def retention(self) -> list[str]:
        rules = [f"--keep-{period}={count}" for period, count in self.section.keep.items() if count]
        if not rules:
            raise Failure("backups.no_retention", name=self.name)
        return rules

    def check_sources(self) -> None:
        """restic reports success when one of several sources is missing."""
        if not self.sources:
            raise Failure("backups.no_sources", name=self.name)
        for source in self.sources:
            if not source.exists():
                raise Failure("backups.missing_source", path=source)
            if source.is_dir() and not any(source.iterdir()):  # as a disk that is not mounted looks
                raise Failure("backups.empty_source", path=source)

    def environment(self) -> dict[str, str]:
        password = self._password()
        return dict(os.environ) if password is None else self.inherited() | {self.PASSWORD: password}

    def inherited(self) -> dict[str, str]:
        """The environment, without what would compete with the job's own password."""
        return {name: value for name, value in os.environ.items() if name not in self.PASSWORDS}

    def _password(self) -> str | None:
        if self.password_file:
            return read_text(self.password_file, 2**16).rstrip("\n")
        if command := self.section.password_command:
            words = [str(Path(word).expanduser()) if word.startswith("~/") else word for word in command]
            if (finished := run(words, timeout=60)).code:  # what it printed may be the secret
                raise Failure("backups.password_command", program=finished.program, code=finished.code)
            return finished.out.partition("\n")[0]
        if variable := self.section.password_env:
            if variable not in os.environ:
                raise Failure("backups.password_env", variable=variable)
            return os.environ[variable]
        return None

    def checked(self, finished: Finished, complaints: list[str]) -> str:
        """The output of a command that succeeded."""
        if not finished.code:
            return finished.out
        text = "\n".join(complaints)
        for key, sign in self.SIGNS.items():
            if re.search(sign, text, re.IGNORECASE):
                raise Failure(f"backups.{key}", repository=_public(self.repository), tool=self.section.tool)
        cause = Finished(finished.program, finished.code, "", _public(text)).cause
        raise Failure("builtin.program_failed", program=finished.program, cause=cause)


def local_time(text: Any) -> datetime:
    """A time without a zone, as borg gives, is local."""
    return datetime.fromisoformat(text).astimezone()


def _public(text: str) -> str:
    return re.sub(r"(://[^/:@\s]*):[^@\s]*@", r"\1:***@", text)
