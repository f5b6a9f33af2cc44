"""The forward and backward passes of a factorial HMM over whole sequences.

Python takes microseconds a step, which is more than the arithmetic does. Many sequences share that
cost by stepping together. For a few, each pass is instead a banded triangular system that BLAS
solves: the unscaled beliefs x obey x[t] / emissions[t] - x[t - 1] @ transitions = 0.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.linalg.blas import dtbsv

from processors.affect.fhmm import FactorialHMM
from streamer.event import Array

WORTH_A_STEP = 160
"""Sequences × joint states from which stepping together is faster than solving each alone."""
BLOCK = 160
"""The most steps solved at once, before the beliefs are scaled back to a sum of 1."""
BAND_ENTRIES = 100_000
"""Larger models take shorter blocks, so that the system stays in the processor's cache."""
FAINTEST = 1e-200
"""A block ends early where its beliefs fade below this, well before they would lose digits."""


class Batch:
    """Sequences of shape (length ≥ 1, dimensions), laid out to be filtered all at once.

    Rows go by time step, longest sequence first, so those still running are always a prefix.
    """

    def __init__(self, sequences: Sequence[Array]) -> None:
        self._lengths = lengths = np.array([len(sequence) for sequence in sequences])
        sequence = np.repeat(np.arange(len(lengths)), lengths)
        time = np.concatenate([np.arange(length) for length in lengths])
        order = np.lexsort((-lengths[sequence], time))
        self._running = running = np.bincount(time)

        self.observations: Array = np.concatenate(sequences, dtype=float)[order]
        self.sequence: Array = sequence[order]
        """Which sequence each row belongs to."""
        self.as_given: Array = np.argsort(order)
        """The rows of each sequence in turn."""
        self.mean_running = len(order) / len(running)
        self.first = slice(0, len(lengths))
        self.previous: Array = np.arange(len(lengths), len(order)) - np.repeat(
            running[:-1], running[1:]
        )
        """The row that precedes each row after `first`."""

    @cached_property
    def links(self) -> list[tuple[slice, slice]]:
        """For each time step after the first, the rows that lead into it and its own."""
        edges = [0, *np.cumsum(self._running).tolist()]
        return [
            (slice(before, before + end - start), slice(start, end))
            for (before, _), (start, end) in pairwise(pairwise(edges))
        ]

    @cached_property
    def tracks(self) -> Sequence[Array | slice]:
        """The rows of each sequence."""
        if len(self._lengths) == 1:
            return [slice(None)]
        return np.split(self.as_given, self._lengths.cumsum()[:-1])


def log_likelihoods(model: FactorialHMM, batch: Batch) -> Array:
    """log p(sequence) for each sequence of the batch, in the order given."""
    densities, scales = model.densities(batch.observations)
    _, evidence = forward(model, batch, densities.sum(axis=1))
    return np.bincount(batch.sequence, weights=np.log(evidence) + scales)


def forward(model: FactorialHMM, batch: Batch, emissions: Array) -> tuple[Array, Array]:
    """Filtered posteriors (rows, joint states), and each row's probability given those before."""
    beliefs = np.empty_like(emissions)
    evidence = np.empty(len(emissions))
    if solver := _solver(model, batch):
        for rows in batch.tracks:
            beliefs[rows], evidence[rows] = solver.forward(emissions[rows])
        return beliefs, evidence
    for before, step in [(None, batch.first), *batch.links]:
        prior = model.joint_initial if before is None else beliefs[before] @ model.joint_transitions
        joint = prior * emissions[step]
        evidence[step] = total = joint.sum(axis=1)
        np.divide(joint, total[:, None], out=beliefs[step])
    return beliefs, evidence


def smooth(model: FactorialHMM, batch: Batch, beliefs: Array, ratios: Array) -> tuple[Array, Array]:
    """Posteriors given whole sequences, and the expected count of each joint transition.

    `ratios` are the emissions over their row's evidence, and are overwritten.
    """
    future = np.ones_like(beliefs)
    backwards = np.ascontiguousarray(model.joint_transitions.T)
    later = slice(batch.first.stop, None)
    if solver := _solver(model, batch):
        for rows in batch.tracks:
            ratios[rows] = solver.backward(ratios[rows])
        future[batch.previous] = ratios[later] @ backwards
    else:
        for before, step in reversed(batch.links):
            ratios[step] *= future[step]
            np.matmul(ratios[step], backwards, out=future[before])
    return beliefs * future, model.joint_transitions * (beliefs[batch.previous].T @ ratios[later])


class _BandSolver:
    """Both passes over one sequence, in blocks of at most `steps`."""

    def __init__(self, model: FactorialHMM, steps: int) -> None:
        self._initial, self._transitions = model.joint_initial, model.joint_transitions
        states = len(self._initial)
        # BLAS wants each column from its diagonal entry down, so each state's transitions begin
        # one place earlier than the last one's. Only the diagonal entries ever change.
        columns = np.zeros((1, 2 * states * states))
        columns[0, states:].reshape(states, -1)[:, :states] = -self._transitions
        self._band = columns.repeat(steps, axis=0).reshape(steps, states, -1)

    def forward(self, emissions: Array) -> tuple[Array, Array]:
        diagonal = _reciprocal(emissions)
        beliefs, evidence = np.empty_like(emissions), np.empty(len(emissions))
        start, prior = 0, self._initial
        while start < len(emissions):
            joint = self._solve(diagonal[start : start + len(self._band)], prior, backward=False)
            totals = joint.sum(axis=1)
            totals = totals[: np.argmax(totals < FAINTEST) or None]
            end = start + len(totals)
            np.divide(joint[: len(totals)], totals[:, None], out=beliefs[start:end])
            evidence[start:end] = totals
            evidence[start + 1 : end] /= totals[:-1]
            start, prior = end, beliefs[end - 1] @ self._transitions
        return beliefs, evidence

    def backward(self, ratios: Array) -> Array:
        """Each step's `ratios` times the scaled likelihood of all the steps after it."""
        result, future = _reciprocal(ratios), np.ones(len(self._initial))
        for start in reversed(range(0, len(ratios), len(self._band))):
            block = result[start : start + len(self._band)]
            block[:] = self._solve(block, future, backward=True)
            future = self._transitions @ block[0]
        return result

    def _solve(self, diagonal: Array, edge: Array, *, backward: bool) -> Array:
        """`edge` enters at the first step, or if `backward` at the last."""
        band, known = self._band[: len(diagonal)], np.zeros(diagonal.shape)
        band[..., 0] = diagonal
        known[-1 if backward else 0] = edge
        columns = band.reshape(known.size, -1).T
        solved = dtbsv(len(columns) - 1, columns, known.ravel(), lower=True, trans=backward)
        return solved.reshape(known.shape)


def _solver(model: FactorialHMM, batch: Batch) -> _BandSolver | None:
    """None where the sequences had better step together."""
    states = len(model.joint_initial)
    if batch.mean_running * states >= WORTH_A_STEP:
        return None
    steps = min(BLOCK, BAND_ENTRIES // (2 * states**2), len(batch.observations))
    return _BandSolver(model, steps)


def _reciprocal(values: Array) -> Array:
    return 1 / np.maximum(values, np.finfo(float).tiny)
