"""Files of sentences by mood, where braces may mark the words that are beside the order."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

from deixis.errors import DeixisError
from deixis.route.lexicon import shipped_lexicon
from deixis.route.mood import MOODS
from deixis.route.tokens import tokenize

_ASIDE = re.compile(r"\{([^{}]*)\}")


@dataclass(frozen=True)
class Said:
    line: str  # with its braces
    mood: str
    marked: bool  # its file has braces, so what is outside them is no aside

    @property
    def text(self) -> str:
        return _ASIDE.sub(r"\1", self.line)

    @property
    def asides(self) -> list[range]:
        """Their characters in the text."""
        found = enumerate(_ASIDE.finditer(self.line))
        return [range(one.start() - 2 * at, one.end() - 2 * at - 2) for at, one in found]


def read_moods(path: Path) -> Iterator[Said]:
    """A file's sentences, each under a line such as "[now]"."""
    mood, content = None, path.read_text("utf-8-sig")
    for line in filter(None, map(str.strip, content.splitlines())):
        if line.strip("[]") in MOODS:
            mood = line.strip("[]")
        elif mood is None or line.startswith("["):
            raise DeixisError(f"{path}: a section is one of {', '.join(MOODS)}, in brackets; found {line[:40]}")
        elif set("{}") & set(_ASIDE.sub("", line)):
            raise DeixisError(f"{path}: the braces do not pair up in {line[:40]}")
        else:
            yield Said(line, mood, "{" in content)


class Asides:
    """Those that open or close a sentence, to be put beside others."""

    def __init__(self, sentences: Iterable[Said] = ()) -> None:
        self._frames: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for said in (said for said in sentences if said.asides):
            frames = self._frames[shipped_lexicon().detect(tokenize(said.text), "en", frozenset()).code]
            if opening := _ASIDE.match(said.line):
                frames.append((f"{opening[1]} ", ""))
            if said.line.endswith("}"):
                closing = said.line[said.line.rindex("{") + 1 : -1]
                frames.append(("", closing if closing.startswith((",", ".")) else f" {closing}"))

    def draw(self, language: str, rng: Random) -> tuple[str, str]:
        """What goes before a sentence, and what goes after; one is empty."""
        return rng.choice(self._frames[language] or [("", "")])
