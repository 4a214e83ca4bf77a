"""Every test gets a throwaway DEIXIS_HOME. The cache is shared, so that the encoder is converted once a run."""

import os
import socket
from pathlib import Path

import pytest

from deixis.builtin import vms

OWNERS_VARIABLES = ("DEIXIS_", "LIBVIRT_", "VIRSH_", "RESTIC_", "BORG_", "PIPEWIRE_", "PULSE_", "OLLAMA_")


def new_home(folder, cache):
    (folder / "config").mkdir()
    (folder / "cache").symlink_to(cache, target_is_directory=True)
    return folder


@pytest.fixture(scope="session", autouse=True)
def apart(tmp_path_factory):
    """No test, nor any process that it starts, reaches the sound, buses, libvirt or Ollama of whoever runs it."""
    folder = tmp_path_factory.mktemp("apart")
    with pytest.MonkeyPatch.context() as patch, socket.socket() as closed:
        for name in list(os.environ):
            if name.startswith(OWNERS_VARIABLES) and not name.startswith(("DEIXIS_TEST_", "DEIXIS_REQUIRE_")):
                patch.delenv(name)
        closed.bind(("127.0.0.1", 0))
        patch.setenv("OLLAMA_HOST", f"127.0.0.1:{closed.getsockname()[1]}")
        patch.setenv("XDG_RUNTIME_DIR", str(folder))
        patch.setenv("XDG_CONFIG_HOME", str(folder))
        patch.setenv("PULSE_SERVER", f"unix:{folder}/nothing")
        for name in ("DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS"):
            patch.setenv(name, f"unix:path={folder}/nothing")
        if any(os.access(path, os.W_OK) for path in vms.SYSTEM_SOCKETS):  # a child process would find them
            patch.setenv("LIBVIRT_DEFAULT_URI", f"qemu+unix:///system?socket={folder}/nothing")
        patch.setattr(vms, "SYSTEM_SOCKETS", ())
        yield


@pytest.fixture(scope="session", autouse=True)
def shared_cache(tmp_path_factory, apart):
    """The cache folder; DEIXIS_TEST_CACHE keeps one between runs. Wider fixtures get a throwaway home too."""
    cache = Path(os.environ.get("DEIXIS_TEST_CACHE") or tmp_path_factory.mktemp("cache")).absolute()
    cache.mkdir(parents=True, exist_ok=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DEIXIS_HOME", str(new_home(tmp_path_factory.mktemp("home"), cache)))
        yield cache


@pytest.fixture(autouse=True)
def home(tmp_path_factory, shared_cache, monkeypatch):
    """This test's DEIXIS_HOME. Its config is `home / "config" / "config.toml"`."""
    folder = new_home(tmp_path_factory.mktemp("home"), shared_cache)
    monkeypatch.setenv("DEIXIS_HOME", str(folder))
    return folder
