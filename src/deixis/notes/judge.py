"""From evidence to the probability that each candidate line answers; "none of them" is one more candidate."""

import json
from collections.abc import Mapping
from functools import cache

import numpy as np

from deixis.errors import DeixisError
from deixis.notes.evidence import LINE_SIGNALS, TERM_SIGNALS, Evidence
from deixis.notes.index import Vectors
from deixis.notes.words import PACKS

WEIGHTS = PACKS / "fitted" / "notes.json"
FORMAT = 1

Weights = Mapping[str, Vectors]


def term_scores(weights: Weights, terms: Vectors) -> tuple[Vectors, Vectors]:
    """What each term says for or against a line, by a network of one hidden layer; and that layer."""
    hidden = np.tanh(terms @ weights["hidden"] + weights["hidden_bias"])
    return hidden @ weights["output"] + terms @ weights["term"] + weights["term_bias"], hidden


def line_scores(weights: Weights, lines: Vectors) -> Vectors:
    return lines @ weights["line"] + weights["line_bias"]


def probabilities(evidence: Evidence, weights: Weights) -> Vectors:
    """One for each candidate. What they leave of 1 is the probability that the notes do not tell."""
    scores = term_scores(weights, evidence.terms)[0].sum(axis=1) + line_scores(weights, evidence.lines)
    odds = np.exp(np.minimum(scores, 40))
    return np.asarray(odds / (1 + odds.sum()), np.float32)


@cache
def fitted() -> Weights:
    stored = json.loads(WEIGHTS.read_text("utf-8"))
    if (stored["format"], stored["signals"]) != (FORMAT, [*TERM_SIGNALS, *LINE_SIGNALS]):
        raise DeixisError(f"{WEIGHTS} was fitted for another version of Deixis: reinstall it")
    return {name: np.array(values, np.float32) for name, values in stored["weights"].items()}
