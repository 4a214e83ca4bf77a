"""Where the config, the state and the cache live: by platform convention, or all under DEIXIS_HOME."""

import os
from pathlib import Path


def _folder(role: str) -> Path:
    if home := os.environ.get("DEIXIS_HOME"):
        return Path(home).expanduser() / role
    import platformdirs

    return Path(getattr(platformdirs, f"user_{role}_dir")("deixis", appauthor=False))


def config_dir() -> Path:
    """What the owner writes."""
    return _folder("config")


def state_dir() -> Path:
    """What Deixis stores and cannot rebuild."""
    return _folder("state")


def cache_dir() -> Path:
    """What can be deleted at any time."""
    return _folder("cache")
