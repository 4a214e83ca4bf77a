"""The microphone and the loudspeaker, through the sound programs that the machine already has."""

import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty, Queue

import numpy as np

from deixis.errors import DeixisError
from deixis.front.voice.audio import FRAME, FRAMES_A_SECOND, LONGEST_SPEECH, RATE, Samples, from_pcm, to_wav
from deixis.front.voice.fetch import piper_voice
from deixis.front.voice.settings import Settings

# Each writes 16 kHz mono 16-bit samples on its output.
RECORDERS: list[tuple[str, ...]] = [
    ("parec", "--raw", "--format=s16le", f"--rate={RATE}", "--channels=1", "--latency-msec=50"),
    ("arecord", "-q", "-t", "raw", "-f", "S16_LE", "-r", str(RATE), "-c", "1"),
    ("rec", "-q", "-t", "raw", "-e", "signed", "-b", "16", "-L", "-r", str(RATE), "-c", "1", "-"),
]
# Each takes a WAV file.
PLAYERS: list[tuple[str, ...]] = [("paplay",), ("pw-play",), ("aplay", "-q"), ("afplay",), ("play", "-q")]
STALL = 10.0  # seconds without a sample
LONGEST_RUN = 180.0  # seconds for a synthesiser or a player


def installed(commands: Iterable[tuple[str, ...]]) -> tuple[str, ...] | None:
    return next((argv for argv in commands if shutil.which(argv[0])), None)


def _chosen(given: tuple[str, ...] | None, usual: list[tuple[str, ...]], role: str) -> tuple[str, ...]:
    if found := installed([given] if given else usual):
        return found
    if given:
        raise DeixisError(f"voice.{role}: there is no program {given[0]}")
    raise DeixisError(f"no {role} is installed: install pulseaudio-utils, alsa-utils or sox, or set voice.{role}")


def _failure(argv: Sequence[str], complaint: bytes) -> str:
    lines = complaint.decode(errors="replace").strip().splitlines()
    return f"{Path(argv[0]).name}: {lines[-1][:200] if lines else 'it stopped'}"


class Microphone:
    def __init__(self, settings: Settings) -> None:
        self._argv = _chosen(settings.recorder, RECORDERS, "recorder")

    @contextmanager
    def open(self) -> Iterator[Iterator[Samples]]:
        """Frames from now on. They wait in a queue while earlier ones are being transcribed."""
        queue: Queue[bytes] = Queue(int(2 * LONGEST_SPEECH * FRAMES_A_SECOND))
        with tempfile.TemporaryFile() as log:
            try:
                process = subprocess.Popen(
                    self._argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=log, start_new_session=True
                )
            except OSError as error:
                raise DeixisError(f"cannot run {self._argv[0]}: {error.strerror}") from error

            def pump() -> None:
                assert process.stdout
                with process.stdout as stream:
                    whole = True
                    while whole:
                        whole = len(pcm := stream.read(2 * FRAME)) == 2 * FRAME
                        if queue.full():  # far behind: old orders are not worth running
                            with suppress(Empty):
                                queue.get_nowait()
                        queue.put(pcm if whole else b"")

            def take() -> Samples:
                try:
                    pcm = queue.get(timeout=STALL)
                except Empty:
                    raise DeixisError(f"the microphone sends nothing, through {self._argv[0]}") from None
                if not pcm:
                    log.seek(0)
                    raise DeixisError(f"cannot hear the microphone ({_failure(self._argv, log.read())})")
                return from_pcm(pcm)

            def frames(first: Samples) -> Iterator[Samples]:
                yield first
                while True:
                    yield take()

            threading.Thread(target=pump, daemon=True).start()
            try:
                yield frames(take())  # the caller says "listening" only once that is true
            finally:
                process.kill()
                process.wait()


class Speaker:
    """It never raises: the reply is on the screen too, and its action has already run."""

    def __init__(self, settings: Settings, muted: bool = False) -> None:
        self._settings, self._muted = settings, muted or not settings.speak
        self._voices = dict[str, str](settings.piper_voices.items())
        self._warned: set[str] = set()

    def speak(self, text: str, language: str) -> None:
        """Returns once it has been said."""
        if any(map(str.isalnum, text)):
            self._play(lambda file: self._synthesise(text, language, file))

    def chime(self) -> None:
        time = np.arange(RATE // 8) / RATE
        tone = 0.2 * np.sin(2 * np.pi * 880 * time) * np.hanning(len(time))
        self._play(lambda file: file.write_bytes(to_wav(tone.astype(np.float32))))

    def _play(self, write: Callable[[Path], object]) -> None:
        if self._muted:
            return
        try:
            player = _chosen(self._settings.player, PLAYERS, "player")
            with tempfile.TemporaryDirectory(prefix="deixis") as folder:
                write(file := Path(folder, "reply.wav"))
                _run([*player, str(file)])
        except (DeixisError, OSError) as error:
            self._warn(f"replies are not spoken: {error}")

    def _synthesise(self, text: str, language: str, file: Path) -> None:
        if voice := self._voices.get(language):
            try:
                return _run([*self._settings.piper, "-m", str(piper_voice(voice)), "-f", str(file)], text)
            except DeixisError as error:
                del self._voices[language]
                self._warn(f"espeak-ng replaces Piper: {error}")
        return _run(["espeak-ng", "-v", language, "-b", "1", "-w", str(file), "--stdin"], text)

    def _warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            print("deixis:", message, file=sys.stderr)


def _run(argv: Sequence[str], feed: str = "") -> None:
    """Text goes in by the input, where it cannot be taken for an option."""
    try:
        done = subprocess.run(argv, input=feed.encode(errors="replace"), capture_output=True, timeout=LONGEST_RUN)
    except OSError as error:
        raise DeixisError(f"cannot run {argv[0]}: {error.strerror}") from error
    except subprocess.TimeoutExpired as error:
        raise DeixisError(f"{argv[0]} did not finish") from error
    if done.returncode:
        raise DeixisError(_failure(argv, done.stderr))
