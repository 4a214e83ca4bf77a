"""Speech in and out. `audio`, `devices`, `dialogue` and `whisper` cannot be imported without the voice extra."""

from importlib.util import find_spec

from deixis.errors import DeixisError


def need_extra() -> None:
    if find_spec("faster_whisper") is None:
        raise DeixisError("speech needs the voice extra: in a clone of Deixis, run `pip install '.[voice]'`")
