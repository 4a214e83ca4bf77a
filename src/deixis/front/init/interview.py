"""Tells what was found, asks for the rest, and gathers the answers as the config's data."""

import os
import re
import shlex
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from deixis.builtin.backups.plan import is_remote, slug
from deixis.builtin.desk.services import UNIT
from deixis.front.init.survey import Survey
from deixis.packs.replies import replies, say
from deixis.table.model import Json

MOST_MODELS = 2


class Interview:
    def __init__(self, language: str, read: Callable[[str], str], tell: Callable[[str], None]) -> None:
        self._language, self._read, self._tell = language, read, tell

    def conduct(self, found: Survey) -> Json:
        self._report(found)
        data = {
            "mcp_files": [
                _written(path)
                for path, servers in found.mcp_files.items()
                if self._agree("use_mcp", path=_written(path), servers=", ".join(servers))
            ],
            "vms": {"uri": uri} if (uri := found.libvirt or self._ask("libvirt", _is_uri)) else None,
            "models": self._models(found),
            "notes": self._notes(found),
            "home_assistant": self._home_assistant(),
            "hosts": self._hosts(),
            "desk": self._desk() if found.systemd else None,
            "backups": self._backups(found.backup_tools) if found.backup_tools else None,
        }
        return {key: value for key, value in data.items() if value}

    def _say(self, key: str, **values: object) -> str:
        return say(self._language, f"init.{key}", **values)

    def _report(self, found: Survey) -> None:
        self._tell(self._say("sound" if found.sound else "no_sound"))
        if found.libvirt:
            self._tell(self._say("found_libvirt", uri=found.libvirt, machines=", ".join(found.machines) or "–"))

    def _ask(self, key: str, valid: Callable[[str], object] = bool, **values: object) -> str:
        """A valid answer, or nothing."""
        while (answer := self._read(self._say(f"ask_{key}", **values) + " ").strip()) and not (
            answer.isprintable() and valid(answer)
        ):
            self._tell(self._say(f"bad_{key}" if f"bad_{key}" in replies(self._language, "init") else "bad"))
        return answer

    def _agree(self, key: str, **values: object) -> bool:
        yes, no = self._say("yes").split(), self._say("no").split()
        return self._ask(key, lambda answer: answer.lower() in yes + no, **values).lower() not in no

    def _path(self, key: str, valid: Callable[[Path], bool]) -> str:
        def acceptable(answer: str) -> bool:
            try:
                return valid(_typed_path(answer))
            except OSError:
                return False

        answer = self._ask(key, acceptable)
        return _written(_typed_path(answer)) if answer else ""

    def _models(self, found: Survey) -> list[Json]:
        models = found.models[:MOST_MODELS]
        wanted = models and self._agree("use_models", url=found.ollama, models=", ".join(models))
        return [{"api": "ollama", "url": found.ollama, "model": model} for model in models if wanted]

    def _notes(self, found: Survey) -> Json:
        folders = [path for path in map(_written, found.notes) if self._agree("use_notes", path=path)]
        folders = folders or [*filter(None, [self._path("notes", Path.is_dir)])]
        return {"folders": folders} if folders else {}

    def _home_assistant(self) -> Json:
        if not (url := self._ask("home_url", _is_web_address)):
            return {}
        if not (token_file := self._path("token_file", Path.is_file)):
            self._tell(self._say("left_out"))
            return {}
        return {"url": url.rstrip("/"), "token_file": token_file}

    def _hosts(self) -> Json:
        hosts = {}
        while name := self._ask("host"):
            if destination := self._ask("ssh", re.compile(r"[^\s-]\S*").fullmatch, name=name):
                hosts[name] = destination
        return hosts

    def _desk(self) -> Json:
        names = _words(self._ask("services", lambda answer: all(map(UNIT.fullmatch, _words(answer)))))
        return {"services": names} if names else {}

    def _backups(self, tools: list[str]) -> Json:
        jobs: Json = {}
        while name := self._ask("backup", lambda answer: slug(answer) not in ("", *map(slug, jobs))):
            tool = self._ask("tool", lambda answer: answer.lower() in tools).lower() if len(tools) > 1 else ""
            repository = self._ask("repository")
            source = repository and self._path("source", Path.exists)
            if not source:
                self._tell(self._say("left_out"))
                continue
            place = repository if is_remote(repository) else _written(_typed_path(repository))
            jobs[name] = {"tool": tool or tools[0], "repository": place, "sources": [source]}
            if password_file := self._path("password_file", Path.is_file):
                jobs[name]["password_file"] = password_file
        return jobs


def _words(answer: str) -> list[str]:
    return list(dict.fromkeys(answer.replace(",", " ").split()))


def _is_uri(answer: str) -> bool:
    return re.fullmatch(r"[a-z][a-z0-9+]*://\S*", answer) is not None


def _is_web_address(answer: str) -> bool:
    try:
        address = urlsplit(answer)
        return address.scheme in ("http", "https") and bool(address.hostname) and address.port != 0
    except ValueError:
        return False


def _typed_path(answer: str) -> Path:
    """A terminal quotes or escapes a path that is dropped on it."""
    if answer[0] in "'\"" or "\\ " in answer:
        with suppress(ValueError):
            answer = " ".join(shlex.split(answer))
    return Path(os.path.expanduser(answer)).absolute()  # noqa: PTH111 (Path's raises on an unknown user)


def _written(path: Path) -> str:
    return f"~/{path.relative_to(Path.home())}" if path.is_relative_to(Path.home()) else str(path)
