"""Small JSON files of the state folder, which are replaced whole or not at all."""

import json
import os
import tempfile
from pathlib import Path

from deixis.errors import DeixisError
from deixis.table.files import parse_json, read_text
from deixis.table.model import Json


def write_json(file: Path, version: int, data: Json) -> None:
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=file.parent, delete=False) as draft:  # for its owner's eyes only
            json.dump({"version": version} | data, draft)
            draft.flush()
            os.fsync(draft.fileno())
        Path(draft.name).replace(file)
    except OSError as error:
        raise DeixisError(f"cannot write {file}: {error.strerror}") from error


def read_json(file: Path, version: int, keys: set[str]) -> Json:
    data = parse_json(read_text(file), file)
    if isinstance(data, dict) and data.pop("version", version) != version:
        raise DeixisError(f"{file} was written by a newer release: upgrade Deixis")
    if not isinstance(data, dict) or data.keys() != keys:
        raise DeixisError(f"{file} is damaged: delete it")
    return data
