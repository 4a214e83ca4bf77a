"""The toolbox that built-in tools share."""

import tomllib
from collections.abc import Callable
from dataclasses import replace
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar

from deixis import packs
from deixis.builtin.outcome import Failure, TimedOut
from deixis.packs.replies import LANGUAGES
from deixis.table.model import PREVIEW, Json, Risk, Server
from deixis.table.source import Job, Result, Status
from deixis.table.toolbox import Toolbox

Function = TypeVar("Function", bound=Callable[..., Result])


@cache
def examples(language: str, area: str) -> dict[str, list[str]]:
    """The example sentences of each tool of one built-in."""
    return tomllib.loads((Path(packs.__file__).parent / language / "examples" / f"{area}.toml").read_text("utf-8"))


class Builtin(Toolbox):
    """Its examples come from the packs, and its failures are told in the language of the request."""

    def __init__(self, name: str, description: str = "") -> None:
        super().__init__(name, description)
        self._hints: dict[str, Json] = {}

    def describe(self) -> Server:
        server = super().describe()
        hinted = (replace(one, annotations=self._hints.get(one.name, one.annotations)) for one in server.tools)
        return replace(server, tools=tuple(hinted))

    def offer(self, risk: Risk, preview: str = "") -> Callable[[Function], Function]:
        """Declare a tool. It must take `job`. The result of the tool `preview` is shown with its confirmation."""

        def declare(function: Function) -> Function:
            @wraps(function)
            def worded(job: Job, **args: Any) -> Result:
                try:
                    return function(job=job, **args)
                except Failure as failure:
                    status = Status.FAILED if risk is Risk.READ and isinstance(failure, TimedOut) else failure.status
                    return Result(status, failure.words(job.language), worded=True)

            sentences = [one for language in LANGUAGES for one in examples(language, self.name)[function.__name__]]
            self.tool(risk=risk, examples=sentences)(worded)
            if preview:
                self._hints[function.__name__] = {PREVIEW: preview}
            return function

        return declare
