"""`deixis tools`."""

import sys

from deixis.assistant.display import printable
from deixis.assistant.wording import summary
from deixis.front.exits import Exit
from deixis.front.options import Parser, add_table_options, open_assistant
from deixis.front.screen import print_json, print_rows
from deixis.route.text import fold
from deixis.table.files import wire_inventory, wire_tool
from deixis.table.model import Call, Tool
from deixis.table.validate import properties, required


def tools(argv: list[str]) -> int:
    parser = Parser("deixis tools", "List what can be called, with its risk.")
    parser.add_argument("word", nargs="?", default="", help="only the tools whose id or description holds this")
    parser.add_argument("--names", action="store_true", help="list the inventory instead")
    parser.add_argument("--json", action="store_true", help="in the form that `deixis route` reads")
    add_table_options(parser)
    options = parser.parse_args(argv)
    with open_assistant(options) as assistant:
        table, problems = assistant.catalog.survey(), assistant.catalog.problems
        for line in (*assistant.warnings, *(f"{name} is unreachable: {cause}" for name, cause in problems.items())):
            print("deixis:", printable(line), file=sys.stderr)
        chosen = [tool for tool in table.tools.values() if fold(options.word) in fold(f"{tool.id} {tool.description}")]
        if options.names and options.json:
            print_json(wire_inventory(table.inventory))
        elif options.names:
            rows = [(k.name, str(item.value), ", ".join(item.names)) for k in table.inventory for item in k.items]
            print_rows(("Kind", "Value", "Names"), [[*map(printable, row)] for row in rows])
        elif options.json:
            servers = {
                server.name: {"description": server.description, "tools": [wire_tool(tool) for tool in kept]}
                for server in table.servers
                if (kept := [tool for tool in chosen if tool.server == server.name])
            }
            print_json({"servers": servers})
        elif chosen:
            risk = assistant.router().risk
            rows = [(_signature(tool), risk(Call(tool.id, tool.fixed)).name.lower(), summary(tool)) for tool in chosen]
            print_rows(("Tool", "Risk", "Description"), rows)
        else:
            print("No tool matches." if table.tools else "There is no tool yet: see `deixis --help`.")
    return Exit.FAILED if problems else Exit.OK


def _signature(tool: Tool) -> str:
    names = [name if name in required(tool) else f"{name}?" for name in properties(tool) if name not in tool.fixed]
    return printable(f"{tool.id}({', '.join(names)})", 70)
