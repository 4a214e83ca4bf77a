"""Areas and floors, which only the WebSocket API tells in full."""

import json

from deixis.builtin.home.settings import Access
from deixis.errors import DeixisError
from deixis.packs import load
from deixis.packs.replies import LANGUAGES
from deixis.table.model import Item, Json

LARGEST_REPLY = 4 * 2**20  # bytes


def read_places(access: Access) -> tuple[list[Item], list[Item]]:
    areas, floors = _ask(access, "config/area_registry/list", "config/floor_registry/list")
    names = {floor["floor_id"]: floor["name"] for floor in floors}
    return (
        [
            Item(area["name"], _names(area), {"floor": names[area["floor_id"]]} if area["floor_id"] in names else {})
            for area in areas
        ],
        [Item(floor["name"], (*_names(floor), *_by_level(floor.get("level"), floors))) for floor in floors],
    )


def _names(place: Json) -> tuple[str, ...]:
    return (place["name"], *sorted(filter(None, place.get("aliases", ()))))


def _by_level(level: int | None, floors: list[Json]) -> list[str]:
    """Of two floors above ground, people call one "upstairs" whatever its name."""
    levels = sorted(
        floor["level"] for floor in floors if (floor.get("level") or 0) >= 0 and floor.get("level") is not None
    )
    if len(set(levels)) != len(levels) or len(levels) != 2 or level not in levels:
        return []
    return [
        load.things(language)["rooms"]["upstairs" if level == levels[1] else "downstairs"][0] for language in LANGUAGES
    ]


def _ask(access: Access, *commands: str) -> list[list[Json]]:
    from websockets.exceptions import WebSocketException
    from websockets.sync.client import connect

    address, wait = f"ws{access.url.removeprefix('http')}/api/websocket", access.timeout
    try:
        with connect(address, open_timeout=wait, close_timeout=1, max_size=LARGEST_REPLY) as link:

            def exchange(message: Json) -> Json:
                link.send(json.dumps(message))
                return dict(json.loads(link.recv(wait)))

            link.recv(wait)
            exchange({"type": "auth", "access_token": access.token})
            return [exchange({"id": number, "type": command})["result"] for number, command in enumerate(commands, 1)]
    except (OSError, WebSocketException, ValueError, KeyError, TypeError) as error:
        raise DeixisError(f"its WebSocket API does not answer ({type(error).__name__})") from None
