"""The owner's token, and the lesser ones derived from it."""

import hmac
import json
import os
import secrets
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from deixis.errors import DeixisError
from deixis.paths import state_dir

VERSION = 1


@dataclass(frozen=True)
class Tokens:
    owner: str = field(repr=False)

    @property
    def drop_in(self) -> str:
        """Opens the model endpoint and nothing else, so that it can be given to another program."""
        return self._derived("drop-in")

    def report(self, name: str) -> str:
        """Opens one report. It goes in a link, where a browser cannot send a header."""
        return self._derived(f"report/{name}")

    def _derived(self, purpose: str) -> str:
        return hmac.new(self.owner.encode(), purpose.encode(errors="replace"), "sha256").hexdigest()[:40]


def same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())


def token_file() -> Path:
    return state_dir() / "token.json"


def load_tokens(renew: bool = False) -> Tokens:
    """The stored tokens, made on first use."""
    file = token_file()
    try:
        if renew or not file.exists():
            _write(file, renew)
        stored = json.loads(file.read_bytes())
        version, token = stored["version"], stored.get("token")
        if version == VERSION and not (isinstance(token, str) and token.isascii() and len(token) >= 32):
            raise ValueError
    except OSError as error:
        raise DeixisError(f"cannot use {file}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError):
        raise DeixisError(f"{file} is damaged: replace it with `deixis serve --new-token`") from None
    if version != VERSION:
        raise DeixisError(f"{file} was written by a newer release: upgrade Deixis")
    return Tokens(token)


def _write(file: Path, replace: bool) -> None:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=file.parent, delete=False) as draft:  # readable by its owner alone
        json.dump({"version": VERSION, "token": secrets.token_urlsafe(32)}, draft)
        draft.flush()
        os.fsync(draft.fileno())
    if replace:
        Path(draft.name).replace(file)
        return
    with suppress(FileExistsError):  # of two processes that start together, the first wins
        file.hardlink_to(draft.name)
    Path(draft.name).unlink()
