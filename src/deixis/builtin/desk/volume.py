"""The volume tools."""

from dataclasses import asdict
from typing import Annotated, Literal

from pydantic import Field

from deixis.builtin.desk.mixers import Mixer, Sound, connect
from deixis.builtin.kit import Builtin
from deixis.builtin.outcome import Failure, reply
from deixis.builtin.process import wait_until
from deixis.table.model import Risk
from deixis.table.source import Job, Result

STEP = 10
Level = Annotated[int | None, Field(ge=0, le=100, description="The volume to set, in percent")]
Direction = Annotated[Literal["up", "down"] | None, Field(description="Raise or lower it from the current level")]
Step = Annotated[int | None, Field(ge=1, le=100, description="By how much to raise or lower it, in percent")]


def offer(box: Builtin) -> None:
    @box.offer(Risk.REVERSIBLE)
    def set_volume(job: Job, level: Level = None, direction: Direction = None, step: Step = None) -> Result:
        """Set the computer's sound volume to a level, or turn it up or down."""
        mixer, now = connect()
        target = _target(now.level, level, direction, step)
        mixer.set_level(target)
        muted = now.muted and (target == 0 or (level is None and direction == "down"))
        if muted != now.muted:  # whoever asks for more sound wants to hear it
            mixer.set_muted(muted)
        return _read_back(mixer, Sound(target, muted), job)

    @box.offer(Risk.READ)
    def get_volume(job: Job) -> Result:
        """Get the computer's current sound volume, and whether it is muted."""
        return _told(connect()[1], job)

    @box.offer(Risk.REVERSIBLE)
    def mute(job: Job) -> Result:
        """Mute the computer's sound."""
        return _set_muted(True, job)

    @box.offer(Risk.REVERSIBLE)
    def unmute(job: Job) -> Result:
        """Unmute the computer's sound."""
        return _set_muted(False, job)


def _target(now: int, level: int | None, direction: str | None, step: int | None) -> int:
    if level is not None and step is None:  # "turn it down to 20" has a direction too
        return level
    if direction is None or level is not None:
        raise Failure("desk.level_or_direction")
    if direction == "down":
        return max(now - (step or STEP), 0)
    return max(min(now + (step or STEP), 100), now)


def _set_muted(muted: bool, job: Job) -> Result:
    mixer, now = connect()
    mixer.set_muted(muted)
    return _read_back(mixer, Sound(now.level, muted), job)


def _read_back(mixer: Mixer, wanted: Sound, job: Job) -> Result:
    seen = wanted

    def reached() -> bool:
        nonlocal seen
        seen = mixer.read()
        return abs(seen.level - wanted.level) <= 1 and (seen.muted == wanted.muted or wanted.level == 0)

    if not wait_until(reached, 1, job.cancelled):
        raise Failure("desk.volume_unchanged", level=seen.level)
    return _told(seen, job)


def _told(sound: Sound, job: Job) -> Result:
    return reply(job, "desk.muted" if sound.muted else "desk.volume", asdict(sound))
