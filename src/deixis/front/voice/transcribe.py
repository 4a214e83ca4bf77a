"""A recording becomes a sentence."""

from typing import TYPE_CHECKING

from deixis.config import Config, load_config
from deixis.front.voice import need_extra
from deixis.front.voice.settings import read_settings
from deixis.front.voice.words import names_of

if TYPE_CHECKING:
    from deixis.assistant import Assistant


def transcribe_upload(assistant: "Assistant", audio: bytes, config: Config | None = None, answering: str = "") -> str:
    """What a sound file says, or "" if nothing was heard. `answering` is the language of a pending question."""
    need_extra()
    from deixis.front.voice.audio import decode
    from deixis.front.voice.whisper import load_whisper

    settings, samples = read_settings(config or load_config()), decode(audio)
    return load_whisper(settings.model).hear(samples, settings, names_of(assistant.catalog.table()), answering)
