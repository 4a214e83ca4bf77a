"""One line of `deixis doctor`."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "warning", "error"]  # only an error changes the exit code
    subject: str
    text: str  # what was found and, if it is wrong, what to do
