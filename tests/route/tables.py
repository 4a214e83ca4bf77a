"""The tables that the router is tested on. None of their tools has an example."""

import asyncio

from route.kit import field, integer, kind, record, server, text, tool

from deixis.builtin.demo import demo_config
from deixis.builtin.demo.home import ROOMS, VMS, Home
from deixis.builtin.demo.server import build_server
from deixis.table.files import parse_tool
from deixis.table.model import Item, Server, Table


def demo_table():
    """The demo home's tools as its server lists them, with the names of its config."""
    config = demo_config().data
    listed = asyncio.run(build_server(Home()).list_tools())
    tools = tuple(parse_tool("demo", one.model_dump(mode="json", by_alias=True, exclude_none=True)) for one in listed)
    aliases = {item["value"]: item["names"] for item in config["inventory"]["light"]["items"]}
    lights = (Item(room, (room, *aliases[room])) for room in ROOMS)
    return Table(
        (Server("demo", config["servers"]["demo"]["description"], tools),),
        (kind("light", "demo.*.light", *lights), kind("vm", "demo.*.vm", *VMS)),
    )


_LIGHT, _DOOR, _VM = text("The light"), text("The door"), text("Name of the virtual machine")
_BYTE = integer(minimum=0, maximum=255)

HOUSE = Table(
    (
        server(
            "lights",
            "Lights and scenes",
            tool("turn_on_light", "Turn a light on.", "brightness", light=_LIGHT, brightness=_BYTE),
            tool("turn_off_light", "Turn a light off.", "light", light=text("The light; all of them if omitted")),
            tool("set_brightness", "Set the brightness of a light.", light=_LIGHT, brightness=_BYTE),
            tool("set_color", "Set the color of a light.", light=_LIGHT, red=_BYTE, green=_BYTE, blue=_BYTE),
            tool("get_light_state", "Tell whether a light is on.", light=_LIGHT),
            tool("activate_scene", "Activate a lighting scene.", scene=text()),
        ),
        server(
            "locks",
            "Door locks",
            tool("lock_door", "Lock a door.", door=_DOOR),
            tool("unlock_door", "Unlock a door.", door=_DOOR),
        ),
        server(
            "climate",
            "Heating and ventilation",
            tool(
                "set_temperature",
                "Set the thermostat's target temperature.",
                temperature=field("number", "In degrees Celsius", minimum=5, maximum=30),
            ),
            tool("set_heating_mode", "Set the heating mode.", mode=text(enum=["eco", "comfort", "away"])),
            tool("set_fan_speed", "Set the speed of the fan.", speed=text("One of: low, medium, high")),
        ),
        server(
            "speaker",
            "The speaker",
            tool("set_volume", "Set the speaker's volume.", level=field("number", minimum=0, maximum=1)),
            tool("set_shuffle", "Turn shuffle on or off.", enabled=field("boolean")),
        ),
        server(
            "phone",
            "My phone",
            tool("enable_do_not_disturb", "Enable the Do Not Disturb mode."),
            tool("disable_do_not_disturb", "Disable the Do Not Disturb mode."),
        ),
    ),
    (
        kind(
            "light",
            "lights.*.light",
            *("Véranda", "Coin d'étude", "Crèche-Lamp", "Pantry", "Pantry Shelf"),
            *("Applique entrée", "Applique escalier", "Desk lamp", "Reading lamp"),
        ),
        kind("scene", "lights.*.scene", "Sel et poivre", "Rise and shine", "Apéro"),
        kind("door", "locks.*.door", "Cellar door", "Patio door", "Portillon"),
    ),
)

RACK = Table(
    (
        server(
            "vms",
            "Virtual machines",
            tool("list_vms", "List the virtual machines."),
            tool("start_vm", "Start a virtual machine.", name=_VM),
            tool("stop_vm", "Stop a virtual machine.", name=_VM),
            tool("delete_vm", "Delete a virtual machine.", name=_VM),
            tool("clone_vm", "Clone a virtual machine.", name=_VM, new_name=text("Name of the clone")),
            tool("set_vm_memory", "Set the memory of a virtual machine.", name=_VM, memory=integer("Memory in MB")),
            tool("run_command", "Run a shell command in a virtual machine.", name=_VM, command=text()),
        ),
        server(
            "backups",
            "Backups",
            tool("set_retention", "Set how many backups to keep.", count=integer(minimum=1)),
        ),
    ),
    (kind("vm", "vms.*.name", "app", "app-01", "app-10", "mail_relay-04", "Grafana", Item("207", ("minecraft",))),),
)

OFFICE = Table(
    (
        server(
            "clock",
            "Time, timers and alarms",
            tool("get_current_time", "Get the current time in a time zone.", timezone=text("IANA time zone name")),
            tool("start_timer", "Start a countdown timer.", seconds=integer("Duration in seconds", minimum=1)),
            tool("set_alarm", "Set an alarm clock.", time=text("Time of day, as HH:MM")),
        ),
        server("web", "The web", tool("fetch_url", "Fetch a web page.", url=text(format="uri"))),
        server(
            "files",
            "Files",
            tool("read_file", "Read a file.", path=text()),
            tool("move_file", "Move or rename a file.", source=text("Its path"), destination=text("Its new path")),
            tool("delete_files", "Delete files.", paths=field("array", items=text())),
        ),
        server(
            "shopping",
            "The shopping list",
            tool("add_items", "Add items to the shopping list.", items=field("array", items=text())),
        ),
        server("notify", "Notifications", tool("send_notification", "Send a notification.", message=text())),
        server("wiki", "The wiki", tool("search_wiki", "Search the wiki.", query=text("What to search for"))),
        server(
            "display",
            "The screen",
            tool("set_resolution", "Set the screen resolution.", size=record(width=integer(), height=integer())),
            tool("set_background_color", "Set the background color.", color=text("Hex color, such as #1a2b3c")),
        ),
        server(
            "contacts",
            "The address book",
            tool(
                "create_contacts",
                "Create contacts.",
                contacts=field("array", items=record(name=text("The contact's name"), email=text(format="email"))),
            ),
        ),
    )
)
