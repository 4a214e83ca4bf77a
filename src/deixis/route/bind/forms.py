"""What a value looks like."""

import json
import re
from typing import Any

_FILE = re.compile(r"[^*:=@]*\w\.[A-Za-z][A-Za-z0-9]{1,4}")
_PATH = re.compile(r"[^*]*\.[A-Za-z]\w{0,7}|\.\w+|[\w.-]+/\S*")
_HOST = re.compile(r"(?:[\w-]+\.)+(?:[a-z]{2,3}|local|home|info)(?::\d+)?(?:/\S*)?|(?:localhost|[\d.]{7,15}):\d+\S*")


def is_file(value: str) -> bool:
    """Whether it can hardly be anything else."""
    return value.startswith(("/", "~/", "./")) or bool(_FILE.fullmatch(value))


def may_be_path(value: str) -> bool:
    return value.startswith(("/", "~/")) or ("=" not in value and bool(_PATH.fullmatch(value)))


def extension(path: str) -> str:
    return found[1].lower() if (found := re.search(r"\w\.([A-Za-z]\w{0,9})$", path)) else ""


def as_url(words: str) -> str:
    """A URL as it is, a host with a scheme added, or nothing."""
    if "://" in words or words.startswith("magnet:?"):
        return words
    scheme = "http" if re.match(r"localhost|[0-9]", words) else "https"
    return f"{scheme}://{words}" if _HOST.fullmatch(words) else ""


def as_object(words: str) -> dict[str, Any] | None:
    """The JSON object that these words are, if they are one."""
    try:
        found = json.loads(words, parse_constant=int) if words.startswith("{") else None
    except (ValueError, RecursionError):
        return None
    return found if isinstance(found, dict) else None


def shape(value: str) -> str:
    """ "B2:E15" and "A1:C10" have one shape."""
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d_]+", "a", value))


def shapes_shown(description: str) -> frozenset[str]:
    """The shapes of the examples in a description, plain words and numbers aside."""
    examples = (word.strip("'\"`(),.;:") for word in description[:400].split())
    return frozenset(shape(word) for word in examples if re.search(r"\d|\w[./:@=]\w", word)) - {"9", "9-9"}
