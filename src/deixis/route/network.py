"""The small fitted models that weigh the signals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from deixis.route.signals import Matrix


@dataclass(frozen=True)
class Network:
    """A linear model plus one hidden layer, over named features."""

    features: list[str]
    mean: Matrix
    scale: Matrix
    linear: Matrix
    hidden: Matrix
    hidden_bias: Matrix
    output: Matrix
    bias: Matrix

    @classmethod
    def load(cls, data: Mapping[str, Any], prefix: str) -> "Network":
        arrays = {name: data[f"{prefix}.{name}"] for name in cls.__dataclass_fields__}
        arrays["features"] = [str(name) for name in arrays["features"]]
        return cls(**arrays)

    def standard(self, rows: Matrix) -> Matrix:
        return np.maximum(np.minimum((rows - self.mean) / self.scale, 6), -6)  # `clip` is slow on small arrays

    def __call__(self, standard: Matrix) -> Matrix:
        hidden = np.maximum(standard @ self.hidden + self.hidden_bias, 0)
        scores: Matrix = standard @ self.linear + hidden @ self.output + self.bias
        return scores


class Fed:
    """A network that is given only some of its features. The others take their resting value."""

    def __init__(self, network: Network, given: Sequence[str]) -> None:
        self.network = network
        places = {name: at for at, name in enumerate(given)}
        self._into = np.array([at for at, name in enumerate(network.features) if name in places], np.intp)
        self._from = np.array([places[name] for name in network.features if name in places], np.intp)
        # Having no examples is an ordinary state, in which those features are zero.
        self._rest = np.where(["examples" in name for name in network.features], 0, network.mean).astype(np.float32)
        # What the resting features add is the same every time, so it goes into the biases.
        into, resting = self._into, network.standard(self._rest)
        resting[into] = 0
        self._given = Network(
            [], network.mean[into], network.scale[into], network.linear[into], network.hidden[into],
            network.hidden_bias + resting @ network.hidden, network.output, network.bias + resting @ network.linear,
        )  # fmt: skip

    def standard(self, rows: Matrix) -> Matrix:
        whole = np.tile(self._rest, (len(rows), 1))
        whole[:, self._into] = rows[:, self._from]
        return self.network.standard(whole)

    def __call__(self, rows: Matrix) -> Matrix:
        return self._given(self._given.standard(rows.take(self._from, axis=1)))

    def shares(self, row: Matrix) -> dict[str, float]:
        """What each signal adds to a score, against its average."""
        groups = np.array([name.split(".")[0] for name in self.network.features])
        names = list(dict.fromkeys(groups[self._into]))
        standard = self.standard(row[None])
        without = self.network(standard * (groups != np.array(names)[:, None]))
        return {
            str(name): round(float(gap), 2) for name, gap in zip(names, self.network(standard) - without, strict=True)
        }
