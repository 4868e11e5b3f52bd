"""The numbers that the first layer weighs, and the same weights as they fall on the ports' bits.

A measurement is one feature: its code, times a power of two that gives all features about the same
spread. A weight on it is therefore a weight on each of its bits, doubled from one bit to the next.
A port with more than two categories is a feature for each, which is 1 for that category alone.
A skewed measurement's feature is its rank, which is the sum of a bit for each cut that it reaches.
"""

from __future__ import annotations

import numpy as np

from circuitnet.learn.classifier.ports import Port
from circuitnet.model.encodings import Steps
from circuitnet.model.values import Array


def is_one_hot(port: Port) -> bool:
    """Whether each of the port's categories is a feature."""
    return len(port.items) > 2


def _places(port: Port) -> Array:
    """The binary place of each bit that makes up one of the port's features."""
    if port.cuts or is_one_hot(port):
        return np.zeros(len(port.cuts) or 1, int)
    return np.arange(port.width)


class Features:
    """The features of some ports, in the ports' order. `spread` is their typical deviation."""

    def __init__(self, ports: list[Port]) -> None:
        self._ports = ports
        counts = [len(port.items) if is_one_hot(port) else 1 for port in ports]
        self._columns = np.repeat(np.arange(len(ports)), counts)
        self._is_one_hot = np.array([is_one_hot(port) for port in ports])[self._columns]
        self._categories = np.concatenate([np.arange(count) for count in counts])
        spreads = np.array([port.spread for port in ports])[self._columns]
        self._gains = 2 ** np.rint(np.log2(spreads.max() / spreads)).astype(np.int64)
        self.spread = float(np.mean(spreads * self._gains))
        self._ranked = {
            feature: np.array(ports[column].cuts)
            for feature, column in enumerate(self._columns)
            if ports[column].cuts
        }

    def __len__(self) -> int:
        return len(self._columns)

    def of(self, codes: Array) -> Array:
        """The features `[rows, features]` of the codes `[rows, ports]`."""
        if self._is_one_hot.any():
            codes = codes[:, self._columns]
            codes = np.where(self._is_one_hot, codes == self._categories, codes)
        features: Array = np.multiply(codes, self._gains.astype(np.float32), dtype=np.float32)
        for feature, cuts in self._ranked.items():
            ranks = cuts.searchsorted(codes[:, feature], "right")
            features[:, feature] = ranks * self._gains[feature]
        return features

    def on_bits(self, weights: Array) -> Array:
        """Weights with a row for each feature, as weights with a row for each of their bits."""
        places = [_places(self._ports[column]) for column in self._columns]
        scaled = np.repeat(weights * self._gains[:, None], list(map(len, places)), axis=0)
        return np.asarray(scaled << np.concatenate(places)[:, None])

    def in_user_units(self, weights: Array, biases: Array) -> tuple[Array, Array] | None:
        """The first layer for the measurements themselves, unless it weighs the ranks of some."""
        if self._ranked:
            return None
        lows, steps = np.zeros(len(self._ports)), np.ones(len(self._ports))
        for column, port in enumerate(self._ports):
            if isinstance(encoding := port.encoding, Steps):
                lows[column] = encoding.low
                steps[column] = (encoding.high - encoding.low) / (2**port.width - 1)
        scaled = weights * (self._gains / steps[self._columns])[:, None]
        # Sums are whole, so taking off a half moves each line clear of every code.
        return scaled, biases - 0.5 - lows[self._columns] @ scaled
