"""The config's [voice] section."""

import shutil
from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator

from deixis.config import Config
from deixis.finding import Finding
from deixis.front.voice import need_extra
from deixis.route.text import words

SHORTEST_WAKE = 5  # letters

_listed = BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
Language = Annotated[Literal["en", "fr"], BeforeValidator(lambda given: str(given).lower())]
Command = Annotated[tuple[Annotated[str, Field(min_length=1)], ...], _listed, Field(min_length=1)]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    model: Annotated[str, Field(min_length=1)] = "openai/whisper-small"
    languages: Annotated[tuple[Language, ...], _listed, Field(min_length=1)] = ("en", "fr")
    words: Annotated[tuple[str, ...], _listed] = ()  # primed, besides the inventory's names
    wake: Annotated[tuple[str, ...], _listed, Field(min_length=1)] = ("Deixis",)
    pause: Annotated[float, Field(ge=0.3, le=5)] = 0.9  # seconds of silence that end a sentence
    speak: bool = True
    recorder: Command | None = None
    player: Command | None = None
    piper: Command = ("piper",)
    piper_voices: dict[Language, str] = {}

    @field_validator("wake")
    @classmethod
    def _distinct(cls, phrases: tuple[str, ...]) -> tuple[str, ...]:
        if any(len("".join(words(phrase))) < SHORTEST_WAKE for phrase in phrases):
            raise ValueError(f"a wake phrase needs at least {SHORTEST_WAKE} letters")
        return phrases


def read_settings(config: Config) -> Settings:
    """The settings, with every folder and file as a whole path."""
    settings = config.section("voice", Settings) or Settings()

    def located(name: str) -> str:
        is_path = name.startswith((".", "~")) or name.endswith(".onnx") or config.resolve(name).exists()
        return str(config.resolve(name).absolute()) if is_path else name

    def command(argv: tuple[str, ...] | None) -> tuple[str, ...] | None:
        return (str(config.resolve(argv[0])), *argv[1:]) if argv and "/" in argv[0] else argv

    return settings.model_copy(
        update={
            "model": located(settings.model),
            "piper_voices": {language: located(voice) for language, voice in settings.piper_voices.items()},
            **{key: command(getattr(settings, key)) for key in ("recorder", "player", "piper")},
        }
    )


def check(config: Config) -> Iterator[Finding]:
    """For `deixis doctor`, once the config has a [voice] section."""
    if "voice" not in config.data:
        return
    settings = read_settings(config)
    need_extra()
    from deixis.front.voice.devices import PLAYERS, RECORDERS, installed

    yield Finding("ok", "voice", f"model: {settings.model}")
    wanted = {"recorder": [settings.recorder] if settings.recorder else RECORDERS}
    if settings.speak:
        wanted["player"] = [settings.player] if settings.player else PLAYERS
        wanted["synthesiser"] = [settings.piper if settings.piper_voices else ("espeak-ng",)]
    for role, commands in wanted.items():
        if found := installed(commands):
            yield Finding("ok", "voice", f"{role}: {shutil.which(found[0])}")
        else:
            yield Finding("warning", "voice", f"no {role}: install {' or '.join(argv[0] for argv in commands)}")
