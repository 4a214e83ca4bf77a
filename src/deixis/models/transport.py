"""One JSON request that ends on time whatever the peer, or the name resolver, does. No proxy, no redirect."""

import json
import socket
import threading
import time
from contextlib import suppress
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any
from urllib.parse import urlsplit

from deixis.models.chat import Miss, Outcome, Tier
from deixis.table.model import Json

LARGEST_REPLY = 4 * 2**20  # bytes
_GLANCE = 0.05  # seconds between looks at the cancellation


def exchange(
    tier: Tier, path: str, body: Json | None, seconds: float, cancelled: threading.Event | None = None
) -> tuple[int, Any]:
    """The status, and the JSON body or None. A GET when there is no `body`. Raises Miss."""
    if tier.fault:
        raise Miss(Outcome.ERROR, tier.fault)
    request = _Request(tier, path, body, seconds)
    began = time.monotonic()
    request.start()
    try:
        if not request.reached.wait(min(tier.connect_timeout, seconds)):
            raise Miss(Outcome.ASLEEP, f"{tier.host} did not accept a connection in time")
        while request.is_alive():
            if cancelled and cancelled.is_set():
                raise Miss(Outcome.CANCELLED)
            if (left := began + seconds - time.monotonic()) <= 0:
                raise Miss(Outcome.TIMEOUT, f"no reply within {seconds:.1f} s")
            request.join(min(left, _GLANCE))
    finally:
        request.abandon()
    if isinstance(request.result, Miss):
        raise request.result
    return request.result


class _Request(threading.Thread):
    def __init__(self, tier: Tier, path: str, body: Json | None, seconds: float) -> None:
        super().__init__(daemon=True)
        self._tier, self._address, self._body = tier, urlsplit(tier.url), body
        self._path = self._address.path.rstrip("/") + path + (f"?{self._address.query}" if self._address.query else "")
        self._seconds = seconds + 1  # the caller gives up first
        self._socket: socket.socket | None = None
        self._abandoned = False
        self.reached = threading.Event()
        self.result: tuple[int, Any] | Miss = Miss(Outcome.ERROR, "the request failed")

    def abandon(self) -> None:
        """Hang up, which also tells the server to stop generating."""
        self._abandoned = True
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def run(self) -> None:
        secure = self._address.scheme == "https"
        host, port = self._address.hostname or "", self._address.port or (443 if secure else 80)
        try:
            self._socket = socket.create_connection((host, port), self._seconds)
        except (OSError, UnicodeError) as error:
            self.result = Miss(Outcome.ASLEEP, f"{self._tier.host}: {getattr(error, 'strerror', None) or error}")
            return
        finally:
            self.reached.set()
        try:
            if secure:
                import ssl

                context = ssl.create_default_context()
                self._socket = context.wrap_socket(self._socket, server_hostname=host)
            connection = HTTPSConnection(host, port, context=context) if secure else HTTPConnection(host, port)
            connection.sock = self._socket
            if not self._abandoned:
                self.result = self._talk(connection)
        except (OSError, HTTPException, ValueError) as error:
            self.result = Miss(Outcome.ERROR, f"{self._tier.host}: {type(error).__name__}: {error}")
        finally:
            self._socket.close()

    def _talk(self, connection: HTTPConnection) -> tuple[int, Any] | Miss:
        headers = {"Content-Type": "application/json", "User-Agent": "deixis"}
        if self._tier.key:
            headers["Authorization"] = f"Bearer {self._tier.key}"
        body = None if self._body is None else json.dumps(self._body).encode()
        connection.request("GET" if body is None else "POST", self._path, body, headers)
        with connection.getresponse() as response:
            raw = response.read(LARGEST_REPLY + 1)
        if len(raw) > LARGEST_REPLY:
            return Miss(Outcome.ERROR, f"the reply is larger than {LARGEST_REPLY:,} bytes")
        try:
            return response.status, json.loads(raw)
        except (ValueError, RecursionError):
            return response.status, None
