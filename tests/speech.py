"""Synthesised speech and noise, as WAV files."""

import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from rigs import require
from support import TOOLS, need

from deixis.front.voice.audio import RATE, decode, to_wav
from deixis.front.voice.fetch import piper_voice

PIPER, WHISPER = TOOLS / "piper" / "bin" / "piper", TOOLS / "whisper-base"
VOICE = "en_US-ljspeech-medium"


def need_speech():
    require("espeak-ng")
    need(PIPER.exists() and WHISPER.is_dir(), "Piper and Whisper: .ci/install.d/voice.sh")


@cache
def espeak(text, language):
    require("espeak-ng")
    with tempfile.NamedTemporaryFile() as file:
        subprocess.run(["espeak-ng", "-v", language, "-s", "135", "-w", file.name, text], check=True)
        return Path(file.name).read_bytes()


@cache
def english():
    """Piper's reading of each sentence that the tests need, the same on every run."""
    need_speech()
    sentences = [
        "Turn on the kitchen light.",
        "Turn on the bedroom light.",
        "Turn on the light.",
        "The office.",
        "Delete the sandbox VM.",
        "Yes.",
        "No.",
        "Deixis.",
        "Deixis, turn on the kitchen light.",
        "Deixis, delete the sandbox VM.",
        "Deixis, yes.",
        "Thank you for watching.",
    ]
    with tempfile.TemporaryDirectory() as folder:
        command = [PIPER, "-m", piper_voice(VOICE), "-d", folder, "--noise-scale", "0", "--noise-w-scale", "0"]
        subprocess.run(command, input="\n".join(sentences).encode(), check=True, capture_output=True)
        return dict(zip(sentences, (file.read_bytes() for file in sorted(Path(folder).iterdir())), strict=True))


def silence(seconds):
    return np.zeros(int(seconds * RATE), np.float32)


def joined(*parts):
    """Numbers are seconds of silence."""
    return to_wav(np.concatenate([decode(part) if isinstance(part, bytes) else silence(part) for part in parts]))


def noises():
    time = np.arange(3 * RATE) / RATE
    hiss = np.random.default_rng(0).normal(0, 0.1, len(time))
    sounds = {
        "silence": silence(3),
        "nothing": silence(0),
        "hiss": hiss,
        "rumble": np.convolve(hiss, np.ones(80) / 15, "same"),
        "hum": 0.3 * np.sign(np.sin(2 * np.pi * 50 * time)),
        "knocks": 8 * hiss * np.exp(-40 * (time % 0.6)),
        "tune": 0.3 * np.sin(2 * np.pi * 220 * 1.26 ** (time // 0.4 % 4) * time),
    }
    return {name: to_wav(sound) for name, sound in sounds.items()}
