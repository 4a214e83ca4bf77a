"""The owner's file of Python functions."""

import inspect
import re
import sys
import traceback
from pathlib import Path
from types import ModuleType

from deixis.errors import DeixisError
from deixis.table.files import read_text
from deixis.table.toolbox import Toolbox


def load_functions(file: Path) -> list[Toolbox]:
    """The file's toolboxes; if it has none, its public functions, as a toolbox named after it."""
    name = re.sub(r"\W", "_", file.stem)
    module = ModuleType(f"deixis_functions_{name}")
    module.__file__ = str(file)
    sys.modules[module.__name__] = module
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))  # it may import its neighbours
    source = read_text(file)
    try:
        exec(compile(source, file, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)]
        place = f"{file}: line {lines[-1]}" if lines else file
        raise DeixisError(f"{place}: {type(error).__name__}: {error}") from error
    if boxes := [value for value in vars(module).values() if isinstance(value, Toolbox)]:
        return list(dict.fromkeys(boxes))
    box = Toolbox(name, inspect.getdoc(module) or "")
    functions = [
        value
        for key, value in vars(module).items()
        if inspect.isfunction(value) and value.__module__ == module.__name__ and key == value.__name__ and key[0] != "_"
    ]
    if not functions:
        raise DeixisError(f"{file}: it defines no Toolbox and no public function")
    for function in functions:
        box.tool(function)
    return [box]
