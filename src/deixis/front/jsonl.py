"""One JSON line on stdout for each {"id", "text"} line on stdin."""

import sys
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

from deixis.errors import DeixisError
from deixis.front.screen import print_json
from deixis.table.files import parse_json
from deixis.table.model import Json

LONGEST_LINE = 8 * 2**20  # bytes


def serve_lines(answer: Callable[[Json], Json]) -> None:
    for line in _lines(sys.stdin.buffer):
        print_json(_answered(line, answer))


def _answered(line: bytes, answer: Callable[[Json], Json]) -> Json:
    request: Any = None
    try:
        if len(line) > LONGEST_LINE:
            raise DeixisError(f"the line is longer than the limit of {LONGEST_LINE:,} bytes")
        request = parse_json(line.decode("utf-8-sig"), "the line")
        if not isinstance(request, dict) or not isinstance(request.get("text"), str):
            raise DeixisError('expected {"id": ..., "text": "..."}')
        reply = answer(request)
    except Exception as error:  # whatever went wrong with this line, the next is still served
        cause = str(error) if isinstance(error, DeixisError) else f"{type(error).__name__}: {error}"
        reply = {"outcome": "error", "message": cause[:500]}
    return {"id": request.get("id") if isinstance(request, dict) else None} | reply


def _lines(stream: BinaryIO) -> Iterator[bytes]:
    """Each line that is not blank. Of one that is too long, only the start is kept."""
    while line := stream.readline(LONGEST_LINE + 1):
        rest = line
        while rest and not rest.endswith(b"\n"):
            rest = stream.readline(LONGEST_LINE)
        if line.strip():
            yield line
