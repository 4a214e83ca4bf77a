"""Each parameter as the router understands it: its words, its role, its unit and its options."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from deixis.route.lexicon import Lexicon
from deixis.route.text import spaced, words
from deixis.route.tokens import Token
from deixis.table import prose
from deixis.table.model import Kind, Tool
from deixis.table.params import Param
from deixis.table.validate import properties

Terms = frozenset[str]

# The roles that each form gives.
_FORMS = {"day": {"day", "date"}, "clock": {"clock"}, "language": {"language"}, "country": {"country"}}
REWRITTEN = frozenset({"day", "language", "country"})  # the roles whose value is not in the words said


@dataclass(frozen=True)
class Option:
    value: Any
    parts: tuple[Terms, ...]  # one for each word; its actions count too, as "!action"


@dataclass(frozen=True)
class Slot:
    param: Param
    words: tuple[str, ...]  # of its name
    parts: tuple[Terms, ...]  # what says its name in a sentence
    calling: Terms  # the telling ones among those
    about: Terms  # the terms of its description
    roles: frozenset[str]
    unit: str
    options: tuple[Option, ...]
    kinds: tuple[Kind, ...]

    @cached_property
    def key(self) -> str:
        return self.param.key


def terms_of(tokens: Iterable[Token]) -> Terms:
    return frozenset(term for token in tokens for term in token.terms)


def with_actions(token: Token) -> Terms:
    return token.terms | {f"!{action}" for action in token.actions} if token.actions else token.terms


def parts_of(tokens: Iterable[Token], acting: bool = False) -> tuple[Terms, ...]:
    parts: list[Terms] = []
    for token in tokens:
        terms = with_actions(token) if acting else token.terms
        if token.follows and parts and not acting:
            parts[-1] |= terms
        elif terms:
            parts.append(terms)
    return tuple(parts)


def slot_of(param: Param, tool: Tool, inventory: Sequence[Kind], lexicon: Lexicon, runs: bool) -> Slot:
    words = _words_of(param, tool)
    described = lexicon.analyse(param.description[:300])
    said = {token.text for token in described}
    roles = {role for role, names in lexicon.roles.items() if names.intersection([*words, "_".join(words)])}
    if len(words) > 1 and words[-1] not in lexicon.roles["command"]:
        roles.discard("command")
    if "program" in roles and len(words) == 1 and (runs or said & lexicon.roles["code"] or _speaks_code(tool, lexicon)):
        roles.add("command")
    if param.closed or not param.textual:
        roles -= {"command", "text", "path", "url"}
    elif param.format in ("uri", "url") or _opens_with_url(described, lexicon):
        roles.add("url")
    elif param.format == "email" or (words == ("to",) and "cc" in properties(tool)):
        roles.add("email")
    if (
        param.textual
        and not param.closed
        and roles & {"origin", "goal"}
        and _handles_paths(tool, lexicon)
        and len(words) == 1
    ):
        roles.add("path")
    if "glob" in roles:
        roles.discard("path")
    if "zone" in roles or "iana" in said:
        roles = roles - {"clock", "text"} | {"zone"}
    if (
        form := prose.form(param.name, f"{param.format} {param.description}")
        if param.textual and not param.closed
        else ""
    ):
        roles = roles - {"clock"} | _FORMS[form]
    if param.numeric and (said | _said_of_its_one_number(tool, param)) & lexicon.roles["signed"]:
        roles.add("signed")
    units = [
        unit
        for word in (*words, *(token.text for token in described))
        for language in lexicon.languages.values()
        if (len(word) > 1 or word == "%") and word not in language.small["function"] and word != "to"
        if word != "min" or words[-1:] == ("min",)
        if (unit := language.units.get((word,)) or language.units.get((word.removesuffix("age"),)))
    ]
    options = tuple(
        Option(value, _option_parts(param.label(value), lexicon))
        for value in param.options[:300]
        if "zone" not in roles
    )
    kinds = tuple(kind for kind in inventory if kind.fills(tool.id, param.parent or param.name))
    parts = parts_of(lexicon.analyse(" ".join(words)), acting=True)
    unit = next((unit for unit in units if unit != "notch"), "")
    calling = frozenset().union(*([part for part in parts if part.isdisjoint(lexicon.vague)] or parts))
    return Slot(param, words, parts, calling, terms_of(described), frozenset(roles), unit, options, kinds)


def _words_of(param: Param, tool: Tool) -> tuple[str, ...]:
    """ "hostids" is two words, if "host" is one of the tool's."""
    words = spaced(param.name).split()
    if glued := re.fullmatch(r"(\w{3,})(ids?)", " ".join(words)):
        said = re.findall(r"\w+", f"{spaced(tool.name)} {tool.description[:600]} {param.description[:300]}".lower())
        words = list(glued.groups()) if {glued[1], f"{glued[1]}s"} & set(said) else words
    return tuple(words)


def _opens_with_url(described: Sequence[Token], lexicon: Lexicon) -> bool:
    """ "A path under the base URL" is a path; "a path or URL" may be either."""
    opening = [token.text for token in described[:6]]
    at = next((at for at, word in enumerate(opening) if word in lexicon.roles["url"]), None)
    if at is None:
        return False
    paths = [place for place, word in enumerate(opening[:at]) if word in lexicon.roles["path"]]
    return not paths or lexicon.roles["under"].isdisjoint(opening[paths[-1] : at])


def _said_of_its_one_number(tool: Tool, param: Param) -> set[str]:
    """The words of a tool's description, when they can be about no other argument."""
    return set(words(tool.description[:300])) if list(properties(tool)) == [param.name] else set()


def _handles_paths(tool: Tool, lexicon: Lexicon) -> bool:
    return not lexicon.roles["path"].isdisjoint(spaced(" ".join(properties(tool))).split())


def _speaks_code(tool: Tool, lexicon: Lexicon) -> bool:
    return not lexicon.roles["code"].isdisjoint(spaced(f"{tool.id} {prose.summary(tool.description)}").split())


def _option_parts(label: str, lexicon: Lexicon) -> tuple[Terms, ...]:
    text = spaced(label)
    return parts_of(lexicon.analyse(text), acting=True) or (frozenset([text]),)
