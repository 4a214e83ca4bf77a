"""This computer's volume, media player and services."""

import shutil

from pydantic import Field

from deixis.builtin.desk import media, players, services, volume
from deixis.builtin.kit import Builtin
from deixis.config import Config
from deixis.config.shapes import Section, Texts


class DeskSection(Section):
    services: Texts = Field(default=[])
    user_services: Texts = Field(default=[])
    sudo: bool = False


def build(config: Config) -> Builtin:
    """The volume is always offered: without a mixer, its tools say which one to install."""
    section = config.section("desk", DeskSection) or DeskSection()
    box = Builtin("desk", "This computer: its sound, media player and services")
    volume.offer(box)
    if players.available():
        media.offer(box)
    units = services.allowed(config, section.services, section.user_services, section.sudo)
    if units and shutil.which("systemctl"):
        services.offer(box, units)
    return box
