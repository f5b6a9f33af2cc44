"""Fitting a factorial HMM by exact expectation-maximisation."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from processors.affect.fhmm import FactorialHMM
from processors.affect.sequences import Batch, forward, log_likelihoods, smooth
from streamer.event import Array

VARIANCE_FLOOR = 1e-3
"""The least variance in any direction, for observations scaled to about unit variance."""
PSEUDO_COUNT = 1e-8
"""Keeps unvisited states defined and every probability above zero."""


def fit(
    batch: Batch,
    *,
    chains: int,
    states: int,
    components: int,
    seed: int,
    iterations: int = 30,
    tolerance: float = 1e-3,
    held_out: Batch | None = None,
) -> FactorialHMM:
    """Run EM until it gains less than `tolerance` nats per observation.

    The gain is measured on `held_out` if that is given, which stops before overfitting does harm.
    """
    best = initialise(batch, chains=chains, states=states, components=components, seed=seed)
    best_score = -np.inf
    for model, total in islice(improve(best, batch), iterations + 1):
        if held_out is None:
            score = total / len(batch.observations)
        else:
            score = log_likelihoods(model, held_out).sum() / len(held_out.observations)
        if score < best_score + tolerance:
            return model if score > best_score else best
        best, best_score = model, score
    return best


def initialise(
    batch: Batch, *, chains: int, states: int, components: int, seed: int
) -> FactorialHMM:
    """Each chain, then the mixture, takes k-means centres of what those before left unexplained."""
    generator = np.random.default_rng(seed)
    residuals = batch.observations
    centres = []
    for count in [states] * chains + [components]:
        found, residuals = _cluster(residuals, count, generator)
        centres.append(found)
    offsets = centres.pop()[:, None, None] / chains
    spread = batch.observations - batch.observations.mean(axis=0)
    # Halfway to the total covariance, so that the first assignments stay soft.
    scatter = (residuals.T @ residuals + spread.T @ spread) / (2 * len(residuals))
    return FactorialHMM(
        initial=np.full((chains, states), 1 / states),
        transitions=np.tile((np.eye(states) + 1 / states) / 2, (chains, 1, 1)),
        mixture=np.full((components, states**chains), 1 / components),
        contributions=np.array(centres) + offsets,
        covariance=_floored(scatter),
    )


def improve(model: FactorialHMM, batch: Batch) -> Iterator[tuple[FactorialHMM, float]]:
    """`model` and then each EM update of it, without end, with the batch's log-likelihood."""
    while True:
        densities, scales = model.densities(batch.observations)
        emissions = densities.sum(axis=1)
        beliefs, evidence = forward(model, batch, emissions)
        yield model, float(np.log(evidence).sum() + scales.sum())

        posteriors, moves = smooth(model, batch, beliefs, emissions / evidence[:, None])
        densities *= (posteriors / np.maximum(emissions, np.finfo(float).tiny))[:, None]
        model = _maximise(model, batch, densities, posteriors[batch.first].sum(axis=0), moves)


def _maximise(
    model: FactorialHMM, batch: Batch, responsibilities: Array, starts: Array, moves: Array
) -> FactorialHMM:
    observations, membership = batch.observations, model.membership
    chains, states = model.initial.shape
    counts = responsibilities.sum(axis=0)
    sums = responsibilities.reshape(len(observations), -1).T @ observations

    # Weighted least squares per component. A shift can move between chains, hence the ridge.
    gram = (membership.T * counts[:, None]) @ membership + PSEUDO_COUNT * np.eye(chains * states)
    contributions = np.linalg.solve(gram, membership.T @ sums.reshape(*counts.shape, -1))
    means = (membership @ contributions).reshape(sums.shape)
    cross = sums.T @ means
    scatter = observations.T @ observations - cross - cross.T + (means.T * counts.ravel()) @ means

    by_chain = (membership.T @ moves @ membership).reshape(chains, states, chains, states)
    return FactorialHMM(
        initial=_normalised((starts @ membership).reshape(chains, states), axis=1),
        transitions=_normalised(np.einsum("cicj->cij", by_chain), axis=2),
        mixture=_normalised(counts, axis=0),
        contributions=contributions.reshape(model.contributions.shape),
        covariance=_floored(scatter / len(observations)),
    )


def _normalised(counts: Array, *, axis: int) -> Array:
    counts = counts + PSEUDO_COUNT
    return counts / counts.sum(axis=axis, keepdims=True)


def _floored(covariance: Array) -> Array:
    # Clipping eigenvalues is the constrained maximum, so unlike a ridge it keeps EM monotone.
    variances, axes = np.linalg.eigh(covariance)
    return (axes * np.maximum(variances, VARIANCE_FLOOR)) @ axes.T


def _cluster(points: Array, count: int, generator: np.random.Generator) -> tuple[Array, Array]:
    """Centres after a few rounds of k-means, and each point less its centre."""
    centres = points[generator.choice(len(points), count, replace=len(points) < count)]
    for _ in range(5):
        nearest = (points @ centres.T - 0.5 * (centres**2).sum(axis=1)).argmax(axis=1)
        members = np.eye(count)[nearest]
        sizes = members.sum(axis=0)[:, None]
        centres = np.where(sizes > 0, members.T @ points / np.maximum(sizes, 1), centres)
    return centres, points - centres[nearest]
