"""Patterns over a sentence's shape: negation, later, question and the like.

A pattern is a regular expression over tokens. A lower-case word matches itself, "_" any token, "," a pause, and a
capital a class: V verb, P past or -ing form, H action hint, T thing, F function word, W other word, M inventory name,
N number, D duration, C clock time, O quoted text, URL or path, Q question mark.
"""

import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate

_ATOM = re.compile(r"[a-z]+|[A-Z]|_|(?<!\d),| ")


def _atom(match: re.Match[str]) -> str:
    atom = match.group()
    if atom == " ":
        return ""
    if atom == "_":
        return r"(?:[^ /]+/[^,] )"
    return rf"(?:[^ /]+/{atom} )" if atom.isupper() or atom == "," else rf"(?:{atom}/. )"


class Cues:
    def __init__(self, patterns: Mapping[str, str]) -> None:
        self._patterns = {
            name: re.compile("(?<![^ ])(?:{})".format("|".join(_ATOM.sub(_atom, p) for p in text.strip().split("\n"))))
            for name, text in patterns.items()
        }

    def find(self, shape: Sequence[tuple[str, str]]) -> dict[str, list[range]]:
        """Where each cue stands in a list of (word, class)."""
        cells = [f"{word}/{tag} " for word, tag in shape]
        line, ends = "".join(cells), list(accumulate(map(len, cells)))
        found = {
            name: [range(bisect_right(ends, m.start()), bisect_right(ends, m.end())) for m in pattern.finditer(line)]
            for name, pattern in self._patterns.items()
        }
        return {name: places for name, places in found.items() if places}
