"""Fitting the small networks, with NumPy alone."""

from collections.abc import Callable, Sequence

import numpy as np

from deixis.route.network import Network
from deixis.route.signals import Matrix, softmax

Slope = Callable[[Matrix, np.ndarray], Matrix]  # the loss's gradient, from the scores of some cases and their numbers


def choosing(wanted: Sequence[np.ndarray], real: np.ndarray, weights: Matrix) -> Slope:
    """Each mask of `wanted` marks candidates, then "no tool", whose probability should add up to 1."""

    def slope(scores: Matrix, cases: np.ndarray) -> Matrix:
        logits = np.hstack([np.where(real[cases], scores, -50), np.zeros((len(cases), 1))]).astype(np.float32)
        gaps = [softmax(logits) - softmax(np.where(mask[cases], logits, -1e4)) for mask in wanted]
        return np.asarray(np.mean(gaps, axis=0)[:, :-1] * weights[cases, None], np.float32)

    return slope


def checking(right: np.ndarray, weights: Matrix) -> Slope:
    def slope(scores: Matrix, cases: np.ndarray) -> Matrix:
        return np.asarray(
            (1 / (1 + np.exp(-scores.clip(-30, 30))) - right[cases, None]) * weights[cases, None], np.float32
        )

    return slope


def fit(
    features: list[str],
    rows: Matrix,
    slope: Slope,
    cases: np.ndarray,
    *,
    width: int,
    members: int,
    epochs: int,
    decay: float,
) -> Network:
    """The mean of several networks, as one. `rows` is cases × candidates × features; only `cases` are used."""
    flat = rows[cases].reshape(-1, len(features))
    flat = flat[flat.any(axis=1)]
    mean, scale = flat.mean(axis=0), np.maximum(flat.std(axis=0), np.float32(0.05))
    standard = np.clip((rows - mean) / scale, -6, 6)
    fitted = [_descend(standard, slope, cases, width, epochs, decay, seed) for seed in range(members)]
    linear, hidden, hidden_bias, output, bias = zip(*fitted, strict=True)
    return Network(
        features, mean, scale, np.mean(linear, axis=0).ravel(), np.hstack(hidden), np.hstack(hidden_bias),
        np.vstack(output).ravel() / members, np.mean(bias, axis=0),
    )  # fmt: skip


def _descend(
    rows: Matrix, slope: Slope, cases: np.ndarray, width: int, epochs: int, decay: float, seed: int
) -> list[Matrix]:
    """AdamW, with dropout on the features."""
    rng, size = np.random.default_rng(seed), rows.shape[-1]
    start = [
        np.zeros((size, 1)), rng.normal(0, size**-0.5, (size, width)), np.zeros(width),
        rng.normal(0, 0.1, (width, 1)), np.zeros(1),
    ]  # fmt: skip
    parts = [part.astype(np.float32) for part in start]
    linear, hidden, hidden_bias, output, bias = parts
    speeds, spreads = ([np.zeros_like(part) for part in parts] for _ in range(2))
    batches = [b for _ in range(epochs) for b in np.array_split(rng.permutation(cases), max(len(cases) // 64, 1))]
    for step, batch in enumerate(batches, 1):
        kept = (rng.random((len(batch), 1, size), np.float32) > 0.1) / np.float32(0.9)
        x = (rows[batch] * kept).reshape(-1, size)
        active = np.maximum(x @ hidden + hidden_bias, 0)
        scores = (x @ linear + active @ output + bias).reshape(len(batch), -1)
        up = slope(scores, batch).reshape(-1, 1) / len(batch)
        back = (up @ output.T) * (active > 0)
        rate = 0.006 * (1.02 - step / len(batches))
        gradients = [x.T @ up, x.T @ back, back.sum(axis=0), active.T @ up, up.sum(axis=0)]
        for part, gradient, speed, spread in zip(parts, gradients, speeds, spreads, strict=True):
            speed += 0.1 * (gradient - speed)
            spread += 0.01 * (gradient**2 - spread)
            move = speed / (1 - 0.9**step) / (np.sqrt(spread / (1 - 0.99**step)) + 1e-6)
            part -= rate * (move + decay * part * (part is not bias))
    return parts


def padded(rows: Sequence[np.ndarray], size: int) -> np.ndarray:
    whole = np.zeros((len(rows), size, *rows[0].shape[1:]), rows[0].dtype)
    for at, row in enumerate(rows):
        whole[at, : len(row)] = row
    return whole
