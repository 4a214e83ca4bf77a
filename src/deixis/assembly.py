"""Putting a router together from its parts. A variant is another choice of parts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TYPE_CHECKING

from deixis.errors import DeixisError
from deixis.table.model import Rule, Table

if TYPE_CHECKING:
    from deixis.route.decide import Decider
    from deixis.route.index import Index
    from deixis.route.rank import Weights
    from deixis.route.router import Router


@dataclass(frozen=True)
class Recipe:
    without: frozenset[str] = frozenset()  # names of signals
    passes: tuple[str, ...] = ("quick", "full")
    tuned: bool = True
    slim: bool = True
    caution: float = 0.0


def _without(*signals: str) -> Callable[[Recipe], Recipe]:
    return lambda recipe: replace(recipe, without=recipe.without.union(signals))


_CHANGES: dict[str, tuple[str, Callable[[Recipe], Recipe]]] = {
    "no-words": ("ignore the words that a sentence shares with a tool", _without("words")),
    "no-actions": ("ignore the verbs of the word maps", _without("actions")),
    "no-paraphrases": ("tools inherit no sentence from the packs", _without("pack", "bag_pack")),
    "no-examples": ("ignore how near the owner's examples are", _without("examples", "bag_examples")),
    "no-binding": ("rank without what binding found or left unexplained", _without("binding")),
    "no-matcher": ("bind by rules alone, and rank without the matcher's opinion", _without("matcher")),
    "no-encoder": ("decide on the cheap signals alone", lambda recipe: replace(recipe, passes=("quick",))),
    "always-encode": (
        "run the encoder even on a clear sentence",
        lambda recipe: replace(recipe, passes=recipe.passes[-1:]),
    ),
    "stock-encoder": ("use the encoder without our tuning", lambda recipe: replace(recipe, tuned=False)),
    "whole-encoder": (
        "never read sentences with the slim encoder",
        lambda recipe: replace(recipe, slim=False),
    ),
    "cautious": ("ask more often", lambda recipe: replace(recipe, caution=recipe.caution + 0.5)),
    "bold": ("ask less often", lambda recipe: replace(recipe, caution=recipe.caution - 0.4)),
}
VARIANTS = {name: description for name, (description, _) in _CHANGES.items()}
SHORTLIST = {"quick": 4, "full": 3}


def recipe_of(variants: Sequence[str], caution: float = 0.0) -> Recipe:
    recipe = Recipe(caution=caution)
    for name in variants:
        if name not in _CHANGES:
            raise DeixisError(f"unknown variant {name}; choose among {', '.join(VARIANTS)}")
        recipe = _CHANGES[name][1](recipe)
    return recipe


def build_router(
    table: Table, *, rules: Sequence[Rule] = (), variants: Sequence[str] = (), caution: float = 0.0
) -> Router:
    from deixis.indexing import build_index
    from deixis.route.router import Router
    from deixis.route.rules import Rules
    from deixis.route.threads import one_thread

    recipe = recipe_of(variants, caution)
    with one_thread():
        index = build_index(table, recipe.tuned, recipe.slim)
    return Router(table, index, Rules(rules, index), partial(decider_of, recipe, _weights))


def decider_of(recipe: Recipe, weights: Callable[[str], Weights], index: Index) -> Decider:
    from deixis.route.decide import Decider, Thresholds
    from deixis.route.rank import Ranker

    if "matcher" in recipe.without:
        index = replace(index, matcher=None)
    signals = [signal for signal in index.signals if signal.name not in recipe.without]
    rankers = [
        Ranker(
            [signal for signal in signals if name == "full" or not signal.costly],
            weights(name),
            SHORTLIST[name],
            recipe.without,
        )
        for name in recipe.passes
    ]
    return Decider(index, rankers, Thresholds().with_caution(min(max(recipe.caution, -1), 1)))


@cache
def _weights(name: str) -> Weights:
    import numpy as np

    from deixis.packs.load import FITTED
    from deixis.route.network import Network
    from deixis.route.rank import Weights

    with np.load(FITTED / "ranker.npz") as data:
        return Weights(*(Network.load(data, f"{name}.{part}") for part in ("shortlist", "rank", "check")))
