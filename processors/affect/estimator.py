"""Factorial HMMs on plain arrays, with scikit-learn's conventions but no need of it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from processors.affect import em
from processors.affect.fhmm import FactorialHMM
from processors.affect.sequences import Batch, forward, log_likelihoods, smooth
from streamer.event import Array


@dataclass(eq=False)
class _Estimator:
    n_chains: int = 2
    n_states: int = 3
    n_mix: int = 1
    n_iter: int = 30
    tol: float = 1e-3
    random_state: int = 0

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return asdict(self)

    def set_params(self, **params: Any) -> Self:
        if unknown := params.keys() - self.get_params().keys():
            raise ValueError(f"{type(self).__name__} has no parameter {min(unknown)}.")
        vars(self).update(params)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags  # only scikit-learn calls this

        classifier = isinstance(self, FHMMClassifier)
        return Tags("classifier" if classifier else None, TargetTags(required=classifier))

    def _learn_scale(self, sequences: list[Array]) -> None:
        self.mean_, self.scale_ = standardisation(sequences)

    def _batch(self, sequences: Sequence[Array]) -> Batch:
        if not hasattr(self, "mean_"):
            raise ValueError(f"Call fit before using this {type(self).__name__}.")
        if sequences[0].shape[1] != len(self.mean_):
            raise ValueError(
                f"X has {sequences[0].shape[1]} features, but was fitted with {len(self.mean_)}."
            )
        return Batch([(sequence - self.mean_) / self.scale_ for sequence in sequences])

    def _fit(self, sequences: Sequence[Array]) -> FactorialHMM:
        if min(self.n_chains, self.n_states, self.n_mix) < 1:
            raise ValueError("n_chains, n_states and n_mix must each be at least 1.")
        return em.fit(
            self._batch(sequences),
            chains=self.n_chains,
            states=self.n_states,
            components=self.n_mix,
            seed=self.random_state,
            iterations=self.n_iter,
            tolerance=self.tol,
        )


class FHMM(_Estimator):
    """A factorial HMM: `n_chains` chains of `n_states` states, and `n_mix` Gaussians.

    `X` has shape (samples, features). As in hmmlearn, it holds several sequences end to end if
    their `lengths` are given. EM stops after `n_iter` rounds, or once it gains less than `tol`
    nats per sample. `model_` holds the parameters, for `X` less `mean_` and over `scale_`.
    """

    def fit(self, X: ArrayLike, lengths: Sequence[int] | None = None) -> Self:
        sequences = _split(X, lengths)
        self._learn_scale(sequences)
        self.model_ = self._fit(sequences)
        return self

    def score(self, X: ArrayLike, lengths: Sequence[int] | None = None) -> float:
        """The log-likelihood of `X`, in its own units."""
        batch = self._batch(_split(X, lengths))
        rescaling = len(batch.observations) * np.log(self.scale_).sum()
        return float(log_likelihoods(self.model_, batch).sum() - rescaling)

    def filter(self, X: ArrayLike, lengths: Sequence[int] | None = None) -> Array:
        """Each state's probability given the samples so far: shape (samples, chains, states)."""
        return self._posteriors(_split(X, lengths), smoothed=False)

    def predict_proba(self, X: ArrayLike, lengths: Sequence[int] | None = None) -> Array:
        """Each state's probability given the whole sequence: shape (samples, chains, states)."""
        return self._posteriors(_split(X, lengths), smoothed=True)

    def predict(self, X: ArrayLike, lengths: Sequence[int] | None = None) -> Array:
        """Each chain's most probable state at each sample: shape (samples, chains)."""
        return self.predict_proba(X, lengths).argmax(axis=-1)

    def _posteriors(self, sequences: list[Array], *, smoothed: bool) -> Array:
        batch, model = self._batch(sequences), self.model_
        emissions = model.densities(batch.observations)[0].sum(axis=1)
        joint, evidence = forward(model, batch, emissions)
        if smoothed:
            joint, _ = smooth(model, batch, joint, emissions / evidence[:, None])
        return (joint[batch.as_given] @ model.membership).reshape(-1, *model.initial.shape)


class FHMMClassifier(_Estimator):
    """Labels whole sequences by one `FHMM` per class, with equal priors.

    `X` is a list of arrays of shape (length, features). The parameters are those of `FHMM`.
    """

    def fit(self, X: Sequence[ArrayLike], y: ArrayLike) -> Self:
        sequences, labels = _checked(X), np.asarray(y)
        if labels.shape != (len(sequences),):
            raise ValueError(f"y must hold one label for each of the {len(sequences)} sequences.")
        self._learn_scale(sequences)
        self.classes_ = np.unique(labels)
        self.models_ = [
            self._fit([sequences[index] for index in np.flatnonzero(labels == label)])
            for label in self.classes_
        ]
        return self

    def predict_proba(self, X: Sequence[ArrayLike]) -> Array:
        """Shape (sequences, classes). Not calibrated: long sequences give nearly 0 or 1."""
        batch = self._batch(_checked(X))
        logs = np.column_stack([log_likelihoods(model, batch) for model in self.models_])
        return np.exp(logs - np.logaddexp.reduce(logs, axis=1, keepdims=True))

    def predict(self, X: Sequence[ArrayLike]) -> Array:
        chosen = self.predict_proba(X).argmax(axis=1)
        return self.classes_[chosen]

    def score(self, X: Sequence[ArrayLike], y: ArrayLike) -> float:
        """The share of sequences labelled correctly."""
        return float(np.mean(self.predict(X) == np.asarray(y)))


def standardisation(sequences: Sequence[Array]) -> tuple[Array, Array]:
    """Each feature's mean and standard deviation, or 1 for a feature that never moves."""
    rows = np.concatenate(sequences)
    return rows.mean(axis=0), np.where(np.ptp(rows, axis=0) > 0, rows.std(axis=0), 1.0)


def _split(X: ArrayLike, lengths: Sequence[int] | None) -> list[Array]:
    (rows,) = _checked([X])
    if lengths is None:
        return [rows]
    if sum(lengths) != len(rows) or min(lengths) < 1:
        raise ValueError(f"lengths must be positive and add up to the {len(rows)} rows of X.")
    return np.split(rows, np.cumsum(lengths)[:-1])


def _checked(X: Sequence[ArrayLike]) -> list[Array]:
    sequences = [np.asarray(sequence, dtype=float) for sequence in X]
    if not sequences or any(sequence.ndim != 2 or not sequence.size for sequence in sequences):
        raise ValueError("Each sequence must have shape (samples, features), and not be empty.")
    if len({sequence.shape[1] for sequence in sequences}) > 1:
        raise ValueError("Every sequence must have the same number of features.")
    if not all(np.isfinite(sequence).all() for sequence in sequences):
        raise ValueError("X holds NaN or infinity. Drop those rows first.")
    return sequences
