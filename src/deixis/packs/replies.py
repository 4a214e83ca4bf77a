"""What Deixis says, from <language>/replies/<area>.toml."""

import tomllib
from functools import cache
from pathlib import Path

LANGUAGES = ("en", "fr")


@cache
def replies(language: str, area: str) -> dict[str, str]:
    """Every reply of one area, by key."""
    return tomllib.loads((Path(__file__).parent / language / "replies" / f"{area}.toml").read_text("utf-8"))


def say(language: str, key: str, /, **values: object) -> str:
    """The reply "area.name" with its {fields} filled."""
    area, _, name = key.partition(".")
    return replies(language if language in LANGUAGES else LANGUAGES[0], area)[name].format(**values)
