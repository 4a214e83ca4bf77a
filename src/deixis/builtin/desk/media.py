"""The playback tools."""

from dataclasses import asdict

from deixis.builtin.desk.players import Command, Playback, connect
from deixis.builtin.kit import Builtin
from deixis.builtin.outcome import reply
from deixis.builtin.process import wait_until
from deixis.table.model import Risk
from deixis.table.source import Job, Result, Status

_EXPECTED = {"play": ("playing",), "pause": ("paused", "stopped"), "stop": ("stopped", "paused")}


def offer(box: Builtin) -> None:
    @box.offer(Risk.REVERSIBLE)
    def play_media(job: Job) -> Result:
        """Play or resume the music or video in the computer's media player."""
        return _send("play", job)

    @box.offer(Risk.REVERSIBLE)
    def pause_media(job: Job) -> Result:
        """Pause the music or video that is playing."""
        return _send("pause", job)

    @box.offer(Risk.REVERSIBLE)
    def stop_media(job: Job) -> Result:
        """Stop the music or video playback."""
        return _send("stop", job)

    @box.offer(Risk.REVERSIBLE)
    def next_track(job: Job) -> Result:
        """Skip to the next track."""
        return _send("next", job)

    @box.offer(Risk.REVERSIBLE)
    def previous_track(job: Job) -> Result:
        """Go back to the previous track."""
        return _send("previous", job)

    @box.offer(Risk.READ)
    def now_playing(job: Job) -> Result:
        """Get the title and artist of the track that is playing."""
        return _told(connect()[1], job)


def _send(command: Command, job: Job) -> Result:
    player, before = connect()
    player.send(command)

    def reached() -> bool:
        now = player.read()
        return now.state in _EXPECTED[command] if command in _EXPECTED else now.track not in (before.track, "")

    if wait_until(reached, 2, job.cancelled):
        return _told(player.read(), job)
    return reply(job, "desk.player_unchanged", None, Status.STARTED, player=player.name)


def _told(playback: Playback, job: Job) -> Result:
    titled = playback.track and playback.state != "stopped"
    return reply(job, f"desk.{playback.state}{'_track' if titled else ''}", asdict(playback))
