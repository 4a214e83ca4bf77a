"""Real programs, each started for the tests alone."""

import os

import pytest
import rigs


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """A folder that comes first on PATH."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    return folder


@pytest.fixture(scope="package")
def _pulseaudio():
    with rigs.pulseaudio() as env:
        yield env


@pytest.fixture
def sink(_pulseaudio, monkeypatch):
    """A null sink at 50%. Calling it reads (level, muted) back."""
    for name, value in _pulseaudio.items():
        monkeypatch.setenv(name, value)
    rigs.sh("pactl", "set-sink-volume", "@DEFAULT_SINK@", "50%")
    rigs.sh("pactl", "set-sink-mute", "@DEFAULT_SINK@", "0")

    def read():
        level = int(rigs.sh("pactl", "get-sink-volume", "@DEFAULT_SINK@").split("/")[1].strip(" %"))
        return level, rigs.sh("pactl", "get-sink-mute", "@DEFAULT_SINK@") == "Mute: yes"

    return read


@pytest.fixture(scope="package")
def ssh_config():
    with rigs.sshd() as path:
        yield path


@pytest.fixture(scope="package")
def _libvirtd():
    with rigs.libvirtd() as host:
        yield host


@pytest.fixture
def hypervisor(_libvirtd):
    yield _libvirtd
    _libvirtd.clear()


@pytest.fixture(scope="package", params=["restic", "borg"])
def _empty_repository(request, tmp_path_factory):
    return rigs.Repository(request.param, tmp_path_factory.mktemp(request.param))


@pytest.fixture
def repository(_empty_repository, tmp_path, monkeypatch):
    made = rigs.Repository(_empty_repository.tool, tmp_path, _empty_repository)
    for name, value in made.homes.items():
        monkeypatch.setenv(name, value)
    return made
