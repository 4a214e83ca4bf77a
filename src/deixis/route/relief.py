"""Which encoder reads a sentence, on a table that mixes the slim one's subjects with others."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from deixis.route.bind.draft import Filler
from deixis.route.entries import Entry
from deixis.route.signals import Embedder, Matrix

# How near tools are to those that the slim encoder learnt on. Between the two, either encoder does as well.
FAMILIAR, FOREIGN = 0.75, 0.6


@dataclass(frozen=True)
class Relief:
    """The encoder that the table does not usually read with, and its matcher."""

    stand_ins: dict[str, Embedder]  # by the fingerprint of the usual one
    matcher: Filler
    familiarity: Matrix  # of each entry's server


def by_server(entries: Sequence[Entry], familiarity: Matrix) -> Matrix:
    """One tool says little of its subject, so each gets its server's mean."""
    servers = np.unique([entry.tool.server for entry in entries], return_inverse=True)[1]
    return np.asarray((np.bincount(servers, familiarity) / np.bincount(servers))[servers], np.float32)


def needs_relief(familiarity: float, slim: bool) -> bool:
    """Whether such tools are better left to the other encoder than to this one."""
    return familiarity < FOREIGN if slim else familiarity >= FAMILIAR
