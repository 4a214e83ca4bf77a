"""Fit the weights that decide whether a line of the notes answers: `python -m deixis.train.notes SET...`.

A set is a folder with vault/ and questions.jsonl.
"""

import argparse
import json
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from deixis.models.encoder import load_encoder
from deixis.notes import judge
from deixis.notes.evidence import LINE_SIGNALS, TERM_SIGNALS, Evidence, gather
from deixis.notes.index import Entry, Index, Vectors
from deixis.notes.journal import later_entries
from deixis.notes.library import Notes
from deixis.notes.question import Question, read_question
from deixis.notes.quote import SURE_ENOUGH, choose
from deixis.route.text import fold
from deixis.table.model import Json

HIDDEN = 8
NETWORKS = 5
DECAY = 2e-3
STEPS = 400


@dataclass(frozen=True)
class Case:
    label: Json
    question: Question
    evidence: Evidence
    index: Index
    right: list[bool]  # for each candidate: it answers, or leads to the later entry that does


def holds(label: Json, entry: Entry) -> bool:
    return entry.path == label["file"] and any(fold(part) in fold(entry.passage.text) for part in label["contains"])


def read_set(folder: Path, scratch: Path) -> list[Case]:
    encoder = load_encoder(tuned=False)
    index = Index(scratch / f"{folder.name}.sqlite", encoder)
    index.refresh(Notes([folder / "vault"]).files(), lambda done, total: None)
    cases = []
    for label in map(json.loads, (folder / "questions.jsonl").read_text("utf-8").splitlines()):
        question = read_question(label["text"], "en")
        evidence = gather(question, index, encoder)
        threads = [[entry, *later_entries(question, entry, index)[:1]] for entry in evidence.entries]
        right = [any(holds(label, entry) for entry in thread) for thread in threads]
        cases.append(Case(label, question, evidence, index, right))
    return cases


def fit(cases: Sequence[Case]) -> judge.Weights:
    """The mean of several small networks, which is one wider network."""
    networks = [_fit_one([case for case in cases if case.right], seed) for seed in range(NETWORKS)]
    side_by_side = {
        name: np.concatenate([one[name] for one in networks], axis=-1) for name in ("hidden", "hidden_bias", "output")
    }
    mean = {name: np.mean([one[name] for one in networks], axis=0) for name in networks[0]}
    return mean | side_by_side | {"output": side_by_side["output"] / NETWORKS}


def _fit_one(cases: Sequence[Case], seed: int) -> dict[str, Vectors]:
    """Maximise by Adam the probability of the right lines, or of none."""
    terms = np.concatenate([case.evidence.terms.reshape(-1, len(TERM_SIGNALS)) for case in cases])
    lines = np.concatenate([case.evidence.lines for case in cases])
    right = np.concatenate([case.right for case in cases])
    case_of = np.repeat(np.arange(len(cases)), [len(case.right) for case in cases])
    line_of = np.repeat(np.arange(len(lines)), [len(case.question.terms) for case in cases for _ in case.right])
    random = np.random.default_rng(seed)
    start = {
        "hidden": random.normal(0, 0.5, (len(TERM_SIGNALS), HIDDEN)),
        "hidden_bias": np.zeros(HIDDEN),
        "output": random.normal(0, 0.3, HIDDEN),
        "term": np.zeros(len(TERM_SIGNALS)),
        "term_bias": np.zeros(1),
        "line": np.zeros(len(LINE_SIGNALS)),
        "line_bias": np.full(1, -4),
    }
    weights = {name: value.astype(np.float32) for name, value in start.items()}
    means, squares = ({name: np.zeros_like(value) for name, value in weights.items()} for _ in range(2))
    for step in range(1, STEPS + 1):
        by_term, hidden = judge.term_scores(weights, terms)
        odds = np.exp(np.clip(np.bincount(line_of, by_term) + judge.line_scores(weights, lines), -40, 40))
        wanted = right * odds / (np.bincount(case_of, right * odds) + 1e-30)[case_of]
        by_line = ((odds / (1 + np.bincount(case_of, odds))[case_of] - wanted) / len(cases)).astype(np.float32)
        error = by_line[line_of]
        inner = error[:, None] * weights["output"] * (1 - hidden**2)
        gradients = {
            "hidden": terms.T @ inner,
            "hidden_bias": inner.sum(axis=0),
            "output": hidden.T @ error,
            "term": terms.T @ error,
            "term_bias": error.sum(keepdims=True),
            "line": lines.T @ by_line,
            "line_bias": by_line.sum(keepdims=True),
        }
        for name, gradient in gradients.items():
            gradient += 0 if name.endswith("bias") else DECAY * weights[name]
            means[name] += 0.1 * (gradient - means[name])
            squares[name] += 0.01 * (gradient**2 - squares[name])
            rate = 0.08 * (1 - step / (STEPS + 1)) * np.sqrt(1 - 0.99**step) / (1 - 0.9**step)
            weights[name] -= rate * means[name] / (np.sqrt(squares[name]) + 1e-8)
    return weights


def outcome(case: Case, weights: judge.Weights) -> tuple[float, bool]:
    """The probability of what would be quoted, and whether it is right."""
    quote = choose(case.question, case.evidence, judge.probabilities(case.evidence, weights), case.index)
    return quote.probability, any(holds(case.label, entry) for entry in quote.lines)


def cross_validate(sets: Sequence[Sequence[Case]]) -> None:
    """Print the figures of each set's questions under weights fitted on the other sets."""
    marks = []
    for tested in sets:
        weights = fit([case for others in sets if others is not tested for case in others])
        marks += [(*outcome(case, weights), case.label["file"] is not None) for case in tested]
    probability, right, answerable = map(np.array, zip(*marks, strict=True))
    for threshold in (0.3, SURE_ENOUGH, 0.6, 0.75):
        answers = probability >= threshold
        done, held, wrong = (answers & right)[answerable], ~answers[~answerable], answers & ~right
        print(f"from {threshold}: done {done.mean():.0%}, held {held.mean():.0%}, wrong {wrong.mean():.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--check", action="store_true", help="cross-validate, and write nothing")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        sets = [read_set(folder, Path(scratch)) for folder in options.sets]
        if options.check:
            return cross_validate(sets)
    weights = fit([case for cases in sets for case in cases])
    stored = {
        "format": judge.FORMAT,
        "signals": [*TERM_SIGNALS, *LINE_SIGNALS],
        "weights": {name: value.astype(float).round(4).tolist() for name, value in weights.items()},
    }
    judge.WEIGHTS.parent.mkdir(exist_ok=True)
    judge.WEIGHTS.write_text(json.dumps(stored) + "\n", "utf-8")


if __name__ == "__main__":
    main()
