"""Factorial hidden Markov models (Ghahramani and Jordan 1997) with exact inference.

Independent Markov chains meet in the observation, a mixture of Gaussians whose means are sums of
one vector per chain. One chain is a plain HMM. Inference runs on the product of the chains, whose
joint states are numbered with the last chain varying fastest.
"""

from dataclasses import dataclass
from functools import cache, cached_property, reduce
from itertools import product

import numpy as np

from streamer.event import Array


@dataclass(frozen=True)
class FactorialHMM:
    initial: Array
    """Shape (chains, states)."""
    transitions: Array
    """Shape (chains, states, states), from row to column."""
    mixture: Array
    """Each component's probability in each joint state: shape (components, states ** chains)."""
    contributions: Array
    """What each chain's state adds to the mean: shape (components, chains, states, dimensions)."""
    covariance: Array
    """Shared by all states and components: shape (dimensions, dimensions)."""

    @property
    def membership(self) -> Array:
        """One-hot chain states of each joint state: shape (joint states, chains × states)."""
        return _membership(*self.initial.shape)

    @cached_property
    def joint_initial(self) -> Array:
        return reduce(np.multiply.outer, self.initial).ravel()

    @cached_property
    def joint_transitions(self) -> Array:
        # The Kronecker product. On a short sequence, np.kron's overhead is a tenth of EM's time.
        chains, states = self.initial.shape
        pairs = reduce(np.multiply.outer, self.transitions)
        sources_first = pairs.transpose(*range(0, 2 * chains, 2), *range(1, 2 * chains, 2))
        return sources_first.reshape(states**chains, -1)

    @cached_property
    def means(self) -> Array:
        """Shape (components, joint states, dimensions)."""
        components, *_, dimensions = self.contributions.shape
        return self.membership @ self.contributions.reshape(components, -1, dimensions)

    @cached_property
    def _log_density_terms(self) -> tuple[Array, Array, Array]:
        """The quadratic, linear and constant terms of log(mixture × Gaussian)."""
        precision = np.linalg.inv(self.covariance)
        means = self.means.reshape(self.mixture.size, -1)
        linear = means @ precision
        normaliser = np.linalg.slogdet(2 * np.pi * self.covariance).logabsdet
        constant = np.log(self.mixture.ravel()) - 0.5 * ((linear * means).sum(1) + normaliser)
        return -0.5 * precision, linear.T, constant

    def densities(self, observations: Array) -> tuple[Array, Array]:
        """p(observation, component | joint state) for observations of shape (n, dimensions).

        Returns values of shape (n, components, joint states), scaled so that each observation's
        largest is 1, and the log of each scale.
        """
        quadratic, linear, constant = self._log_density_terms
        logs = observations @ linear
        logs += constant
        peaks = logs[np.arange(len(logs)), logs.argmax(axis=1)]  # faster than max on short rows
        logs -= peaks[:, None]
        scaled = np.exp(logs, out=logs).reshape(len(observations), *self.mixture.shape)
        return scaled, peaks + np.einsum("nd,nd->n", observations @ quadratic, observations)

    def step(
        self, belief: Array | None, observation: Array, *, weight: Array | float = 1.0
    ) -> tuple[Array, Array]:
        """One step of the forward filter, for any leading shape; `belief` is None at first.

        Returns the posterior over joint states, and log p(observation | earlier observations).
        A `weight` below 1 moves the belief only that share of the way.
        """
        *leading, dimensions = observation.shape
        densities, scales = self.densities(observation.reshape(-1, dimensions))
        prior = self.joint_initial if belief is None else belief @ self.joint_transitions
        joint = prior * densities.sum(axis=1).reshape(*leading, -1)
        evidence, share = joint.sum(axis=-1), np.expand_dims(weight, -1)
        posterior = share * joint / evidence[..., None] + (1 - share) * prior
        return posterior, np.log(evidence) + scales.reshape(leading)


@cache
def _membership(chains: int, states: int) -> Array:
    joint = np.array(list(product(range(states), repeat=chains)))
    membership = np.eye(states)[joint].reshape(len(joint), -1)
    membership.flags.writeable = False
    return membership
