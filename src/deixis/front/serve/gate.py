"""Who gets in. Every request passes here first, and a path that is not listed needs the owner's token."""

import ipaddress
import socket
import time
from collections import OrderedDict
from collections.abc import Callable
from enum import IntEnum
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from deixis.front.serve.settings import Settings
from deixis.front.serve.tokens import Tokens, same
from deixis.front.serve.wire import Refusal, refuse

MOST_CLIENTS = 4096  # addresses whose rate is remembered

_PUBLIC = ("/web/", "/reports/")  # the page's own files; a report checks the key in its link
_DROP_IN = ("/api/", "/v1/")
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-real-ip")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; object-src 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Rank(IntEnum):
    STRANGER = 0
    CLIENT = 1  # may use the drop-in endpoint on tools of its own
    OWNER = 2


class Gate:
    """ASGI middleware. It leaves the caller's `Rank` in the scope, as "rank"."""

    def __init__(self, app: ASGIApp, policy: Callable[[], tuple[Settings, Tokens]]) -> None:
        self._app = app
        self._policy = policy
        self._allowances: OrderedDict[str, tuple[float, float]] = OrderedDict()
        machine = socket.gethostname().lower()
        self._names = {"localhost", machine, f"{machine.partition('.')[0]}.local"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            scope["rank"] = Rank.OWNER if on_socket(scope) else self._admit(scope)
        except Refusal as refusal:
            await refuse(scope["path"], refusal)(scope, receive, guarded)
        else:
            await self._app(scope, receive, guarded)

    def _admit(self, scope: Scope) -> Rank:
        settings, tokens = self._policy()
        headers, path, address = Headers(scope=scope), scope["path"], client_address(scope)
        public = path == "/" or path.startswith(_PUBLIC)
        self._check_site(headers, settings, public)
        scheme, _, token = headers.get("authorization", "").partition(" ")
        token = token.strip() if scheme.lower() == "bearer" else ""
        local = _is_loopback(address) and not any(name in headers for name in _PROXY_HEADERS)
        if same(token, tokens.owner):
            rank = Rank.OWNER
        elif same(token, tokens.drop_in) or local or not settings.drop_in_needs_token:
            rank = Rank.CLIENT
        else:
            rank = Rank.STRANGER
        self._spend(f"{rank} {address}", settings.requests_per_minute)  # by rank: behind a proxy, all share an address
        if path.startswith(_DROP_IN):
            if rank < Rank.CLIENT:
                raise Refusal(401, "give as the API key the token that `deixis serve --token drop-in` prints")
        elif rank < Rank.OWNER and not public:
            raise Refusal(401, "send `Authorization: Bearer TOKEN`, with the token that `deixis serve --token` prints")
        return rank

    def _check_site(self, headers: Headers, settings: Settings, public: bool) -> None:
        """A page of another site cannot reach us, even after pointing its own name at this machine."""
        host = headers.get("host", "").lower()
        name, _ = _split(f"//{host}")
        configured = {_split(f"//{one.rpartition('//')[2]}")[0] for one in (*settings.names, settings.host)}
        if not name or not (_is_address(name) or name in self._names or name in configured):
            raise Refusal(403, f"unknown host name {name[:80]!r}: add it to `names` in the config's [serve] section")
        origin = headers.get("origin")
        if origin is not None and _split(origin.lower())[1] != host:
            raise Refusal(403, "a page of another site cannot use this server")
        followed_link = public and headers.get("sec-fetch-mode") == "navigate"
        if headers.get("sec-fetch-site") in ("cross-site", "same-site") and not followed_link:
            raise Refusal(403, "a page of another site cannot use this server")

    def _spend(self, client: str, per_minute: int) -> None:
        now = time.monotonic()
        left, then = self._allowances.pop(client, (per_minute, now))
        left = min(per_minute, left + (now - then) * per_minute / 60)
        self._allowances[client] = (left - 1 if left >= 1 else left, now)
        if len(self._allowances) > MOST_CLIENTS:
            self._allowances.popitem(last=False)
        if left < 1:
            raise Refusal(429, f"more than the limit of {per_minute:,} requests a minute")


def on_socket(scope: Scope) -> bool:
    """It came through the Unix socket, which only the owner can open."""
    server = scope.get("server")
    return bool(server and server[1] is None and str(server[0]).startswith("/"))


def client_address(scope: Scope) -> str:
    return str(scope["client"][0]) if scope.get("client") else ""


def _split(url: str) -> tuple[str, str]:
    """The host's name, and that name with its port."""
    try:
        parts = urlsplit(url)
        return (parts.hostname or "").rstrip("."), parts.netloc
    except ValueError:
        return "", ""


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


def _is_loopback(address: str) -> bool:
    return _is_address(bare := address.removeprefix("::ffff:")) and ipaddress.ip_address(bare).is_loopback
