"""A simulated home, as a real MCP server: `python -m deixis.builtin.demo`."""

import os
import sys
import tomllib
from pathlib import Path

from deixis.config import Config
from deixis.paths import state_dir


def state_file() -> Path:
    return state_dir() / "demo-home.json"


def demo_config() -> Config:
    """The config that reaches the simulated home, and nothing else."""
    file = Path(__file__).with_name("config.toml")
    data = tomllib.loads(file.read_text("utf-8"))
    data["servers"]["demo"]["command"] = [sys.executable, "-m", __name__, "--state", str(state_file().absolute())]
    if os.environ.get("PYTHONPATH"):  # it may be how this package is found
        folders = [str(Path(folder).absolute()) for folder in os.environ["PYTHONPATH"].split(os.pathsep)]
        data["servers"]["demo"]["env"] = {"PYTHONPATH": os.pathsep.join(folders)}
    return Config(data, file)
