"""The command line's fast path: a conversation held by the resident process. It imports nothing heavy."""

import argparse
import json
import os
import socket
import threading
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from deixis.errors import DeixisError
from deixis.front.options import chosen_models
from deixis.packs.replies import say
from deixis.paths import state_dir
from deixis.reply import Choice, Grid, Outcome, Progress, Reply, Step
from deixis.table.model import Json

PROTOCOL = 1
LONGEST_PATH = 100  # bytes that a socket's address holds on every system
POLL = 0.25  # seconds between two looks at a running call
FOREGROUND = 1.0  # with --background, how long a call is waited for
GREETING_TIMEOUT = 2.0
TIMEOUT = 30.0


class Absent(DeixisError):
    """The resident process could not be reached, so the request was never sent."""


class CutOff(DeixisError):
    """The request was sent, and no answer came."""


def socket_path() -> Path:
    path = state_dir().absolute() / "serve.sock"
    if len(bytes(path)) > LONGEST_PATH:
        return Path("/tmp", f"deixis-{os.getuid()}-{zlib.crc32(bytes(path)):08x}", "serve.sock")
    return path


def request(path: str, body: Json | bytes | None = None, timeout: float = TIMEOUT) -> tuple[int, Json]:
    """HTTP/1.0 by hand: importing http.client would take longer than the whole exchange."""
    payload = b"" if body is None else body if isinstance(body, bytes) else json.dumps(body).encode()
    head = f"{'GET' if body is None else 'POST'} {path} HTTP/1.0\r\nContent-Length: {len(payload)}\r\n\r\n"
    with socket.socket(socket.AF_UNIX) as link:
        link.settimeout(timeout)
        try:
            if (address := socket_path()).stat().st_uid != os.getuid():
                raise PermissionError
            link.connect(str(address))
        except OSError:
            raise Absent("the resident process has stopped, and nothing was run") from None
        try:
            link.sendall(head.encode() + payload)
            head_back, _, content = b"".join(iter(lambda: link.recv(65536), b"")).partition(b"\r\n\r\n")
            return int(head_back.split()[1]), json.loads(content)
        except (OSError, ValueError, IndexError):
            raise CutOff("the resident process did not answer") from None


def status() -> Json | None:
    """What the resident process says of itself, if one is running."""
    with suppress(Absent, CutOff):
        if os.name == "posix" and (answer := request("/assistant/status", timeout=GREETING_TIMEOUT))[0] == 200:
            return answer[1]
    return None


def add_resident_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("with `deixis serve` running").add_mutually_exclusive_group()
    group.add_argument("--background", action="store_true", help="do not wait for a long call")
    group.add_argument("--no-resident", action="store_true", help="do everything in this process")


def setup_of(options: argparse.Namespace) -> Json:
    """What decides the table and the routing, in a form that two processes can compare."""
    from deixis.config import config_path

    def whole(path: str | Path) -> str:
        return str(Path(path).expanduser().absolute())

    return {
        "config": None if options.demo else whole(options.config or config_path()),
        "mcp": [*map(whole, options.mcp)],
        "functions": [*map(whole, options.functions)],
        "variant": ",".join(options.variant) or os.environ.get("DEIXIS_VARIANTS", ""),
        "caution": os.environ.get("DEIXIS_CAUTION", "") if options.caution is None else str(options.caution),
    }


def attach(options: argparse.Namespace, ended: Callable[[Reply], None]) -> "RemoteConversation | None":
    """A conversation in the resident process, unless this command asks for a set-up that is not its own."""
    apart = options.no_resident or any(chosen_models(options))  # a resident process has its own models
    if not apart and (found := status()) and found.get("protocol") == PROTOCOL:
        wanted = {key: value for key, value in setup_of(options).items() if value or key == "config"}
        if wanted == {key: found["setup"][key] for key in wanted}:
            return RemoteConversation(found["language"], ended if options.background else None)
    if options.background:
        raise DeixisError("--background needs `deixis serve` running, on the same config")
    return None


@dataclass(frozen=True)
class _Received(Reply):
    wire: Json = field(default_factory=dict)

    def to_json(self, why: bool = False) -> Json:
        return self.wire


class RemoteConversation:
    """As a Conversation. With `ended`, a long call is left running, and its reply goes there."""

    def __init__(self, language: str, ended: Callable[[Reply], None] | None = None) -> None:
        self.language = language
        self._ended = ended
        self._id = ""
        self._dismissed = False

    def say(
        self,
        text: str,
        *,
        dry_run: bool = False,
        yes: bool = False,
        explain: bool = False,
        can_confirm: bool = True,
        progress: Callable[[Progress], None] | None = None,
        cancel: threading.Event | None = None,
    ) -> Reply:
        """Once it is sent, a sentence is never sent again, here or to a local assistant."""
        body = {"text": text, "dry_run": dry_run, "yes": yes, "why": explain, "can_confirm": can_confirm, "wait": POLL}
        body["dismiss"], self._dismissed = self._dismissed, False
        try:
            code, state = request("/assistant/say", body | {"conversation": self._id})
            if code == 404:  # the conversation had ended, and the sentence was not heard
                code, state = request("/assistant/say", body)
        except CutOff:
            return self._lost()
        self._id = state.get("conversation", self._id)
        reply = self._follow(code, state, progress, cancel, self._ended)
        self.language = reply.language
        return reply

    def dismiss(self) -> None:
        self._dismissed = True

    def _follow(
        self,
        code: int,
        state: Json,
        progress: Callable[[Progress], None] | None = None,
        cancel: threading.Event | None = None,
        ended: Callable[[Reply], None] | None = None,
    ) -> Reply:
        announced = 0
        while code < 300:
            news = [Progress("", 0, None, line) for line in state["announcements"][announced:]]
            announced += len(news)
            if code == 202 and state["progress"]:
                news.append(Progress(**state["progress"]))
            while progress and news:
                progress(news.pop(0))
            if code == 200:
                return _reply(state["reply"])
            if ended and state["progress"] and state["seconds"] >= FOREGROUND:
                threading.Thread(target=self._tell_later, args=(state, ended), daemon=True).start()
                return Reply(Outcome.STARTED, self.language, say(self.language, "serve.background"))
            path = f"/assistant/operations/{state['operation']}"
            try:
                if cancel and cancel.is_set():
                    request(f"{path}/cancel", {})
                code, state = request(f"{path}?wait={POLL}")
            except KeyboardInterrupt:
                with suppress(DeixisError):
                    request(f"{path}/cancel", {}, GREETING_TIMEOUT)
                raise
            except (Absent, CutOff):
                return self._lost()
            if code == 404:  # it was restarted
                return self._lost()
        raise DeixisError(state["error"])

    def _tell_later(self, state: Json, ended: Callable[[Reply], None]) -> None:
        with suppress(DeixisError):
            ended(self._follow(202, state))

    def _lost(self) -> Reply:
        return Reply(Outcome.UNKNOWN, self.language, say(self.language, "serve.cut_off"))


def _reply(wire: Json) -> Reply:
    return _Received(
        Outcome(wire["outcome"]),
        wire["language"],
        wire["text"],
        tuple(Grid(tuple(grid["columns"]), tuple(map(tuple, grid["rows"]))) for grid in wire["grids"]),
        tuple(wire["notices"]),
        tuple(Step(**step) for step in wire["steps"]),
        tuple(Choice(**choice) for choice in wire["choices"]),
        wire["confirmation"],
        wire["data"],
        wire=wire,
    )
