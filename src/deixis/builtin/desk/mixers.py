"""The default audio output, on PipeWire, PulseAudio and macOS."""

import re
import shutil
import sys
from dataclasses import dataclass
from typing import Protocol

from deixis.builtin.outcome import Failure
from deixis.builtin.process import run


@dataclass(frozen=True)
class Sound:
    level: int  # percent
    muted: bool


class Mixer(Protocol):
    def read(self) -> Sound: ...

    def set_level(self, level: int) -> None: ...

    def set_muted(self, muted: bool) -> None: ...


def _find(pattern: str, text: str) -> str:
    if not (match := re.search(pattern, text)):
        raise Failure("desk.no_output")
    return match[1]


class PulseAudio:
    """Also serves PipeWire through its PulseAudio socket. A level without "%" would mean something else."""

    def read(self) -> Sound:
        levels = re.findall(r"(\d+)%", run(["pactl", "get-sink-volume", "@DEFAULT_SINK@"]).checked())
        if not levels:
            raise Failure("desk.no_output")
        muted = _find(r"Mute: (yes|no)", run(["pactl", "get-sink-mute", "@DEFAULT_SINK@"]).checked())
        return Sound(max(map(int, levels)), muted == "yes")

    def set_level(self, level: int) -> None:
        run(["pactl", "set-sink-volume", "@DEFAULT_SINK@", f"{level}%"]).checked()

    def set_muted(self, muted: bool) -> None:
        run(["pactl", "set-sink-mute", "@DEFAULT_SINK@", str(int(muted))]).checked()


class PipeWire:
    def read(self) -> Sound:
        text = run(["wpctl", "get-volume", "@DEFAULT_AUDIO_SINK@"]).checked()  # it exits 0 when there is no output
        return Sound(round(float(_find(r"Volume: (\d+\.\d+)", text)) * 100), "[MUTED]" in text)

    def set_level(self, level: int) -> None:
        run(["wpctl", "set-volume", "@DEFAULT_AUDIO_SINK@", f"{level}%"]).checked()

    def set_muted(self, muted: bool) -> None:
        run(["wpctl", "set-mute", "@DEFAULT_AUDIO_SINK@", str(int(muted))]).checked()


class MacOS:
    def read(self) -> Sound:
        text = run(["osascript", "-e", "get volume settings"]).checked()  # "missing value" on HDMI outputs
        return Sound(int(_find(r"output volume:(\d+)", text)), "output muted:true" in text)

    def set_level(self, level: int) -> None:
        run(["osascript", "-e", f"set volume output volume {level}"]).checked()

    def set_muted(self, muted: bool) -> None:
        run(["osascript", "-e", f"set volume output muted {str(muted).lower()}"]).checked()


def installed() -> list[Mixer]:
    if sys.platform == "darwin":
        return [MacOS()]
    known: dict[str, Mixer] = {"pactl": PulseAudio(), "wpctl": PipeWire()}
    return [mixer for program, mixer in known.items() if shutil.which(program)]


def connect() -> tuple[Mixer, Sound]:
    """The first mixer whose sound server answers, and what it reads."""
    failures = []
    for mixer in installed():
        try:
            return mixer, mixer.read()
        except Failure as failure:
            failures.append(failure)
    if failures:
        raise Failure("desk.no_sound_server", cause=str(failures[0]).rstrip("."))
    raise Failure("desk.no_mixer")
