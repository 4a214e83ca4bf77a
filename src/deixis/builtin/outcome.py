"""How a built-in tool ends, in words that follow the language of the request."""

from typing import Any

from deixis.errors import DeixisError
from deixis.packs.replies import LANGUAGES, say
from deixis.table.source import Job, Result, Status


class Failure(DeixisError):
    """A failure whose cause is a reply of the packs."""

    status = Status.FAILED

    def __init__(self, key: str, /, **values: object) -> None:
        super().__init__(say(LANGUAGES[0], key, **values))
        self.key = key
        self.values = values

    def words(self, language: str) -> str:
        return say(language, self.key, **self.values)


class TimedOut(Failure):
    """A program gave no answer, so it may or may not have acted."""

    status = Status.UNKNOWN


class Cancelled(Failure):
    """The user stopped a long operation."""

    status = Status.CANCELLED

    def __init__(self) -> None:
        super().__init__("builtin.cancelled")


def reply(job: Job, key: str, data: Any = None, status: Status = Status.DONE, /, **values: object) -> Result:
    """A whole reply. The fields of `data`, when it is an object, fill it too."""
    fields = {**data, **values} if isinstance(data, dict) else values
    return Result(status, say(job.language, key, **fields), data, worded=True)


def number(language: str, value: float, decimals: int = 1) -> str:
    return f"{round(value, decimals):g}".replace(".", say(language, "builtin.decimal_mark"))


def size(language: str, count: float) -> str:
    """A number of bytes in its largest unit."""
    units = say(language, "builtin.size_units").split()
    power = min(max(int(count).bit_length() - 1, 0) // 10, len(units) - 1)
    return f"{number(language, count / 1024**power)} {units[power]}"


def counted(language: str, key: str, count: int) -> str:
    """The reply `key`_one or `key`_many."""
    return say(language, f"{key}_{'one' if count == 1 else 'many'}", count=count)


def duration(language: str, seconds: float) -> str:
    """A length of time in the largest unit that fits twice."""
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * length:
            return counted(language, f"builtin.{unit}", int(seconds // length))
    return counted(language, "builtin.second", max(int(seconds), 1))


def table(job: Job, key: str, rows: list[dict[str, Any]], /, **values: object) -> Result:
    """A reply above a table, whose headings are in the user's language too."""
    headed = [{say(job.language, f"builtin.column_{name}"): cell for name, cell in row.items()} for row in rows]
    return reply(job, key, headed, **values)
