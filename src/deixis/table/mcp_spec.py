"""How to reach one MCP server."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit

from deixis.table.masking import MASK, SECRET_NAME

# Beyond what the SDK passes on: the locale, the desktop session, and what uvx and npx need to reach their index.
_INHERITED = re.compile(
    r"LANG|LC_\w+|TZ|TMPDIR|XDG_\w+|DBUS_SESSION_BUS_ADDRESS|(WAYLAND_)?DISPLAY|(HTTPS?|NO)_PROXY"
    r"|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|UV_(DEFAULT_INDEX|INDEX_URL|NATIVE_TLS|CACHE_DIR)|NPM_CONFIG_REGISTRY",
    re.I,
)


@dataclass(frozen=True)
class ServerSpec:
    """A command to start, or a URL."""

    name: str
    command: str = ""
    args: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    cwd: str | None = None
    url: str = field(default="", repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    sse: bool = False  # the older HTTP transport
    description: str = ""
    timeout: float = 60.0  # seconds that a call may stay silent; each report of progress starts them again
    start_timeout: float = 30.0
    fault: str = ""  # why it cannot be started, such as a variable that is not set

    @property
    def identity(self) -> object:
        """What decides which tools it serves."""
        reach = (self.command, self.args, self.cwd, self.url, sorted(self.env.items()), sorted(self.headers.items()))
        return (self.name, *reach)

    def environment(self) -> dict[str, str]:
        return {name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)} | dict(self.env)

    def redact(self, text: str) -> str:
        """The text without this server's address, headers and secret variables."""
        address = urlsplit(self.url)
        secrets = [
            *(value for name, value in self.env.items() if SECRET_NAME.search(name) or name.upper().endswith("KEY")),
            *(value.rpartition(" ")[2] for value in self.headers.values()),
            *(value for _, value in parse_qsl(address.query)),
            address.password or "",
        ]
        if self.url:
            text = text.replace(self.url, address.netloc.rpartition("@")[2])
        for secret in secrets:
            if len(secret) >= 4:
                text = text.replace(secret, MASK)
        return text
