"""Every test gets a throwaway DEIXIS_HOME. The cache is shared, so that the encoder is converted once a run."""

import os
import socket
from pathlib import Path

import pytest


def new_home(folder, cache):
    (folder / "config").mkdir()
    (folder / "cache").symlink_to(cache, target_is_directory=True)
    return folder


@pytest.fixture(scope="session", autouse=True)
def shared_cache(tmp_path_factory):
    """The cache folder; DEIXIS_TEST_CACHE keeps one between runs. Wider fixtures get a throwaway home too."""
    cache = Path(os.environ.get("DEIXIS_TEST_CACHE") or tmp_path_factory.mktemp("cache")).absolute()
    cache.mkdir(parents=True, exist_ok=True)
    with pytest.MonkeyPatch.context() as patch, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # so that no test finds this machine's own Ollama
        patch.setenv("OLLAMA_HOST", f"127.0.0.1:{closed.getsockname()[1]}")
        for name in ("DEIXIS_CONFIG", "DEIXIS_VARIANTS", "DEIXIS_CAUTION"):
            patch.delenv(name, raising=False)
        patch.setenv("DEIXIS_HOME", str(new_home(tmp_path_factory.mktemp("home"), cache)))
        yield cache


@pytest.fixture(autouse=True)
def home(tmp_path_factory, shared_cache, monkeypatch):
    """This test's DEIXIS_HOME. Its config is `home / "config" / "config.toml"`."""
    folder = new_home(tmp_path_factory.mktemp("home"), shared_cache)
    monkeypatch.setenv("DEIXIS_HOME", str(folder))
    return folder
