"""`deixis listen` on the simulated home. The room is a PulseAudio null sink: the microphone hears the loudspeaker."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
from conftest import new_home
from resident import serving
from rigs import configured, pulseaudio, require, script, sh
from speech import PIPER, VOICE, WHISPER, english, espeak, joined, need_speech, noises

from deixis.builtin import demo
from deixis.errors import DeixisError
from deixis.front.cli import main
from deixis.front.voice.audio import RATE, decode, speech_in
from deixis.front.voice.devices import Microphone, Speaker
from deixis.front.voice.settings import read_settings


def furnish(home, more=""):
    command = json.dumps([sys.executable, "-m", demo.__name__, "--state", str(home / "devices.json")])
    text = demo.demo_config().path.read_text("utf-8").replace("[servers.demo]", f"[servers.demo]\ncommand = {command}")
    (home / "config" / "config.toml").write_text(f'{text}\n[voice]\nmodel = "{WHISPER}"\n{more}', "utf-8")
    return home


def devices(home):
    return json.loads((home / "devices.json").read_text())


def lit(home):
    return [name for name, light in devices(home)["light"].items() if light["power"] == "on"]


def files(folder, *recordings):
    for number, recording in enumerate(recordings):
        (folder / f"{number}.wav").write_bytes(recording)
    return [str(folder / f"{number}.wav") for number in range(len(recordings))]


@pytest.fixture(scope="module")
def room():
    require("parec", "paplay")
    with pulseaudio() as env, pytest.MonkeyPatch.context() as patch:
        for name, value in env.items():
            patch.setenv(name, value)
        yield


@pytest.fixture(scope="module")
def served(tmp_path_factory, shared_cache):
    need_speech()
    with serving(furnish(new_home(tmp_path_factory.mktemp("voice"), shared_cache))) as served:
        yield served


class Listener:
    def __init__(self, process, folder):
        self.process, self.folder, self.printed = process, folder, ""

    def wait_for(self, text):
        """Everything printed since the last wait."""
        found = ""
        while text not in found:
            line = self.process.stdout.readline()
            assert line, self.printed + found
            found += line
        self.printed += found
        return found

    def speak(self, *parts):
        """Numbers are seconds of silence."""
        recording = joined(0.2, *(english()[part] if isinstance(part, str) else part for part in parts))
        sh("paplay", "--latency-msec=50", *files(self.folder, recording))


@contextmanager
def listening(served, *arguments, stdin=subprocess.DEVNULL):
    command = ["timeout", "180", sys.executable, "-m", "deixis", "listen", *arguments]
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    env = served.env | {name: os.environ[name] for name in ("PULSE_SERVER", "PULSE_COOKIE")}  # the room's
    with subprocess.Popen(command, env=env, stdin=stdin, **output) as process:
        try:
            yield Listener(process, served.home)
        finally:
            process.send_signal(signal.SIGINT)


def test_recordings_make_real_calls_and_answer_a_question(home, tmp_path, capsys):
    recordings = [english()[text] for text in ("Turn on the kitchen light.", "Turn on the light.", "The office.")]
    assert (
        main(
            [
                "listen",
                "--no-speech",
                "--config",
                str(furnish(home) / "config/config.toml"),
                *files(tmp_path, *recordings),
            ]
        )
        == 0
    )
    assert lit(home) == ["kitchen", "office"]
    assert "Heard: Turn on the kitchen light." in capsys.readouterr().err


def test_french_makes_a_real_call(home, tmp_path, capsys):
    need_speech()
    furnish(home, 'languages = "fr"\nspeak = false')
    assert main(["listen", *files(tmp_path, espeak("Allume la télé.", "fr+klatt"))]) == 0
    assert devices(home)["tv"]["power"] == "on"
    assert capsys.readouterr().out.startswith("C'est fait")


def test_a_recording_neither_confirms_nor_is_heard_in_noise(served, tmp_path):
    recordings = files(tmp_path, english()["Delete the sandbox VM."], english()["Yes."], noises()["hiss"])
    done = served.run("listen", "--no-speech", "--json", *recordings)
    replies = [json.loads(line) for line in done.stdout.splitlines()]
    assert [reply["outcome"] for reply in replies] == ["confirm", "abstained", "abstained"]
    assert (done.returncode, replies[-1]["text"]) == (4, "I heard nothing, so I did nothing.")
    assert served.get("history")["calls"] == []


def test_push_to_talk_is_declined_by_a_no(served, room):
    keyboard, terminal = os.openpty()
    with listening(served, "--no-speech", stdin=terminal) as listener:
        listener.wait_for("Press Enter")
        os.write(keyboard, b"\n")
        listener.wait_for("Listening")
        listener.speak("Delete the sandbox VM.")
        assert 'delete_vm(vm="sandbox")' in listener.wait_for("Listening")
        listener.speak("No.")
        assert "Heard: No" in listener.wait_for("I did nothing")
        os.write(keyboard, b"\x04")
        assert listener.process.wait(20) == 0
    os.close(keyboard)
    os.close(terminal)


def test_neither_its_own_voice_nor_noise_confirms(served, room):
    before = served.get("history")
    with listening(served, "--once") as listener:
        listener.wait_for("Listening")
        listener.speak("Delete the sandbox VM.")
        assert "Go ahead?" in listener.wait_for("Listening")
        listener.speak(noises()["knocks"])
        assert "Heard" not in listener.wait_for("I did nothing")
    assert served.get("history") == before


def test_hands_free_acts_and_confirms_only_after_the_wake_phrase(served, room):
    with listening(served, "--hands-free", "--no-speech") as listener:
        listener.wait_for("Say “Deixis”")
        listener.speak("Turn on the bedroom light.", 1.1, "Deixis.", 1.1, "Turn on the kitchen light.")
        assert "bedroom" not in listener.wait_for("Say “Deixis”")
        assert lit(served.home) == ["kitchen"]
        listener.speak("Deixis, delete the sandbox VM.")
        listener.wait_for("Listening")
        listener.speak("Yes.")
        assert "To confirm, say Deixis" in listener.wait_for("Listening")
        assert "sandbox" in devices(served.home)["vm"]
        listener.speak("Deixis, yes.")
        listener.wait_for("Done")
    assert "sandbox" not in devices(served.home)["vm"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.wav"], "absent.wav: No such file"),
        ([__file__], "is not WAV"),
        ([], "needs a terminal"),
        (["--once", "a.wav"], "files cannot go with"),
    ],
)
def test_bad_usage(arguments, message, capsys):
    assert main(["listen", *arguments]) == 2
    assert message in capsys.readouterr().err


def test_a_recorder_that_fails_is_quoted(tmp_path):
    script(tmp_path, "recorder", "echo 'no such device' >&2")
    microphone = Microphone(read_settings(configured('[voice]\nrecorder = "./recorder"', tmp_path)))
    with pytest.raises(DeixisError, match="recorder: no such device"), microphone.open():
        pass


def played(folder, text, language, more):
    script(folder, "player", f'cp "$1" {folder}/played.wav')
    Speaker(read_settings(configured(f'[voice]\nplayer = "./player"\n{more}', folder))).speak(text, language)
    return len(speech_in(decode((folder / "played.wav").read_bytes()))) / RATE


def test_piper_speaks(tmp_path, capsys):
    need_speech()
    assert played(tmp_path, "The light is on.", "en", f'piper = "{PIPER}"\npiper_voices.en = "{VOICE}"') > 0.5
    assert capsys.readouterr().err == ""


def test_espeak_replaces_a_missing_piper_and_takes_no_text_for_an_option(tmp_path, capsys):
    require("espeak-ng")
    assert played(tmp_path, "-5 degrés dehors", "fr", 'piper_voices.fr = "absent.onnx"') > 0.5
    assert "espeak-ng replaces Piper" in capsys.readouterr().err


def test_a_missing_player_is_reported_once(capsys):
    speaker = Speaker(read_settings(configured('[voice]\nplayer = "no-such-player"')))
    speaker.speak("Done.", "en")
    speaker.chime()
    assert capsys.readouterr().err.count("replies are not spoken") == 1
