"""The eight PCA measures of Lee et al. (2014, sections 3.1 and 3.3), for many windows at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from processors.entrainment.measures import PCA
from streamer.event import Array

EXPLAINED = 0.95
VARIANCE_FLOOR = 1e-6
"""The least share of variance on any axis: 35 words leave one of 35 axes with none."""


@dataclass(frozen=True)
class Spaces:
    """Windows of words, each with two sets of axes: its own, then its speaker's global ones."""

    covariance: Array
    """Shape (windows, 1, features, features), with a trace of 1."""
    axes: Array
    """Shape (windows, 2, features, features): columns, by the window's falling variance on them."""
    shares: Array
    """Shape (windows, 2, features): the window's share of variance on each axis."""

    @classmethod
    def of(cls, windows: Array, global_axes: Array) -> Self:
        """From normalised features, shape (windows, words, features)."""
        centred = windows - windows.mean(axis=1, keepdims=True)
        covariance = centred.mT @ centred
        total = covariance.trace(axis1=1, axis2=2)
        covariance /= np.where(total > 0, total, 1)[:, None, None]
        variances, own_axes = np.linalg.eigh(covariance)
        on_global = _variances_on(global_axes, covariance)
        order = np.argsort(-on_global, axis=1, kind="stable")
        return cls(
            covariance[:, None],
            np.stack([own_axes[..., ::-1], global_axes.T[order].mT], axis=1),
            _floored(np.stack([variances[:, ::-1], -np.sort(-on_global, axis=1)], axis=1)),
        )

    @classmethod
    def stack(cls, parts: Sequence["Spaces"]) -> Self:
        return cls(
            np.concatenate([part.covariance for part in parts]),
            np.concatenate([part.axes for part in parts]),
            np.concatenate([part.shares for part in parts]),
        )

    def __getitem__(self, windows: Array | slice | list[int]) -> "Spaces":
        return Spaces(self.covariance[windows], self.axes[windows], self.shares[windows])


def principal_axes(covariance: Array) -> Array:
    return np.linalg.eigh(covariance).eigenvectors


def compare(speaker: Spaces, partner: Spaces, *, components_of_first: bool = False) -> Array:
    """The measures in the order of `measures.PCA`, shape (8, pairs). One window pairs with many.

    With `components_of_first`, every pair keeps as many components as the first pair needs.
    """
    kept = np.maximum(components(speaker.shares), components(partner.shares))
    unweighted, weighted = symmetric(speaker, partner, kept[:1] if components_of_first else kept)
    values = [unweighted, weighted, toward(speaker, partner), toward(partner, speaker)]
    return np.stack(values, axis=2).reshape(-1, len(PCA)).T


def components(shares: Array) -> Array:
    """How many leading axes explain 95% of the variance."""
    return 1 + (shares.cumsum(axis=-1) < EXPLAINED).sum(axis=-1)


def symmetric(first: Spaces, second: Spaces, kept: Array) -> tuple[Array, Array]:
    """Equations 6 and 7, over the `kept` leading axes."""
    leading = (np.arange(first.shares.shape[-1]) < kept[..., None]).astype(float)
    squared_cosines = np.square(first.axes.mT @ second.axes)
    ours, theirs = first.shares * leading, second.shares * leading

    def total(rows: Array, columns: Array) -> Array:
        return (rows[..., None, :] @ squared_cosines @ columns[..., None])[..., 0, 0]

    return total(leading, leading), total(ours, theirs) / (ours * theirs).sum(axis=-1)


def toward(mover: Spaces, model: Spaces) -> Array:
    """Equations 8 to 12: the symmetric KL divergence of the two windows on `model`'s axes."""
    projected = _floored(_variances_on(model.axes, mover.covariance))
    return ((projected - model.shares) * np.log(projected / model.shares)).sum(axis=-1) / 2


def _variances_on(axes: Array, covariance: Array) -> Array:
    return np.einsum("...ij,...ij->...j", covariance @ axes, axes)


def _floored(variances: Array) -> Array:
    shares = np.maximum(variances, VARIANCE_FLOOR)
    return shares / shares.sum(axis=-1, keepdims=True)
