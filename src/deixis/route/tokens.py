"""A sentence as tokens that remember their place in it."""

import re
from dataclasses import dataclass

from deixis.route.text import fold

NOTHING: frozenset[str] = frozenset()
OPAQUE = frozenset({"quote", "url", "email", "path"})  # a JSON object, up to three deep, is a quote

_TOKEN = re.compile(
    r"""(?P<quote>\{\s*"(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}
    |"[^"]+"|«[^»]+»|“[^”]+”|`[^`]+`|(?<![\w])['‘](?:[^'’]|(?<=\w)['’](?=\w))+['’](?!\w))
    |(?P<url>(?<![\w+])(?:[a-zA-Z][a-zA-Z0-9+]{1,15}://|www\.|magnet:\?)[^\s"<>]*[^\s"<>.,;!?)])
    |(?P<email>(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+)
    |(?P<path>(?<![\w/*:])(?:~|\.{1,2})?/[^\s,;"]*[^\s,;".!?]|(?<!\w)[A-Za-z]:\\[^\s,;"]*[^\s,;".!?])
    |(?P<serial>\b(?:[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}
    |(?=[A-Za-z0-9]{12})[A-Za-z]*(?:[0-9]+[A-Za-z]+){2,64}[0-9]*)\b)
    |(?P<digits>[0-9]+)
    |(?P<word>(?:[^\W\d_²³¹¼-¾][\u0300-\u036f]*)+)
    |(?P<mark>(?<=\S)%|%(?![0-9])|[°?]|=(?=\s)|[,;.!:](?=\s|$)|(?<=[^\W\d])[,;])""",
    re.VERBOSE,
)
_BREAK = re.compile(r"[\s'’ʼ]")


@dataclass(slots=True)
class Token:
    text: str  # folded, except for opaque tokens
    kind: str  # word, digits, mark, or one of OPAQUE
    start: int
    end: int
    chunk: int  # shared by the tokens of "web-01"
    # Filled by the lexicon:
    function: bool = False
    verb: bool = False
    past: bool = False
    known: bool = False
    follows: bool = False  # it is a later word of a phrase
    stem: str = ""
    actions: frozenset[str] = NOTHING
    things: frozenset[str] = NOTHING
    alone: frozenset[str] = NOTHING  # the things that it names outside any phrase
    terms: frozenset[str] = NOTHING  # its stem and its things: two tokens that share one mean the same
    # Filled by the reader:
    loose: frozenset[str] = NOTHING  # its terms, and the words of tools that it may stand for

    @property
    def content(self) -> bool:
        return self.kind != "mark" and not self.function


def tokenize(text: str) -> list[Token]:
    tokens: list[Token] = []
    chunk = 0
    for match in _TOKEN.finditer(text):
        kind, raw = match.lastgroup or "", match.group()
        kind = "word" if kind == "serial" else kind  # a long identifier is not cut at its digits
        if tokens:
            last = tokens[-1]
            joins = kind in ("word", "digits") and last.kind in ("word", "digits")
            chunk += not joins or bool(_BREAK.search(text, last.end, match.start()))
        value = raw[1:-1].strip() if kind == "quote" and raw[0] != "{" else raw if kind in OPAQUE else fold(raw)
        tokens.append(Token(value, kind, match.start(), match.end(), chunk))
    return tokens
