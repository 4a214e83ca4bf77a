"""Reading the packs that ship with Deixis."""

import hashlib
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from deixis.packs.replies import LANGUAGES

ROOT = Path(__file__).parent
FITTED = ROOT / "fitted"


def read(name: str) -> dict[str, Any]:
    return tomllib.loads((ROOT / name).read_text("utf-8"))


def listed(text: str) -> list[str]:
    """The entries of a comma-separated list."""
    return [entry for part in text.split(",") if (entry := part.strip())]


@cache
def things(language: str) -> dict[str, dict[str, list[str]]]:
    """The sections "words", "rooms" and "names" of a language's thesaurus, merged across its files."""
    merged: dict[str, dict[str, list[str]]] = {"words": {}, "rooms": {}, "names": {}}
    for path in sorted((ROOT / language / "things").glob("*.toml")):
        for section, entries in read(str(path)).items():
            for thing, text in entries.items():
                merged[section].setdefault(thing, []).extend(listed(text))
    return merged


@dataclass(frozen=True)
class Capability:
    """An action on an object: how developers declare it, and how people ask for it, by language."""

    key: str
    tools: dict[str, list[str]]
    say: dict[str, list[str]]
    domains: list[str]  # the files that hold it

    @property
    def action(self) -> str:
        return self.key.split(".")[0]

    @property
    def thing(self) -> str:
        return self.key.split(".")[1]


@cache
def capabilities() -> tuple[Capability, ...]:
    found: dict[str, Capability] = {}
    for language in LANGUAGES:
        for path in sorted((ROOT / language / "say").glob("*.toml")):
            for key, body in read(str(path)).items():
                capability = found.setdefault(key, Capability(key, {}, {}, []))
                capability.domains.append(path.stem.removeprefix("casual-"))
                for field, lines in (("tools", capability.tools), ("say", capability.say)):
                    lines.setdefault(language, []).extend(filter(None, map(str.strip, body.get(field, "").split("\n"))))
    return tuple(found[key] for key in sorted(found))


@cache
def paraphrases_digest() -> str:
    """A hash of every paraphrase file."""
    files = sorted(ROOT.glob("*/say/*.toml"))
    return hashlib.sha256(b"".join(path.read_bytes().replace(b"\r\n", b"\n") for path in files)).hexdigest()[:16]
