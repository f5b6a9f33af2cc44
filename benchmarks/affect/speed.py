"""EM for a factorial HMM against hmmlearn's for the HMM on the product of its chains."""

import time
from collections.abc import Callable
from functools import partial
from itertools import islice

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.measures_common import print_table
from processors.affect.em import PSEUDO_COUNT, VARIANCE_FLOOR, improve, initialise
from processors.affect.fhmm import FactorialHMM
from processors.affect.sequences import Batch
from streamer.event import Array

ITERATIONS = 10
MEASURES = 8
SIZES = [(1, 10), (1, 100), (1, 1000), (1, 5000), (10, 200), (140, 40)]
"""Sequences and their turns. A minute has about ten, and Lee et al. had 140 sequences a class."""
STATES = (3, 5, 7)


def speed() -> None:
    """CPU time on one thread for the same rounds of EM, from the same start."""

    def cell(ours: float, theirs: float) -> str:
        return f"{1000 * ours / ITERATIONS:.2f} ms, {theirs / ours:.1f}×"

    print_table(
        ["Sequences × turns", *(f"{states} × {states} states" for states in STATES)],
        [
            [f"{count} × {length}", *(cell(*em_seconds(count, length, n)) for n in STATES)]
            for count, length in SIZES
        ],
    )


def em_seconds(count: int, length: int, states: int) -> tuple[float, float]:
    """Our CPU time and hmmlearn's, for `ITERATIONS` rounds."""
    steps = np.random.default_rng(0).normal(size=(count, length + 4, MEASURES))
    sequences = np.lib.stride_tricks.sliding_window_view(steps, 5, axis=1).sum(-1) / 5**0.5
    start = initialise(Batch(list(sequences)), chains=2, states=states, components=1, seed=0)
    with threadpool_limits(1):
        ours = _best_time(partial(_ours, start, sequences))
        theirs = _best_time(partial(_hmmlearn, start, sequences))
    return ours, theirs


def _ours(start: FactorialHMM, sequences: Array) -> None:
    list(islice(improve(start, Batch(list(sequences))), ITERATIONS + 1))


def _hmmlearn(start: FactorialHMM, sequences: Array) -> None:
    from hmmlearn.hmm import GaussianHMM

    peer = GaussianHMM(
        len(start.joint_initial),
        covariance_type="tied",
        n_iter=ITERATIONS,
        tol=-np.inf,
        init_params="",
        # Without priors, a state that a short sequence never visits becomes NaN.
        means_weight=PSEUDO_COUNT,
        transmat_prior=1 + PSEUDO_COUNT,
        covars_prior=VARIANCE_FLOOR * np.eye(MEASURES),
        implementation="scaling",  # the faster of its two
    )
    peer.startprob_, peer.transmat_ = start.joint_initial, start.joint_transitions
    peer.means_, peer.covars_ = start.means[0], start.covariance
    peer.fit(np.concatenate(sequences), [len(sequence) for sequence in sequences])


def _best_time(work: Callable[[], None]) -> float:
    times = []
    for _ in range(2):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)
