"""From the config and the command line's flags to sources, overrides and routing."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from deixis.assembly import VARIANTS, build_router
from deixis.builtin import FACTORIES
from deixis.config import Config
from deixis.config.functions import load_functions
from deixis.config.mcp_file import read_mcp_file, server_spec
from deixis.config.variables import Variables, at_home
from deixis.errors import DeixisError
from deixis.lazy import load
from deixis.parts import Part
from deixis.route.router import Router
from deixis.table.files import parse_item
from deixis.table.listing import Listing, Query
from deixis.table.mcp_source import McpSource
from deixis.table.mcp_spec import ServerSpec
from deixis.table.model import Json, Kind, Risk, Rule, Table
from deixis.table.override import Override
from deixis.table.source import Source

# "module:function", each `(config) -> Part | None`, in the order in which they are consulted.
PARTS: list[str] = [
    # one a line
    "deixis.builtin.notes:dictation",
    "deixis.consult:part",  # the notes, and the language models that read them
]


@dataclass(frozen=True)
class Routing:
    """How a table becomes a router."""

    rules: tuple[Rule, ...] = ()
    variants: tuple[str, ...] = ()
    caution: float = 0.0

    def build(self, table: Table) -> Router:
        rules = tuple(rule for rule in self.rules if rule.tool in table.tools)
        return build_router(table, rules=rules, variants=self.variants, caution=self.caution)


@dataclass(frozen=True)
class Tooling:
    sources: tuple[Source, ...]
    overrides: tuple[Override, ...]
    warnings: tuple[str, ...]


def read_routing(config: Config, variants: Sequence[str] = (), caution: float | None = None) -> Routing:
    """A flag wins over DEIXIS_VARIANTS and DEIXIS_CAUTION, which win over the config."""
    routing = Routing()
    if config.data.keys() & {"rules", "routing"}:
        from deixis.config.shapes import RoutingSection, RuleSection

        section = config.section("routing", RoutingSection) or RoutingSection.model_validate({})
        rules = tuple(
            Rule(rule.tool, tuple(rule.say), rule.args) for rule in config.get("rules", list[RuleSection], [])
        )
        routing = Routing(rules, tuple(section.variants), section.caution)
    given = ",".join(variants) or os.environ.get("DEIXIS_VARIANTS", "")
    chosen = tuple(given.replace(",", " ").split()) or routing.variants
    for name in chosen:
        if name not in VARIANTS:
            raise DeixisError(f"unknown variant {name}; choose among {', '.join(VARIANTS)}")
    try:
        level = float(os.environ.get("DEIXIS_CAUTION") or routing.caution) if caution is None else caution
    except ValueError:
        raise DeixisError("DEIXIS_CAUTION must be a number from -1 to 1") from None
    if not -1 <= level <= 1:
        raise DeixisError("the caution must be a number from -1 to 1")
    return Routing(routing.rules, chosen, level)


def read_parts(config: Config) -> tuple[Part, ...]:
    return tuple(part for factory in PARTS if (part := load(factory)(config)))


def read_speaker(config: Config) -> tuple[str, str | None]:
    """The language to use when a sentence does not show its own, and the room of this machine."""
    locale = os.environ.get("LC_ALL") or os.environ.get("LC_MESSAGES") or os.environ.get("LANG", "")
    language = "fr" if locale.startswith("fr") else "en"
    if "language" in config.data:
        from deixis.config.shapes import Language

        language = config.get("language", Language, language)
    return language, config.get("area", str, None)


def read_tooling(
    config: Config,
    mcp_files: Iterable[Path | str] = (),
    functions: Iterable[Path | str] = (),
    more: Iterable[Source] = (),
) -> Tooling:
    from deixis.config.shapes import BuiltinsSection, Texts, ToolSection

    files = [*map(config.resolve, config.get("mcp_files", Texts, [])), *map(_absolute, mcp_files)]
    specs, overrides, warnings = _servers(config, files)
    sources: list[Source] = [*map(McpSource, specs), *more]
    for file in dict.fromkeys([*map(config.resolve, config.get("functions", Texts, [])), *map(_absolute, functions)]):
        sources += load_functions(file)
    builtins = config.section("builtins", BuiltinsSection) or BuiltinsSection()
    for factory in FACTORIES if builtins.enabled else ():
        if (source := load(factory)(config)) and source.name not in builtins.off:
            if any(source.name == own.name for own in sources):
                warnings.append(f"your server {source.name} takes the place of the built-in of that name")
            else:
                sources.append(source)
    for glob, tool in config.get("tools", dict[str, ToolSection], {}).items():
        risk = Risk[tool.risk.upper()] if tool.risk else None
        overrides.append(
            Override(glob, risk, tuple(tool.examples), _fixed(config, f"tools.{glob}", tool.fixed), tool.hidden)
        )
    return Tooling((*sources, *_listings(config, sources, overrides)), tuple(overrides), tuple(warnings))


def _absolute(path: Path | str) -> Path:
    return Path(path).expanduser().absolute()


def _fixed(config: Config, key: str, args: Json) -> Json:
    variables = Variables(config.path)
    args = {name: at_home(variables.expand(value)) if isinstance(value, str) else value for name, value in args.items()}
    if variables.unset:
        raise config.error(f"{key}.fixed", f"set the variable {variables.unset[0]}")
    return args


def _servers(config: Config, files: list[Path]) -> tuple[list[ServerSpec], list[Override], list[str]]:
    from deixis.config.shapes import ServerSection

    specs: dict[str, ServerSpec] = {}
    overrides = []
    warnings: list[str] = []
    for file in dict.fromkeys(files):
        found = read_mcp_file(file)
        warnings += found.warnings
        for spec in found.servers:
            if specs.get(spec.name, spec) != spec:
                warnings.append(f"{file}: server {spec.name} takes the place of an earlier one of that name")
            specs[spec.name] = spec
    for name, section in config.get("servers", dict[str, ServerSection], {}).items():
        if "." in name:
            raise config.error(f"servers.{name}", "a server's name cannot hold a dot")
        if section.command or section.url:
            entry = section.model_dump() | {"cwd": section.cwd or "."}
            specs[name] = server_spec(name, entry, Variables(config.path), f"{config.where}: servers.{name}")
        if not section.enabled:
            specs.pop(name, None)
        elif name in specs:  # a section without a command adjusts a server from a file
            changes = section.model_dump(include={"timeout", "start_timeout", "description"}, exclude_defaults=True)
            specs[name] = replace(specs[name], **changes)
        else:
            warnings.append(f"{config.where}: servers.{name} has no command or url, and no MCP file lists it")
        if section.fixed:
            overrides.append(Override(f"{name}.*", fixed=_fixed(config, f"servers.{name}", section.fixed)))
    return list(specs.values()), overrides, warnings


def _listings(config: Config, sources: list[Source], overrides: list[Override]) -> Iterable[Listing]:
    from deixis.config.shapes import InventorySection

    for name, section in config.get("inventory", dict[str, InventorySection], {}).items():
        key = f"inventory.{name}"
        kind = Kind(name, tuple(section.params), tuple(parse_item(i, f"{config.where}: {key}") for i in section.items))
        if not section.source:
            yield Listing(kind)
            continue
        server, _, tool = section.source.partition(".")
        source = next((source for source in sources if source.name == server), None)
        if source is None or not tool:
            raise config.error(f"{key}.from", f"expected SERVER.TOOL, on one of {', '.join(s.name for s in sources)}")
        query = Query(tool, section.args, section.path, section.value, tuple(section.names), tuple(section.tags))
        yield Listing(kind, source, query, overrides)
