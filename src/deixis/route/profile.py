"""The conventions of one real product, which its schemas do not tell."""

from collections.abc import Sequence
from typing import Protocol

from deixis.route.bind.draft import Draft
from deixis.route.decision import Context
from deixis.route.entries import Facet
from deixis.route.read import Reading
from deixis.table.model import Json, Risk, Tool


class Profile(Protocol):
    def facets(self, tool: Tool) -> Sequence[Facet]:
        """The different things that a tool does, each ranked on its own; none to take it as declared."""

    def claim(self, reading: Reading, context: Context) -> tuple[str, Json] | None:
        """The tool and the facet's preset, when the product's own words leave nothing to rank."""

    def bind(self, draft: Draft) -> Draft:
        """Fill a call, in place of `deixis.route.bind.bind`, whose steps it may use."""

    def risk(self, tool: Tool, args: Json) -> Risk | None:
        """The risk of a call; None to infer it as for any tool."""
