"""Arguments that must not be shown or logged."""

import re

from deixis.table.model import Json

SECRET_NAME = re.compile(r"token|secret|passw|passphrase|api_?key|private_?key|credential|authorization", re.I)
MASK = "***"


def masked(args: Json) -> Json:
    return {name: MASK if _is_secret(name, value) else value for name, value in args.items()}


def without_secrets(text: str, args: Json) -> str:
    """The text, with the secrets among these arguments masked."""
    for name, value in args.items():
        if _is_secret(name, value):
            text = text.replace(value, MASK)
    return text


def _is_secret(name: str, value: object) -> bool:
    """The name of a secret, or its file, is not one."""
    names_one = name.lower().endswith(("name", "file", "path"))
    return isinstance(value, str) and bool(value) and bool(SECRET_NAME.search(name)) and not names_one
