"""Speech in and out. `audio`, `devices`, `dialogue` and `whisper` cannot be imported without the voice extra."""

import os
from importlib.util import find_spec

from deixis.errors import DeixisError

# ONNX Runtime, which runs the speech detector, reports to its makers unless it is told not to before it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def need_extra() -> None:
    if find_spec("faster_whisper") is None:
        raise DeixisError("speech needs the voice extra: in a clone of Deixis, run `pip install '.[voice]'`")
