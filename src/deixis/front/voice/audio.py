"""Recordings as 16 kHz mono samples, and the speech in them."""

import io
import wave
from collections import deque
from collections.abc import Callable, Iterable, Iterator

import av
import numpy as np
from faster_whisper.vad import get_vad_model
from numpy.typing import NDArray

from deixis.errors import DeixisError

Samples = NDArray[np.float32]

RATE = 16_000
RATES = range(4_000, 192_001)  # of a recording: resampling from a false one can take minutes
FRAME = 512  # samples that the detector takes at a time
FRAMES_A_SECOND = RATE / FRAME
LONGEST_SPEECH = 30  # seconds: Whisper's window
LONGEST_RECORDING = 60
LARGEST_FILE = 25 * 2**20  # bytes
# Containers that hold their own sound. A playlist could make FFmpeg open other files or addresses.
FORMATS = "wav,flac,ogg,mp3,matroska,webm,mov,mp4,aac,aiff,caf,amr"

STARTS, GOES_ON = 0.5, 0.35  # the detector's probability
SHORTEST_SPEECH = 4  # frames
MARGIN = 12  # frames kept around speech, since the detector misses soft first sounds such as the "n" of a negation


class TooLong(DeixisError):
    """Speech is refused whole: its end could hold a condition or a change of mind."""

    def __init__(self) -> None:
        super().__init__(f"the speech lasts more than the limit of {LONGEST_SPEECH} seconds")


def decode(content: bytes) -> Samples:
    if len(content) > LARGEST_FILE:
        raise DeixisError(f"the recording is larger than the limit of {LARGEST_FILE // 2**20} MiB")
    resampler = av.AudioResampler(format="s16", layout="mono", rate=RATE)
    parts, size = [np.zeros(0, np.int16)], 0.0
    try:
        with av.open(io.BytesIO(content), "r", options={"format_whitelist": FORMATS}, metadata_errors="ignore") as file:
            for frame in file.decode(audio=0):
                if frame.sample_rate not in RATES:
                    raise ValueError(frame.sample_rate)
                size += frame.samples / frame.sample_rate
                if size > LONGEST_RECORDING:
                    raise DeixisError(f"the recording lasts more than the limit of {LONGEST_RECORDING} seconds")
                parts += [part.to_ndarray()[0] for part in resampler.resample(frame)]
            parts += [part.to_ndarray()[0] for part in resampler.resample(None)]
    except (av.FFmpegError, IndexError, ValueError, OSError) as error:
        raise DeixisError("the recording is damaged, or is not WAV, FLAC, MP3, Ogg, WebM or MP4 sound") from error
    return from_pcm(np.concatenate(parts).astype("<i2").tobytes())


def from_pcm(pcm: bytes) -> Samples:
    return np.frombuffer(pcm, "<i2").astype(np.float32) / np.float32(32768)


def to_wav(samples: Samples) -> bytes:
    content = io.BytesIO()
    with wave.open(content, "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((samples.clip(-1, 1) * 32767).astype("<i2").tobytes())
    return content.getvalue()


class Detector:
    """Silero's probability that each frame of a stream is speech."""

    def __init__(self) -> None:
        self._session = get_vad_model().session
        self._h = self._c = np.zeros((1, 1, 128), np.float32)
        self._before = np.zeros(64, np.float32)

    def __call__(self, frame: Samples) -> float:
        window, self._before = np.concatenate([self._before, frame])[None], frame[-64:]
        chance, self._h, self._c = self._session.run(None, {"input": window, "h": self._h, "c": self._c})
        return float(chance.item())


def next_speech(
    frames: Iterable[Samples], detect: Callable[[Samples], float], pause: float, patience: float | None = None
) -> Samples | None:
    """Read until speech is followed by a pause. None if the frames end, or `patience` seconds pass, without any."""
    kept: deque[Samples] = deque()
    voiced = quiet = 0
    for count, frame in enumerate(frames):
        kept.append(frame)
        if detect(frame) >= (GOES_ON if voiced and quiet < MARGIN else STARTS):
            voiced, quiet = voiced + 1, 0
        elif voiced:
            quiet += 1
        if quiet >= pause * FRAMES_A_SECOND:
            if voiced >= SHORTEST_SPEECH:
                break
            voiced = quiet = 0  # a click
        while not voiced and len(kept) > MARGIN:
            kept.popleft()
        if not voiced and patience is not None and count >= patience * FRAMES_A_SECOND:
            return None
        if not quiet and len(kept) > LONGEST_SPEECH * FRAMES_A_SECOND:
            raise TooLong
    if voiced < SHORTEST_SPEECH:
        return None
    return np.concatenate(list(kept)[: len(kept) - max(0, quiet - MARGIN)])[: LONGEST_SPEECH * RATE]


def frames_of(samples: Samples) -> Iterator[Samples]:
    yield from np.pad(samples, (0, -len(samples) % FRAME)).reshape(-1, FRAME)


def speech_in(samples: Samples) -> Samples | None:
    """A whole recording, from its first speech to its last."""
    return next_speech(frames_of(samples), Detector(), pause=LONGEST_RECORDING)
