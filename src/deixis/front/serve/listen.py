"""The two ways in: a Unix socket that only the owner can open, and a TCP port."""

import errno
import fcntl
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from deixis.errors import DeixisError
from deixis.front.remote import socket_path
from deixis.paths import state_dir


@contextmanager
def only_instance() -> Iterator[None]:
    """A lock that the system frees however the process ends."""
    try:
        state_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = (state_dir() / "serve.lock").open("a")
    except OSError as error:
        raise DeixisError(f"cannot write in {state_dir()}: {error.strerror}") from error
    with lock:
        try:
            fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)  # unlike flock, not inherited by a forked tool
        except OSError:
            raise DeixisError("a resident process is already running: see `deixis serve --status`") from None
        yield


@contextmanager
def owner_socket() -> Iterator[socket.socket]:
    path = socket_path()
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            path.parent.mkdir(mode=0o700, exist_ok=True)
            if path.parent.lstat().st_uid != os.getuid():
                raise DeixisError(f"{path.parent} belongs to another user")
            path.unlink(missing_ok=True)  # left by a kill
            listener.bind(str(path))
            path.chmod(0o600)  # before it listens, so nobody can connect in between
        except OSError as error:
            raise DeixisError(f"cannot listen on {path}: {error.strerror or error}") from error
        try:
            yield listener
        finally:
            path.unlink(missing_ok=True)
            if path.parent != state_dir().absolute():
                with suppress(OSError):
                    path.parent.rmdir()


def port_socket(host: str, port: int) -> socket.socket:
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.socket(family, kind, protocol)  # asyncio turns off Nagle's delay only if it sees the protocol
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
        listener.listen()
    except (OSError, UnicodeError) as error:
        hint = "; choose another with --port" if getattr(error, "errno", 0) == errno.EADDRINUSE else ""
        raise DeixisError(f"cannot listen on {host}, port {port}: {getattr(error, 'strerror', error)}{hint}") from error
    return listener


def url_of(host: str, port: int) -> str:
    name = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return f"http://{name}:{port}"
