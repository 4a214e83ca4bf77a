"""The media player in use: any MPRIS player on Linux, Spotify or Music on macOS."""

import shutil
import sys
from dataclasses import dataclass
from typing import Literal, Protocol

from deixis.builtin.outcome import Failure
from deixis.builtin.process import run

Command = Literal["play", "pause", "stop", "next", "previous"]


@dataclass(frozen=True)
class Playback:
    state: str  # playing, paused or stopped
    track: str


class Player(Protocol):
    @property
    def name(self) -> str: ...

    def read(self) -> Playback: ...

    def send(self, command: Command) -> None: ...


@dataclass(frozen=True)
class Mpris:
    name: str

    def read(self) -> Playback:
        state = run(["playerctl", f"--player={self.name}", "status"]).out.strip().lower()
        fields = run(["playerctl", f"--player={self.name}", "metadata", "--format", "{{artist}}\n{{title}}"]).out
        return _playback(state, fields.splitlines())

    def send(self, command: Command) -> None:
        run(["playerctl", f"--player={self.name}", command]).checked()


@dataclass(frozen=True)
class MacApplication:
    name: str

    def _tell(self, order: str) -> list[str]:
        return ["osascript", "-e", f'tell application "{self.name}" to {order}']

    def read(self) -> Playback:
        state = run(self._tell("player state as string")).checked().strip()
        fields = run(self._tell("(artist of current track) & linefeed & (name of current track)")).out
        return _playback(state, fields.splitlines())

    def send(self, command: Command) -> None:
        orders = {"next": "next track", "previous": "previous track", "stop": "pause"}  # Spotify has no stop
        run(self._tell(orders.get(command, command))).checked()


def _playback(state: str, fields: list[str]) -> Playback:
    return Playback(state if state in ("playing", "paused") else "stopped", " – ".join(filter(None, fields)))


def available() -> bool:
    return sys.platform == "darwin" or shutil.which("playerctl") is not None


def _running() -> list[Player]:
    if sys.platform == "darwin":  # speaking to an application that is closed would open it
        return [MacApplication(name) for name in ("Spotify", "Music") if run(["pgrep", "-x", name]).code == 0]
    return [Mpris(name) for name in run(["playerctl", "--list-all"]).out.split()]


def connect() -> tuple[Player, Playback]:
    """The player that is playing, else one that is paused, else any."""
    players = [(player, player.read()) for player in _running()]
    if not players:
        raise Failure("desk.no_player")
    return min(players, key=lambda pair: ("playing", "paused", "stopped").index(pair[1].state))
