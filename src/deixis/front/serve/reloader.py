"""The assistant of the current config. A changed config replaces it; a broken one leaves it running."""

import logging
import threading
import time
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from deixis.assistant import Assistant
from deixis.config import Config
from deixis.config.shapes import Texts
from deixis.errors import DeixisError
from deixis.front.options import open_assistant, open_config
from deixis.front.remote import setup_of
from deixis.front.serve.settings import Settings, read_settings

SETTLING = 0.1  # seconds without a change before a file is read: editors save in several steps
PATIENCE = 5.0  # how long a sentence waits for a new config before the old one serves it

log = logging.getLogger("deixis.serve")

Stamp = tuple[int, int, int] | None


class Reloader:
    assistant: Assistant
    config: Config
    settings: Settings

    def __init__(self, options: Namespace) -> None:
        self.setup = setup_of(options)
        self._options = options
        self.fault = ""  # why the config on disk is not the one in use
        self._stamps: dict[Path, Stamp] = {}
        self._lock = threading.Lock()
        self._users: Counter[Assistant] = Counter()
        self._reloading: threading.Thread | None = None
        self.assistant, self.config, self.settings = self._build()

    @contextmanager
    def use(self) -> Iterator[Assistant]:
        """The current assistant. One that is replaced meanwhile stays open until its last call has ended."""
        self.refresh(PATIENCE)
        with self._lock:
            assistant = self.assistant
            self._users[assistant] += 1
        try:
            yield assistant
        finally:
            with self._lock:
                self._users[assistant] -= 1
                self._retire(assistant)

    def refresh(self, patience: float = 0) -> None:
        with self._lock:
            if not (self._reloading and self._reloading.is_alive()) and self._read_stamps() != self._stamps:
                self._reloading = threading.Thread(target=self._reload, daemon=True)
                self._reloading.start()
            reloading = self._reloading
        if reloading:
            reloading.join(patience)

    def close(self) -> None:
        with self._lock:
            assistants = {self.assistant, *self._users}
        for assistant in assistants:
            assistant.close()

    def _reload(self) -> None:
        seen = None
        while seen != (seen := self._read_stamps()):
            time.sleep(SETTLING)
        try:
            assistant, config, settings = self._build()
        except Exception as error:
            self.fault = str(error) if isinstance(error, DeixisError) else f"{type(error).__name__}: {error}"
            log.warning("the previous config stays in use: %s", self.fault)
            return
        if (settings.host, settings.port) != (self.settings.host, self.settings.port):
            log.warning("a new host or port takes a restart")
        with self._lock:
            old = self.assistant
            self.assistant, self.config, self.settings, self.fault = assistant, config, settings, ""
            self._retire(old)
        log.info("config reloaded")

    def _build(self) -> tuple[Assistant, Config, Settings]:
        options, setup = self._options, self.setup
        files = (setup["config"], *setup["mcp"], *setup["functions"])
        given = {Path(file): _stamp(Path(file)) for file in files if file}  # stamped before they are read
        self._stamps = self._read_stamps() | given
        config = open_config(options)
        named = [config.resolve(path) for key in ("mcp_files", "functions") for path in config.get(key, Texts, [])]
        self._stamps = {file: _stamp(file) for file in named} | given
        settings = read_settings(config)
        assistant = open_assistant(options)
        try:
            assistant.router(wake=True).decide("hello")  # everything that loads on first use loads now
        except BaseException:
            assistant.close()
            raise
        for warning in assistant.warnings:
            log.warning("%s", warning)
        for name, cause in assistant.catalog.problems.items():
            log.warning("%s is unreachable: %s", name, cause)
        return assistant, config, settings

    def _read_stamps(self) -> dict[Path, Stamp]:
        return {file: _stamp(file) for file in self._stamps}

    def _retire(self, assistant: Assistant) -> None:
        if assistant is not self.assistant and not self._users[assistant]:
            del self._users[assistant]
            threading.Thread(target=assistant.close).start()


def _stamp(file: Path) -> Stamp:
    try:
        stat = file.stat()
    except OSError:
        return None
    return stat.st_mtime_ns, stat.st_size, stat.st_ino
