"""`deixis doctor`."""

from collections.abc import Iterator
from dataclasses import asdict

from deixis.assistant import Assistant
from deixis.assistant.display import printable
from deixis.config import Config, config_path
from deixis.errors import DeixisError
from deixis.finding import Finding
from deixis.front.exits import Exit
from deixis.front.options import Parser, add_table_options, open_assistant, open_config
from deixis.front.screen import print_json, print_rows
from deixis.lazy import load
from deixis.paths import cache_dir
from deixis.table.catalog import LiveCatalog
from deixis.table.listing import Listing
from deixis.table.model import Table
from deixis.table.validate import properties

# More checks: "module:function", each `(config) -> Iterable[Finding]`. A DeixisError counts as an error.
CHECKS: list[str] = [
    # one a line
    "deixis.notes.settings:check",
    "deixis.front.voice.settings:check",
    "deixis.consult.doctor:check",
]


def main(argv: list[str]) -> int:
    parser = Parser("deixis doctor", "Check the config, the history, the encoder and every server. It changes nothing.")
    parser.add_argument("--json", action="store_true", help="one JSON object a line")
    add_table_options(parser)
    options = parser.parse_args(argv)
    findings: list[Finding] = []
    try:
        config = open_config(options)
        with open_assistant(options) as assistant:
            found = "the simulated home" if options.demo else config.path or f"none yet; it would be {config_path()}"
            findings.append(Finding("ok", "config", str(found)))
            findings += (Finding("warning", "config", warning) for warning in assistant.warnings)
            findings += _own_checks(assistant)
        findings += _more_checks(config)
    except DeixisError as error:
        findings.append(Finding("error", "config", str(error)))
    if options.json:
        for finding in findings:
            print_json(asdict(finding))
    else:
        print_rows(("", "", ""), [(one.level, printable(one.subject), printable(one.text)) for one in findings])
    return Exit.FAILED if any(finding.level == "error" for finding in findings) else Exit.OK


def _own_checks(assistant: Assistant) -> Iterator[Finding]:
    table = assistant.catalog.survey()
    if isinstance(assistant.catalog, LiveCatalog):
        yield from _sources(assistant.catalog, table)
        yield from _strays(assistant.catalog, assistant, table)
    try:
        yield Finding("ok", "history", f"{assistant.store.file}; examples learned: {len(assistant.store.examples())}")
    except DeixisError as error:
        yield Finding("error", "history", str(error))
        return
    try:
        yield Finding("ok", "router", f"encoder ready in {cache_dir()}; tools: {len(assistant.router().table.tools)}")
    except DeixisError as error:
        yield Finding("error", "router", str(error))


def _sources(catalog: LiveCatalog, table: Table) -> Iterator[Finding]:
    for name, source in catalog.sources.items():
        if name in catalog.problems:
            yield Finding("error", name, catalog.problems[name])
        elif isinstance(source, Listing):
            yield Finding("ok" if source.kind.items else "warning", name, f"names: {len(source.kind.items)}")
        else:
            count = sum(tool.server == name for tool in table.tools.values())
            yield Finding("ok" if count else "warning", name, f"tools: {count}")
        for tool, reason in getattr(source, "set_aside", {}).items():
            yield Finding("warning", name, f"{tool} is set aside: {reason}")
        if name in catalog.noisy:
            yield Finding("warning", name, "it writes something other than MCP on stdout; its logs belong on stderr")


def _strays(catalog: LiveCatalog, assistant: Assistant, table: Table) -> Iterator[Finding]:
    """What the config says of tools that do not exist: most likely a typo."""
    tools = table.tools.values()
    for rule in assistant.routing.rules:
        if rule.tool not in table.tools:
            yield Finding("warning", "rules", f"there is no tool {rule.tool}")
    for override in catalog.overrides:
        covered = [tool for tool in tools if override.covers(tool)]
        if not covered and not override.hidden:
            yield Finding("warning", "tools", f"no tool matches {override.tools}")
        for name in override.fixed if covered else ():
            if not any(name in properties(tool) for tool in covered):
                yield Finding("warning", "tools", f"no tool of {override.tools} takes the fixed argument {name}")
    for source in catalog.sources.values():
        if isinstance(source, Listing) and not any(source.kind.fills(t.id, p) for t in tools for p in properties(t)):
            yield Finding("warning", source.name, f"no parameter matches {', '.join(source.kind.params)}")


def _more_checks(config: Config) -> Iterator[Finding]:
    for check in CHECKS:
        try:
            yield from load(check)(config)
        except DeixisError as error:
            yield Finding("error", check.partition(":")[0].removeprefix("deixis."), str(error))
