"""Recordings, through the real detector and a real Whisper."""

import io
import os
import subprocess
import sys

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rigs import configured
from speech import WHISPER, english, espeak, joined, need_speech, noises, silence

from deixis import Assistant
from deixis.errors import DeixisError
from deixis.front.voice import audio
from deixis.front.voice.fetch import ORIGINAL, piper_voice, whisper_folder
from deixis.front.voice.transcribe import transcribe_upload
from deixis.front.voice.whisper import Guess, Whisper, load_whisper
from deixis.table.model import Item, Kind, Table


@pytest.fixture
def hear():
    need_speech()

    def hear(recording, names=(), more="", answering=""):
        table = Table((), (Kind("vm", (), tuple(Item(name, (name,)) for name in names)),))
        config = configured(f'[voice]\nmodel = "{WHISPER}"\n{more}')
        with Assistant.from_table(table) as assistant:
            return transcribe_upload(assistant, recording, config, answering)

    return hear


def encoded(wav, container, codec):
    """In stereo at 48 kHz, as browsers and phones record."""
    content = io.BytesIO()
    with av.open(io.BytesIO(wav)) as source, av.open(content, "w", format=container) as file:
        stream = file.add_stream(codec, rate=48000, layout="stereo")
        for frame in [*source.decode(audio=0), None]:
            file.mux(stream.encode(frame))
    return content.getvalue()


@pytest.mark.parametrize(
    ("container", "codec"),
    [("webm", "libopus"), ("ogg", "libopus"), ("mp4", "aac"), ("mp3", "mp3"), ("flac", "flac"), ("wav", "pcm_f32le")],
)
def test_every_format_gives_the_same_speech(container, codec):
    wav = joined(1, espeak("turn on the kitchen light", "en"), 2)
    same, other = (audio.speech_in(audio.decode(one)) for one in (wav, encoded(wav, container, codec)))
    assert len(other) == pytest.approx(len(same), abs=audio.RATE / 4)
    assert len(same) < len(audio.decode(wav)) - 2 * audio.RATE


def test_a_browser_recording_is_transcribed(hear):
    assert hear(encoded(english()["Turn on the kitchen light."], "webm", "libopus")) == "Turn on the kitchen light."


def test_names_are_spelled_as_the_inventory_has_them(hear):
    recording = espeak("Restart grafana zero two.", "en-us")
    assert "grafana-02" in hear(recording, ["grafana-01", "grafana-02"])
    assert "grafana-02" not in hear(recording)


@pytest.mark.parametrize("name", noises())
def test_noise_is_not_heard(hear, name):
    assert hear(noises()[name], ["web-01"], answering="fr") == ""


@pytest.mark.parametrize("name", ["silence", "knocks"])
def test_noise_that_passes_the_detector_is_not_heard_either(hear, name, monkeypatch):
    monkeypatch.setattr("deixis.front.voice.whisper.speech_in", lambda samples: samples)
    assert hear(noises()[name], ["web-01"]) == ""


def test_a_sign_off_is_dropped(hear):
    assert hear(english()["Thank you for watching."]) == ""


def test_a_yes_must_be_heard_twice(hear, monkeypatch):
    assert hear(english()["Yes."], answering="en") == "Yes."
    guesses = iter([Guess("Yes.", -0.1, 0), Guess("Guess.", -0.1, 0)])
    monkeypatch.setattr(Whisper, "_guess", lambda *_: next(guesses))
    assert hear(english()["Yes."], answering="en") == ""


def test_a_pause_ends_a_sentence_and_a_breath_does_not():
    word = espeak("turn on the kitchen light", "en")
    frames, detect = audio.frames_of(audio.decode(joined(2, word, 0.1, word, 2, word, 5))), audio.Detector()
    both, one, none = (audio.next_speech(frames, detect, 0.9, patience=3) for _ in range(3))
    assert len(both) > 1.6 * len(one)
    assert none is None
    assert next(frames, None) is not None  # it gave up before the end


@pytest.mark.parametrize("content", [b"", b"hello", b"RIFF\0\0\0\0WAVE", b"ffconcat version 1.0\nfile said.wav\n"])
def test_what_is_not_sound_is_refused(content, tmp_path, monkeypatch):
    (tmp_path / "said.wav").write_bytes(joined(1))
    monkeypatch.chdir(tmp_path)
    with pytest.raises(DeixisError, match="damaged, or is not"):
        audio.decode(content)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.integers(0, 60), st.binary(min_size=1, max_size=4))
def test_a_damaged_header_gives_samples_or_a_message(at, junk):
    wav = joined(0.2)
    try:
        assert audio.decode(wav[:at] + junk + wav[at + len(junk) :]).dtype == np.float32
    except DeixisError as error:
        assert str(error).startswith("the recording")


def test_limits():
    with pytest.raises(DeixisError, match="25 MiB"):
        audio.decode(bytes(audio.LARGEST_FILE + 1))
    with pytest.raises(DeixisError, match="60 seconds"):
        audio.decode(audio.to_wav(silence(61)))
    word = espeak("turn on the kitchen light", "en")
    with pytest.raises(DeixisError, match="30 seconds"):
        audio.speech_in(audio.decode(joined(word, 30, word)))
    assert audio.speech_in(audio.decode(joined(word, 40))) is not None


def test_the_detectors_runtime_keeps_no_telemetry(tmp_path):
    """With telemetry, merely loading it writes a device identifier under the home folder."""
    script = "import numpy; from deixis.front.voice import audio; audio.speech_in(numpy.zeros(16000, 'f4'))"
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_"))}
    (home := tmp_path / "empty").mkdir()
    script += "; import os, sys; print('onnxruntime' in sys.modules, os.environ['ORT_DISABLE_TELEMETRY'])"
    said = subprocess.check_output([sys.executable, "-c", script], env=kept | {"HOME": str(home)}, text=True)
    assert said.split() == ["True", "1"]
    assert list(home.iterdir()) == []


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "faster_whisper", None)
    with Assistant.from_table(Table()) as assistant, pytest.raises(DeixisError, match="voice extra"):
        transcribe_upload(assistant, joined(1))


def test_a_model_from_the_hub_is_converted_once(capsys):
    need_speech()
    folder = whisper_folder("openai/whisper-base")
    assert (folder / "model.bin").read_bytes() == (WHISPER / "model.bin").read_bytes()
    capsys.readouterr()
    assert whisper_folder("openai/whisper-base") == folder
    assert capsys.readouterr().err == ""


def test_a_bad_model_folder_is_named(tmp_path):
    with pytest.raises(DeixisError, match=r"model\.safetensors is missing"):
        load_whisper(str(tmp_path))
    for name in ORIGINAL:
        (tmp_path / name).write_text("{}")
    with pytest.raises(DeixisError, match="is not a Whisper model"):
        load_whisper(str(tmp_path))
    (tmp_path / "model.bin").write_text("half")
    with pytest.raises(DeixisError, match="is damaged"):
        load_whisper(str(tmp_path))
    with pytest.raises(DeixisError, match=r"a\.onnx is missing"):
        piper_voice(str(tmp_path / "a.onnx"))
