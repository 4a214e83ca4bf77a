"""Volume and media on real servers. macOS and systemd, which cannot run here, are scripted."""

import sys
import wave
from pathlib import Path

import pytest
from rigs import call, configured, daemon, eventually, require, script, session_bus, sh, short_folder
from support import need

from deixis.builtin import desk
from deixis.errors import DeixisError
from deixis.table.source import Job, Status

MPRIS_PLUGIN = Path("/etc/mpv/scripts/mpris.so")


@pytest.fixture
def box():
    return desk.build(configured())


@pytest.mark.parametrize(
    ("args", "level"),
    [
        ({"level": 30}, 30),
        ({"level": 1}, 1),
        ({"direction": "down"}, 40),
        ({"direction": "up", "step": 5}, 55),
        ({"direction": "up", "step": 80}, 100),
        ({"direction": "down", "step": 80}, 0),
        ({"direction": "down", "level": 20}, 20),
    ],
)
def test_volume(box, sink, args, level):
    assert call(box, "set_volume", **args).text == f"The volume is at {level}%."
    assert sink() == (level, False)


@pytest.mark.parametrize("args", [{}, {"step": 5}, {"level": 500}, {"level": 20, "step": 5}])
def test_an_unclear_volume_changes_nothing(box, sink, args):
    assert call(box, "set_volume", **args).status is Status.FAILED
    assert sink() == (50, False)


def test_only_more_sound_unmutes(box, sink, monkeypatch):
    monkeypatch.setenv("LANGUAGE", "fr")
    assert call(box, "mute", Job("fr")).text == "Le son est coupé (volume à 50 %)."
    call(box, "set_volume", direction="down")
    assert call(box, "get_volume").data == {"level": 40, "muted": True}
    call(box, "set_volume", direction="up")
    assert sink() == (50, False)


def test_without_a_mixer_the_tool_says_what_to_install(programs, monkeypatch):
    monkeypatch.setenv("PATH", str(programs))
    monkeypatch.setattr(sys, "platform", "linux")
    box = desk.build(configured())
    assert [tool.name for tool in box.describe().tools] == ["set_volume", "get_volume", "mute", "unmute"]
    assert "install pactl" in call(box, "set_volume", direction="down").text


def test_a_change_that_did_not_take_is_a_failure(box, programs, monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    script(programs, "pactl", "echo 'Volume: 50% Mute: no'")
    assert call(box, "set_volume", level=20).status is Status.FAILED


def test_pipewire_without_its_pulse_socket(box, monkeypatch):
    require("pipewire", "wireplumber", "wpctl", "pw-cli")
    with short_folder() as folder, session_bus(folder) as bus, daemon(folder, "pipewire", env=bus):
        for name, value in {**bus, "XDG_RUNTIME_DIR": str(folder)}.items():
            monkeypatch.setenv(name, value)
        node = "{factory.name=support.null-audio-sink node.name=test media.class=Audio/Sink object.linger=true"
        eventually(lambda: sh("pw-cli", "create-node", "adapter", node + " audio.position=[FL FR]}") is not None)
        with daemon(folder, "wireplumber", env=bus):
            eventually(lambda: "Volume" in sh("wpctl", "get-volume", "@DEFAULT_AUDIO_SINK@"))
            for tool, args in (("set_volume", {"level": 45}), ("set_volume", {"direction": "up"}), ("mute", {})):
                assert call(box, tool, **args).status is Status.DONE
            assert sh("wpctl", "get-volume", "@DEFAULT_AUDIO_SINK@") == "Volume: 0.55 [MUTED]"


def test_macos(programs, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    script(programs, "pgrep", '[ "$2" = Music ]')
    (level := programs / "level").write_text("40")
    log = script(
        programs,
        "osascript",
        f"""case "$2" in
        get*) echo "output volume:$(cat {level}), input volume:75, alert volume:100, output muted:false";;
        set*) echo "${{2##* }}" > {level};;
        *state*) echo paused;;
        *artist*) printf 'Satie\\nGnossienne\\n';;
        esac""",
    )
    box = desk.build(configured())
    assert call(box, "set_volume", direction="up").text == "The volume is at 50%."
    assert call(box, "pause_media").text == "Paused: Satie – Gnossienne."
    assert '-e tell application "Music" to pause' in log.read_text().splitlines()
    assert "Spotify" not in log.read_text()


def test_a_real_player(monkeypatch):
    require("mpv", "playerctl")
    need(MPRIS_PLUGIN.exists(), "mpv-mpris")
    with short_folder() as folder, session_bus(folder) as bus:
        monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", bus["DBUS_SESSION_BUS_ADDRESS"])
        box = desk.build(configured())
        assert call(box, "play_media").text == "No media player is open."
        for track in ("one.wav", "two.wav"):
            with wave.open(str(folder / track), "w") as file:
                file.setparams((1, 1, 8000, 0, "NONE", ""))
                file.writeframes(bytes(8000 * 120))
        options = ("--no-config", f"--script={MPRIS_PLUGIN}", "--ao=null", "--no-video", "--idle")
        with daemon(folder, "mpv", *options, "one.wav", "two.wav", env=bus):
            eventually(lambda: sh("playerctl", "metadata", "title") == "one.wav")
            for tool, seen in (
                ("next_track", "Playing two.wav"),
                ("previous_track", "Playing one.wav"),
                ("pause_media", "Paused one.wav"),
                ("play_media", "Playing one.wav"),
            ):
                assert call(box, tool).status is Status.DONE
                assert sh("playerctl", "metadata", "--format", "{{status}} {{title}}") == seen
            assert call(box, "now_playing", Job("fr")).text == "En lecture : one.wav."
            assert call(box, "stop_media").status is Status.DONE
            assert sh("playerctl", "status") != "Playing"


@pytest.fixture
def systemctl(programs):
    """`crashy` starts and fails at once, and `guarded` needs a password."""
    return script(
        programs,
        "systemctl",
        f"""for unit; do :; done; cd {programs}
        case "$*" in
        *show*) echo LoadState=loaded; echo "ActiveState=$(cat "$unit" 2>/dev/null || echo inactive)";;
        *guarded) echo "Failed to start guarded.service: Interactive authentication required." >&2; exit 1;;
        *crashy) echo failed > "$unit";;
        *start*) echo active > "$unit";;
        *stop*) echo inactive > "$unit";;
        esac""",
    )


def test_services(systemctl):
    box = desk.build(configured('[desk]\nservices = ["nginx", "crashy", "guarded"]\nuser_services = "syncthing"'))
    assert call(box, "restart_service", name="syncthing").text == "The syncthing service is running."
    assert systemctl.read_text().startswith("--user --no-ask-password restart -- syncthing\n")
    assert call(box, "start_service", name="crashy").status is Status.FAILED
    assert "polkit" in call(box, "start_service", name="guarded").text
    assert call(box, "stop_service", name="sshd").status is Status.FAILED
    assert "sshd" not in systemctl.read_text()
    assert [row["state"] for row in call(box, "list_services").data] == [
        "stopped",
        "in a failed state",
        "stopped",
        "running",
    ]


def test_sudo_is_used_for_changes_only(systemctl, programs):
    sudo = script(programs, "sudo", 'shift; exec "$@"')
    box = desk.build(configured('[desk]\nservices = ["nginx"]\nsudo = true'))
    assert call(box, "start_service", name="nginx").status is Status.DONE
    assert sudo.read_text() == "--non-interactive systemctl --no-ask-password start -- nginx\n"


@pytest.mark.parametrize("unit", ["*", "--all", "a b", "/etc/x.service"])
def test_an_allowed_service_is_one_unit(unit):
    with pytest.raises(DeixisError, match=r"desk\.services"):
        desk.build(configured(f'[desk]\nservices = ["{unit}"]'))
