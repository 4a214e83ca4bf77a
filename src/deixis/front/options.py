"""The options that several subcommands share."""

import argparse
import os
from typing import TYPE_CHECKING, Any, NoReturn

from deixis.errors import DeixisError

if TYPE_CHECKING:
    from deixis.assistant import Assistant
    from deixis.config import Config


class Parser(argparse.ArgumentParser):
    """A usage error is one line, like any other."""

    def __init__(self, prog: str, description: str | None = None, **more: Any) -> None:
        super().__init__(prog, description=description, allow_abbrev=False, **more)

    def error(self, message: str) -> NoReturn:
        raise DeixisError(f"{message}; see `{self.prog} --help`")


def add_table_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("tools and routing")
    which = group.add_mutually_exclusive_group()
    which.add_argument("--config", metavar="FILE", help="use this config instead of the default one")
    which.add_argument("--demo", action="store_true", help="use the simulated home instead of a config")
    repeated: dict[str, Any] = {"action": "append", "default": []}
    group.add_argument("--mcp", metavar="FILE", help="add the servers of another MCP client's file", **repeated)
    group.add_argument("--functions", metavar="FILE", help="add the functions of a Python file", **repeated)
    group.add_argument("--variant", metavar="NAME", help="switch on a named assembly of the router", **repeated)
    group.add_argument("--caution", metavar="N", type=float, help="from -1 (acts sooner) to 1 (asks sooner)")
    group.add_argument("--model", metavar="NAME[@URL]", help="a language model in place of the config's", **repeated)
    group.add_argument("--model-variant", metavar="NAME", help="switch on a named form of its prompt", **repeated)


def chosen_models(options: argparse.Namespace) -> tuple[list[str], list[str]]:
    """The tiers and the prompt forms that replace the config's. A flag wins over its variable."""

    def variable(name: str) -> list[str]:
        return os.environ.get(name, "").replace(",", " ").split()

    return options.model or variable("DEIXIS_MODEL"), options.model_variant or variable("DEIXIS_MODEL_VARIANTS")


def open_config(options: argparse.Namespace) -> "Config":
    if options.demo:
        from deixis.builtin.demo import demo_config

        config = demo_config()
    else:
        from deixis.config import load_config

        config = load_config(options.config)
    if any(chosen := chosen_models(options)):
        from deixis.consult.settings import with_models

        return with_models(config, *chosen)
    return config


def open_assistant(options: argparse.Namespace) -> "Assistant":
    from deixis.assistant import Assistant

    return Assistant.from_config(
        open_config(options),
        mcp_files=options.mcp,
        functions=options.functions,
        variants=options.variant,
        caution=options.caution,
    )
