from dataclasses import replace
from itertools import islice, pairwise, permutations, product

import numpy as np
import pytest
from hmmlearn.hmm import GaussianHMM
from scipy.stats import multivariate_normal

from processors.affect import sequences as passes
from processors.affect.em import fit, improve, initialise
from processors.affect.fhmm import FactorialHMM
from processors.affect.sequences import Batch, log_likelihoods


@pytest.fixture(params=[0, np.inf], ids=["stepping together", "solving each"])
def either_way(request, monkeypatch):
    monkeypatch.setattr(passes, "WORTH_A_STEP", request.param)


def random_model(generator, chains, states, components, dimensions=2):
    root = generator.normal(size=(dimensions, dimensions))
    return FactorialHMM(
        initial=generator.dirichlet(np.ones(states), chains),
        transitions=generator.dirichlet(np.ones(states), (chains, states)),
        mixture=generator.dirichlet(np.ones(components), states**chains).T,
        contributions=generator.normal(size=(components, chains, states, dimensions)),
        covariance=root @ root.T + np.eye(dimensions),
    )


def enumerate_paths(model, observations):
    """The joint probability of the observations with every path, straight from the definition."""
    chains, states = model.initial.shape
    joint_states = list(product(range(states), repeat=chains))
    emission = {
        state: sum(
            weights[number]
            * multivariate_normal(parts[range(chains), state].sum(0), model.covariance)
            .pdf(observations)
            .reshape(-1)
            for weights, parts in zip(model.mixture, model.contributions, strict=True)
        )
        for number, state in enumerate(joint_states)
    }
    return {
        path: model.initial[range(chains), path[0]].prod()
        * np.prod([model.transitions[range(chains), a, b] for a, b in pairwise(path)])
        * np.prod([emission[state][time] for time, state in enumerate(path)])
        for path in product(joint_states, repeat=len(observations))
    }


def sample(model, length, generator):
    chains, states = model.initial.shape
    rows, means = model.initial, []
    for _ in range(length):
        state = (generator.random((chains, 1)) > rows.cumsum(axis=1)).sum(axis=1)
        weights = model.mixture[:, np.ravel_multi_index(state, [states] * chains)]
        component = (generator.random() > weights.cumsum()).sum()
        means.append(model.contributions[component, range(chains), state].sum(axis=0))
        rows = model.transitions[range(chains), state]
    return means + generator.multivariate_normal(0 * means[0], model.covariance, length)


@pytest.mark.parametrize("shape", [(1, 4, 1), (1, 3, 3), (2, 2, 2), (2, 3, 1), (3, 2, 2)])
def test_filtering_equals_enumeration(shape, either_way):
    generator = np.random.default_rng(shape)
    model = random_model(generator, *shape)
    observations = 2 * generator.normal(size=(3, 2))
    belief, total, expected_totals = None, 0.0, []
    for length in (1, 2, 3):
        belief, gain = model.step(belief, observations[length - 1])
        total += gain
        paths = enumerate_paths(model, observations[:length])
        by_last_state = np.reshape(list(paths.values()), (-1, len(belief))).sum(axis=0)
        np.testing.assert_allclose(belief, by_last_state / by_last_state.sum(), rtol=1e-9)
        expected_totals.append(np.log(by_last_state.sum()))
        assert total == pytest.approx(expected_totals[-1], rel=1e-10)

    ragged = Batch([observations[:length] for length in (2, 1, 3, 2)])
    np.testing.assert_allclose(
        log_likelihoods(model, ragged), np.take(expected_totals, [1, 0, 2, 1])
    )


def test_an_em_step_counts_transitions_as_enumeration_does(either_way):
    generator = np.random.default_rng(0)
    model = random_model(generator, 2, 2, 2)
    sequences = [generator.normal(size=(length, 2)) for length in (3, 1, 4)]
    starts, moves = np.zeros((2, 2)), np.zeros((2, 2, 2))
    for sequence in sequences:
        paths = enumerate_paths(model, sequence)
        total = sum(paths.values())
        for path, probability in paths.items():
            starts[[0, 1], path[0]] += probability / total
            for a, b in pairwise(path):
                moves[[0, 1], a, b] += probability / total

    _, (updated, _) = islice(improve(model, Batch(sequences)), 2)
    np.testing.assert_allclose(updated.initial, starts / 3, atol=1e-7)
    np.testing.assert_allclose(updated.transitions, moves / moves.sum(2, keepdims=True), atol=1e-7)


@pytest.mark.parametrize("surprising", [False, True])
def test_long_sequences_agree_with_hmmlearn_in_logarithms(surprising, either_way):
    generator = np.random.default_rng(4)
    model, spread = random_model(generator, 2, 3, 1), 2
    if surprising:  # every step breaks a near certainty, so a block's product would underflow
        stay = np.tile(np.eye(3) * (1 - 3e-12) + 1e-12, (2, 1, 1))
        model, spread = replace(model, transitions=stay), 2000
    lengths = [passes.BLOCK, 2 * passes.BLOCK + 1, 1, 50]
    sequences = [spread * generator.normal(size=(length, 2)) for length in lengths]
    peer = GaussianHMM(9, covariance_type="tied", implementation="log")
    peer.startprob_, peer.transmat_ = model.joint_initial, model.joint_transitions
    peer.means_, peer.covars_ = model.means[0], model.covariance

    batch = Batch(sequences)
    np.testing.assert_allclose(log_likelihoods(model, batch), [*map(peer.score, sequences)], 1e-11)
    emissions = model.densities(batch.observations)[0].sum(axis=1)
    beliefs, evidence = passes.forward(model, batch, emissions)
    posteriors, _ = passes.smooth(model, batch, beliefs, emissions / evidence[:, None])
    expected = peer.predict_proba(np.concatenate(sequences), lengths)
    np.testing.assert_allclose(posteriors[batch.as_given], expected, atol=1e-6)


@pytest.mark.parametrize("seed", range(20))
def test_em_never_lowers_the_likelihood(seed):
    generator = np.random.default_rng(seed)
    chains, states, components = generator.integers([1, 2, 1], [3, 8, 5])
    lengths = generator.integers(1, 40, generator.integers(1, 8))
    sequences = [generator.standard_t(3, (length, 3)) for length in lengths]
    if seed % 4 == 0:
        sequences = [sequence * [1, 0, 1] for sequence in sequences]  # a measure that never moves
    batch = Batch(sequences)
    start = initialise(batch, chains=chains, states=states, components=components, seed=seed)
    totals = [total for _, total in islice(improve(start, batch), 25)]
    assert np.diff(totals).min() > -1e-4
    assert totals[-1] > totals[0]


def test_em_recovers_planted_chains():
    generator = np.random.default_rng(0)
    planted = FactorialHMM(
        initial=np.full((2, 3), 1 / 3),
        transitions=np.array([0.85 * np.eye(3) + 0.05, 0.7 * np.roll(np.eye(3), 1, 1) + 0.1]),
        mixture=np.ones((1, 9)),
        contributions=np.array([[4 * np.eye(3), 1.5 * np.eye(3)[::-1] * [1, -1, 1]]]),
        covariance=0.1 * np.eye(3) + 0.03,
    )
    batch = Batch([sample(planted, 80, generator) for _ in range(40)])
    fits = [fit(batch, chains=2, states=3, components=1, seed=seed) for seed in range(5)]
    found = max(fits, key=lambda model: log_likelihoods(model, batch).sum())

    # States and chains may come back in any order; the joint states must match one to one.
    order = np.linalg.norm(planted.means[0][:, None] - found.means[0], axis=2).argmin(axis=1)
    np.testing.assert_allclose(found.means[0][order], planted.means[0], atol=0.06)
    recovered = found.joint_transitions[np.ix_(order, order)]
    np.testing.assert_allclose(recovered, planted.joint_transitions, atol=0.04)
    np.testing.assert_allclose(found.covariance, planted.covariance, atol=0.01)


def test_em_recovers_a_planted_mixture():
    generator = np.random.default_rng(1)
    planted = FactorialHMM(
        initial=np.array([[0.5, 0.5]]),
        transitions=np.array([[[0.9, 0.1], [0.2, 0.8]]]),
        mixture=np.array([[0.7, 0.4], [0.3, 0.6]]),
        contributions=np.array([[[[-4.0, 1], [4, 1]]], [[[-4, -1], [4, -2]]]]),
        covariance=0.1 * np.eye(2),
    )
    batch = Batch([sample(planted, 100, generator) for _ in range(20)])
    fits = [fit(batch, chains=1, states=2, components=2, seed=seed) for seed in range(5)]
    found = max(fits, key=lambda model: log_likelihoods(model, batch).sum())

    def table(model):
        return np.column_stack([model.means.reshape(4, 2), model.mixture.ravel()])

    errors = [
        abs(table(found)[list(rows)] - table(planted)).max() for rows in permutations(range(4))
    ]
    assert min(errors) < 0.06


def test_early_stopping_protects_held_out_likelihood():
    generator = np.random.default_rng(2)
    train, held_out, test = (Batch(list(generator.normal(size=(4, 20, 3)))) for _ in range(3))
    shape = {"chains": 2, "states": 6, "components": 3, "seed": 0}
    stopped, overfitted = fit(train, **shape, held_out=held_out), fit(train, **shape)
    assert log_likelihoods(stopped, test).sum() > log_likelihoods(overfitted, test).sum() + 50


def test_a_wild_observation_leaves_the_filter_finite():
    model = random_model(np.random.default_rng(3), 2, 3, 2)
    belief, gain = model.step(None, np.array([1e6, -1e6]))
    assert np.isfinite(gain)
    assert belief.sum() == pytest.approx(1)
