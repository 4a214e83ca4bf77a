"""`deixis serve`."""

import argparse
import os
import sys

from deixis.errors import DeixisError
from deixis.front import remote
from deixis.front.exits import Exit
from deixis.front.options import Parser, add_table_options, chosen_models
from deixis.front.serve.tokens import load_tokens
from deixis.paths import config_dir


def parser() -> argparse.ArgumentParser:
    parser = Parser("deixis serve", "Stay warm for the command line, and serve the web page and the model endpoint.")
    parser.add_argument("--host", help="the address to listen on (default: 127.0.0.1)")
    parser.add_argument("--port", type=_port, help="the port (default: 8370; 0 takes a free one)")
    add_table_options(parser)
    instead = parser.add_argument_group("instead of serving").add_mutually_exclusive_group()
    instead.add_argument("--status", action="store_true", help="say whether it runs, and where")
    instead.add_argument("--link", action="store_true", help="print the link that opens the page")
    instead.add_argument("--token", nargs="?", const="owner", choices=("owner", "drop-in"), help="print a token")
    instead.add_argument("--new-token", action="store_true", help="replace both tokens")
    instead.add_argument("--install", action="store_true", help="write a systemd user unit with these options")
    return parser


def main(argv: list[str]) -> int:
    options = parser().parse_args(argv)
    if options.token:
        print(load_tokens().owner if options.token == "owner" else load_tokens().drop_in)
    elif options.new_token:
        load_tokens(renew=True)
        print("Both tokens are replaced. `deixis serve --link` prints the page's new link.")
    elif options.status or options.link:
        return _status(options.link)
    elif options.install:
        _install(options)
    else:
        _serve(options)
    return Exit.OK


def _status(link: bool) -> int:
    status = remote.status()
    if status is None:
        print("No resident process is running: start one with `deixis serve`.", file=sys.stderr)
        return Exit.FAILED
    if link:
        print(f"{status['url']}/#token={load_tokens().owner}")
        return Exit.OK
    print(f"Running at {status['url']} as process {status['pid']}. Calls in progress: {status['running']}.")
    if status["config_fault"]:
        print(f"The previous config stays in use: {status['config_fault']}")
    return Exit.OK


def _install(options: argparse.Namespace) -> None:
    from deixis.front.serve.unit import install_unit, unit_text

    setup = remote.setup_of(options)
    single = {name: setup[name] or None for name in ("variant", "caution")} | {
        "host": options.host,
        "port": options.port,
    }
    single["config"] = setup["config"] if options.config else None
    arguments = [f"--{name}={value}" for name, value in single.items() if value is not None]
    arguments += [f"--{name}={file}" for name in ("mcp", "functions") for file in setup[name]]
    models, forms = chosen_models(options)
    arguments += [*(f"--model={one}" for one in models), *(f"--model-variant={one}" for one in forms)]
    unit = install_unit(unit_text([*arguments, *["--demo"] * options.demo], config_dir() / "environment"))
    print(f"Wrote {unit}. To start it, and keep it running while you are logged out:")
    print("  systemctl --user daemon-reload && systemctl --user enable --now deixis\n  loginctl enable-linger")


def _serve(options: argparse.Namespace) -> None:
    if os.name != "posix":
        raise DeixisError("the resident process needs Linux or macOS")
    from deixis.front.serve.server import serve

    serve(options)


def _port(text: str) -> int:
    if not (text.isascii() and text.isdigit() and int(text) <= 65535):
        raise argparse.ArgumentTypeError("a port is a number from 0 to 65535")
    return int(text)
