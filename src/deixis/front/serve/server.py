"""The life of the resident process."""

import logging
import signal
import sys
from argparse import Namespace
from contextlib import ExitStack, closing

import uvicorn

from deixis.front.options import open_config
from deixis.front.serve.app import build_app
from deixis.front.serve.listen import only_instance, owner_socket, port_socket, url_of
from deixis.front.serve.resident import Resident
from deixis.front.serve.settings import read_settings

MOST_CONNECTIONS = 512


def serve(options: Namespace) -> None:
    """Return after SIGTERM."""
    log = logging.getLogger("deixis.serve")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # uvicorn raises it again once it has stopped
    settings = read_settings(open_config(options))
    host, port = options.host or settings.host, settings.port if options.port is None else options.port
    with ExitStack() as stack:
        stack.enter_context(only_instance())
        listener = stack.enter_context(port_socket(host, port))
        url = url_of(host, listener.getsockname()[1])
        resident = stack.enter_context(closing(Resident(options, url)))
        local = stack.enter_context(owner_socket())
        local.listen()
        config = uvicorn.Config(
            build_app(resident),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,  # a report's key is in its link
            proxy_headers=False,
            server_header=False,
            limit_concurrency=MOST_CONNECTIONS,
            timeout_keep_alive=75,  # longer than clients keep theirs, or a request could meet a closing connection
            timeout_graceful_shutdown=5,
        )
        config.load()
        print(f"Deixis is listening on {url}", flush=True)
        if sys.stdout.isatty():  # never in a log
            print(f"Open {url}/#token={resident.tokens.owner}", flush=True)
        uvicorn.Server(config).run([listener, local])
