"""Where Home Assistant is, and the token that opens it."""

import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from deixis.config import Config
from deixis.config.shapes import Seconds, Section
from deixis.errors import DeixisError
from deixis.table.files import read_text

LARGEST_TOKEN_FILE = 8192  # bytes


class HomeSection(Section):
    url: str
    token_file: str = ""
    token_env: str = Field(default="HOME_ASSISTANT_TOKEN", min_length=1)
    timeout: Seconds = 10

    @field_validator("url")
    @classmethod
    def _web_address(cls, url: str) -> str:
        """An address copied from the browser may go on with a page of the interface."""
        parts = urlsplit(url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.username or parts.port == 0:
            raise ValueError("expected an address such as http://homeassistant.local:8123")
        return f"{parts.scheme}://{parts.netloc}"


@dataclass(frozen=True)
class Access:
    url: str
    timeout: float
    token: str = field(default="", repr=False)
    fault: str = ""  # why there is no token: the other tools must still work


def read_access(config: Config) -> Access:
    section = config.section("home_assistant", HomeSection)
    assert section
    origin = str(config.resolve(section.token_file)) if section.token_file else section.token_env
    try:
        token = read_text(config.resolve(origin), LARGEST_TOKEN_FILE) if section.token_file else os.environ.get(origin)
    except DeixisError as error:
        return Access(section.url, section.timeout, fault=f"home_assistant.token_file: {error}")
    if token is None:
        return Access(section.url, section.timeout, fault=f"give home_assistant.token_file, or set {origin}")
    token = token.strip().strip("\"'").removeprefix("Bearer ")
    if not token or not all("!" <= char <= "~" for char in token):
        return Access(section.url, section.timeout, fault=f"{origin} must hold a token, and nothing else")
    return Access(section.url, section.timeout, token)
