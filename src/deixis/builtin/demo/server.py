"""The simulated home's tools, written like any MCP server: with no examples, and no knowledge of the router."""

import asyncio
from datetime import datetime
from typing import Annotated, Any, Literal

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from deixis.builtin.demo.home import Home
from deixis.table.model import Json

READS = ToolAnnotations(read_only_hint=True)
CHANGES = ToolAnnotations(read_only_hint=False, destructive_hint=False)
DESTROYS = ToolAnnotations(read_only_hint=False, destructive_hint=True)

Light = Annotated[str, Field(description="Name of the light")]
Vm = Annotated[str, Field(description="Name of the virtual machine")]
Percent = Annotated[int, Field(ge=0, le=100, description="In percent")]
Step = Annotated[int, Field(ge=1, le=100, description="By how much")]
Color = Literal["white", "red", "orange", "yellow", "green", "blue", "purple", "pink"]


def build_server(home: Home) -> MCPServer:
    server: MCPServer = MCPServer("demo", instructions="Every device here is simulated.", log_level="WARNING")
    for add in (_lights, _tv, _amplifier, _vms, _backups):
        add(server, home)
    return server


def _lights(server: MCPServer, home: Home) -> None:
    @server.tool(annotations=READS)
    async def list_lights() -> list[Json]:
        """List all the lights and their state."""
        return home.listing("light")

    @server.tool(annotations=READS)
    async def get_light_status(light: Light) -> Json:
        """Tell whether one light is on, with its brightness and color."""
        return {"name": light} | home.device("light", light)

    @server.tool(annotations=CHANGES)
    async def turn_on_light(light: Light) -> None:
        """Turn a light on."""
        home.change("light", light, power="on")

    @server.tool(annotations=CHANGES)
    async def turn_off_light(light: Light) -> None:
        """Turn a light off."""
        home.change("light", light, power="off")

    @server.tool(annotations=CHANGES)
    async def set_light_brightness(light: Light, brightness: Percent) -> None:
        """Set the brightness of a light."""
        home.change("light", light, power="on" if brightness else "off", brightness=brightness)

    @server.tool(annotations=CHANGES)
    async def set_light_color(light: Light, color: Color) -> None:
        """Set the color of a light."""
        home.change("light", light, power="on", color=color)


def _tv(server: MCPServer, home: Home) -> None:
    @server.tool(annotations=READS)
    async def get_tv_status() -> Json:
        """Tell whether the TV is on, and its channel."""
        return home.device("tv")

    @server.tool(annotations=CHANGES)
    async def turn_on_tv() -> None:
        """Turn the TV on."""
        home.change("tv", power="on")

    @server.tool(annotations=CHANGES)
    async def turn_off_tv() -> None:
        """Turn the TV off."""
        home.change("tv", power="off")

    @server.tool(annotations=CHANGES)
    async def set_tv_channel(channel: Annotated[int, Field(ge=1, le=999)]) -> None:
        """Switch the TV to a channel."""
        if home.device("tv")["power"] == "off":
            raise ToolError("the TV is off")
        home.change("tv", channel=channel)


def _amplifier(server: MCPServer, home: Home) -> None:
    def step_volume(step: int) -> Json:
        return home.change("amplifier", volume=min(100, max(0, home.device("amplifier")["volume"] + step)))

    @server.tool(annotations=READS)
    async def get_amplifier_status() -> Json:
        """Tell whether the amplifier is on, with its volume and input."""
        return home.device("amplifier")

    @server.tool(annotations=CHANGES)
    async def turn_on_amplifier() -> None:
        """Turn the amplifier on."""
        home.change("amplifier", power="on")

    @server.tool(annotations=CHANGES)
    async def turn_off_amplifier() -> None:
        """Turn the amplifier off."""
        home.change("amplifier", power="off")

    @server.tool(annotations=CHANGES)
    async def set_amplifier_volume(volume: Percent) -> None:
        """Set the amplifier's volume to a level."""
        home.change("amplifier", volume=volume)

    @server.tool(annotations=CHANGES)
    async def increase_amplifier_volume(step: Step = 5) -> Json:
        """Turn the amplifier's volume up."""
        return step_volume(step)

    @server.tool(annotations=CHANGES)
    async def decrease_amplifier_volume(step: Step = 5) -> Json:
        """Turn the amplifier's volume down."""
        return step_volume(-step)

    @server.tool(annotations=CHANGES)
    async def mute_amplifier() -> None:
        """Mute the amplifier's sound."""
        home.change("amplifier", muted=True)

    @server.tool(annotations=CHANGES)
    async def unmute_amplifier() -> None:
        """Unmute the amplifier's sound."""
        home.change("amplifier", muted=False)

    @server.tool(annotations=CHANGES)
    async def select_amplifier_input(input: Literal["tv", "radio", "bluetooth", "turntable"]) -> None:
        """Switch the amplifier to an input source."""
        home.change("amplifier", input=input)


def _vms(server: MCPServer, home: Home) -> None:
    def move(vm: str, before: str, after: str) -> None:
        if (state := home.device("vm", vm)["state"]) != before:
            raise ToolError(f"{vm} is {state}")
        home.change("vm", vm, state=after)

    @server.tool(annotations=READS)
    async def list_vms() -> list[Json]:
        """List all the virtual machines and their state."""
        return home.listing("vm")

    @server.tool(annotations=READS)
    async def get_vm_status(vm: Vm) -> Json:
        """Tell whether one virtual machine is running."""
        return {"name": vm} | home.device("vm", vm)

    @server.tool(annotations=CHANGES)
    async def start_vm(vm: Vm) -> None:
        """Start a virtual machine."""
        move(vm, "stopped", "running")

    @server.tool(annotations=CHANGES)
    async def stop_vm(vm: Vm) -> None:
        """Shut a virtual machine down."""
        move(vm, "running", "stopped")

    @server.tool(annotations=CHANGES)
    async def restart_vm(vm: Vm) -> None:
        """Restart a virtual machine."""
        move(vm, "running", "running")

    @server.tool(annotations=CHANGES)
    async def create_vm_snapshot(vm: Vm) -> Json:
        """Take a snapshot of a virtual machine."""
        return home.change("vm", vm, snapshots=home.device("vm", vm)["snapshots"] + 1)

    @server.tool(annotations=DESTROYS)
    async def delete_vm(vm: Vm) -> None:
        """Delete a virtual machine and its disks."""
        home.device("vm", vm)
        del home.state["vm"][vm]
        home.save()


def _backups(server: MCPServer, home: Home) -> None:
    @server.tool(annotations=READS)
    async def list_backups() -> list[Json]:
        """List the backups."""
        return list(home.state["backups"])

    @server.tool(annotations=CHANGES)
    async def create_backup(vm: Vm, context: Context[Any, Any]) -> None:
        """Back up a virtual machine."""
        home.device("vm", vm)
        for done in range(20):  # long enough to watch, and to cancel
            await context.report_progress(done, 20, vm)
            await asyncio.sleep(0.1)
        home.state["backups"].append({"name": vm, "created": datetime.now().isoformat(timespec="seconds")})
        home.save()

    @server.tool(annotations=DESTROYS)
    async def restore_backup(vm: Vm) -> None:
        """Restore a virtual machine from its latest backup, replacing its disks."""
        if not any(backup["name"] == vm for backup in home.state["backups"]):
            raise ToolError(f"{vm} has no backup")
        home.change("vm", vm, state="stopped")
