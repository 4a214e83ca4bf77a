"""Serve the simulated home over stdio, or over HTTP on loopback."""

import argparse
from pathlib import Path

from deixis.builtin.demo.home import Home
from deixis.builtin.demo.server import build_server

parser = argparse.ArgumentParser("python -m deixis.builtin.demo", description=__doc__)
parser.add_argument("--state", type=Path, metavar="FILE", help="keep the devices' state here between runs")
parser.add_argument("--port", type=int, help="serve http://127.0.0.1:PORT/mcp instead of stdio")
options = parser.parse_args()
server = build_server(Home(options.state))
if options.port:
    server.run("streamable-http", host="127.0.0.1", port=options.port)
else:
    server.run()
