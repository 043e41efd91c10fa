"""Samples of the rays, for drawing them and for finding patterns among the wrong ones."""

import numpy as np

from viewer.base.arrays import Array

#: A pattern is looked for in this many of the wrong rays, and in as many of the right ones.
SAMPLE_SIZE = 300
#: A pattern is believed if it is less likely than this to be chance.
CHANCE = 0.002


def evenly(rows: Array, most: int) -> Array:
    """A sample that is the same every time. It is random, since a stride could fall on one column of a picture."""
    if len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))
