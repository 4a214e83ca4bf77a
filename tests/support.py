"""What several test modules share."""

import os
from pathlib import Path

import pytest

TOOLS = Path(os.environ.get("DEIXIS_TEST_TOOLS", Path.home() / ".cache" / "deixis-test-tools"))


def need(present, what):
    """Skip a test whose real peer is not installed; in CI, fail it."""
    if not present:
        (pytest.fail if os.environ.get("DEIXIS_REQUIRE_ALL") == "1" else pytest.skip)(f"needs {what}")
