"""The config's [serve] section."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from deixis.config import Config


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    host: Annotated[str, Field(min_length=1)] = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65535)] = 8370
    names: tuple[str, ...] = ()  # other host names under which it is reached
    requests_per_minute: Annotated[int, Field(ge=1)] = 1200  # for each client address
    drop_in_needs_token: bool = True  # away from loopback
    drop_in_runs_my_tools: bool = False  # for a request that brings no tool, and the owner's token


def read_settings(config: Config) -> Settings:
    return config.section("serve", Settings) or Settings()
