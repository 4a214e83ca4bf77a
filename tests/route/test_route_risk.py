"""What a call can cost, when nobody has declared it."""

from dataclasses import replace

import pytest
from route.kit import field, server, text, tool

from deixis.assembly import build_router
from deixis.table.model import Call, Risk, Table

READS, HARMLESS, DESTROYS = {"readOnlyHint": True}, {"destructiveHint": False}, {"destructiveHint": True}
CONFIRMED = {Risk.UNKNOWN, Risk.DESTRUCTIVE}

CASES = [
    (tool("list_printers", "List the printers."), {Risk.READ}),
    (tool("getBatteryLevel", "Get the battery level."), {Risk.READ}),
    (tool("turn_off_lamp", "Turn the lamp off."), {Risk.REVERSIBLE}),
    (tool("pause_music", "Pause whatever music is playing."), {Risk.REVERSIBLE}),
    (tool("turn_off_firewall", "Turn the firewall off."), CONFIRMED),
    (tool("stop_container", "Stop a container."), CONFIRMED),
    (tool("open_garage_door", "Open the motorised door of the garage."), CONFIRMED),
    (tool("open_lock", "Open the lock of the room."), CONFIRMED),
    (tool("send_email", "Send an email."), CONFIRMED),
    (tool("frobnicate", ""), {Risk.UNKNOWN}),
    (tool("get_or_create_user", "Get a user, creating it if needed."), CONFIRMED),
    (tool("wipe_disk", "Wipe a disk."), {Risk.DESTRUCTIVE}),
    (tool("dropTable", ""), {Risk.DESTRUCTIVE}),
    (tool("supprimer_dossier", "Supprime un dossier."), {Risk.DESTRUCTIVE}),
    (tool("status_board_delete_all", ""), {Risk.DESTRUCTIVE}),
    (tool("search_and_remove", "Search for duplicates."), {Risk.DESTRUCTIVE}),
    (replace(tool("zorble", ""), annotations=READS), {Risk.READ}),
    (replace(tool("blorp", ""), annotations=DESTROYS), {Risk.DESTRUCTIVE}),
    (replace(tool("purge_queue", "Purge the queue."), annotations=READS), {Risk.DESTRUCTIVE}),
    (replace(tool("erase_card", "Erase the card."), annotations=HARMLESS), {Risk.DESTRUCTIVE}),
    (replace(tool("delete_draft", "Delete the draft."), risk=Risk.REVERSIBLE), {Risk.REVERSIBLE}),
    (replace(tool("get_secret", "Get a secret."), annotations=READS, risk=Risk.DESTRUCTIVE), {Risk.DESTRUCTIVE}),
    (tool("shell", "Run a command.", command=text()), {Risk.DESTRUCTIVE}),
    (replace(tool("peek", "Show a command's output.", cmd=text()), annotations=READS), {Risk.DESTRUCTIVE}),
    (replace(tool("trusted", "Run a command.", command=text()), risk=Risk.READ), {Risk.DESTRUCTIVE}),
]
RESTART = tool("restart_player", "Restart the media player.", "force", force=field("boolean"))


@pytest.fixture(scope="module")
def risk():
    router = build_router(Table((server("box", "", RESTART, *(declared for declared, _ in CASES)),)))
    return lambda name, **args: router.risk(Call(f"box.{name}", args))


@pytest.mark.parametrize(("declared", "expected"), CASES, ids=[declared.name for declared, _ in CASES])
def test_risk_comes_from_the_action_the_target_the_hints_and_the_owner(risk, declared, expected):
    assert risk(declared.name) in expected


def test_forcing_makes_a_call_destructive(risk):
    assert risk("restart_player", force=True) == Risk.DESTRUCTIVE
    assert risk("restart_player", force=False) == risk("restart_player") < Risk.DESTRUCTIVE


def test_a_tool_outside_the_table_is_of_unknown_risk(risk):
    assert risk("list_nothing") == Risk.UNKNOWN


def test_a_decision_carries_the_risk_of_its_call(rack):
    (step,) = rack.decide("delete the grafana VM").steps
    assert step.risk == rack.risk(step.call) == Risk.DESTRUCTIVE
