"""Training the small network that turns a turn's frames into emotion scores."""

from collections.abc import Sequence
from copy import deepcopy
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from dyadscope.training.affect.clips import Take
from processors.affect.cues import VoiceCues

UNITS = 64
EPOCHS = 12
LEARNING_RATE = 2e-3
INPUT_DROPOUT = 0.15
UNIT_DROPOUT = 0.1
UNCENTRED_WEIGHT = 0.5
"""Of the loss on raw scores, beside 1 for scores less the take's mean neutral score."""


class _Example(NamedTuple):
    """One take, which is one batch."""

    frames: Tensor
    pooling: Tensor
    """Shape (clips, frames): each row averages one clip."""
    emotions: Tensor
    """0 is neutral."""


class _Network(nn.Module):
    def __init__(self, width: int, emotions: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(width, UNITS)
        self.output = nn.Linear(UNITS, emotions)
        self.centred_bias = nn.Parameter(torch.zeros(emotions))

    def forward(self, example: _Example) -> Tensor:
        # Dropping whole columns of weights costs far less than dropping from every frame.
        kept = functional.dropout(torch.ones(self.hidden.in_features), INPUT_DROPOUT, self.training)
        units = functional.linear(
            example.frames.float(), self.hidden.weight * kept, self.hidden.bias
        )
        pooled = (example.pooling @ units.relu()).clamp(min=1e-6).sqrt()
        scores = self.output(functional.dropout(pooled, UNIT_DROPOUT, self.training))

        def loss(logits: Tensor) -> Tensor:
            return functional.cross_entropy(logits, example.emotions, label_smoothing=0.1)

        neutral = scores[example.emotions == 0].mean(dim=0)
        return loss(scores - neutral + self.centred_bias) + UNCENTRED_WEIGHT * loss(scores)


def train_head(
    takes: Sequence[Take],
    held_out: Sequence[Take],
    *,
    emotions: Sequence[str],
    encoder: str,
    layers: Sequence[int],
    seed: int,
) -> VoiceCues:
    """The network of the epoch that did best on `held_out`.

    `emotions` begins with neutral, and the cues are the log-odds of each other one against it.
    """
    sample = np.concatenate([clip[:: 1 + len(clip) // 2] for take in takes for clip in take.frames])
    mean = torch.from_numpy(sample.mean(axis=0, dtype=np.float32))
    scale = torch.from_numpy(sample.std(axis=0, dtype=np.float32) + 1e-6)

    def prepare(take: Take) -> _Example:
        frames = (torch.from_numpy(np.concatenate(take.frames)).float() - mean) / scale
        pooling = torch.block_diag(*(torch.full((1, len(f)), 1 / len(f)) for f in take.frames))
        labels = torch.tensor([emotions.index(clip.emotion) for clip in take.clips])
        return _Example(frames.half(), pooling, labels)

    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        network = _Network(len(mean), len(emotions))
        network = _descend(network, [*map(prepare, takes)], [*map(prepare, held_out)])
    with torch.no_grad():
        hidden, output = network.hidden.weight / scale, network.output
        return VoiceCues(
            encoder=encoder,
            layers=list(layers),
            hidden=hidden.T.numpy(),
            hidden_bias=(network.hidden.bias - hidden @ mean).numpy(),
            output=(output.weight[1:] - output.weight[0]).T.numpy(),
            output_bias=(output.bias[1:] - output.bias[0]).numpy(),
        )


def averaged(heads: Sequence[VoiceCues]) -> VoiceCues:
    """One wider network, whose cues are the mean of those of `heads`."""
    return VoiceCues(
        encoder=heads[0].encoder,
        layers=heads[0].layers,
        hidden=np.hstack([head.hidden for head in heads]),
        hidden_bias=np.hstack([head.hidden_bias for head in heads]),
        output=np.vstack([head.output for head in heads]) / len(heads),
        output_bias=np.mean([head.output_bias for head in heads], axis=0),
    )


def _descend(network: _Network, examples: list[_Example], held_out: list[_Example]) -> _Network:
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, LEARNING_RATE, total_steps=EPOCHS * len(examples), pct_start=0.15
    )
    best, least = network, np.inf
    for _ in range(EPOCHS):
        network.train()
        for index in torch.randperm(len(examples)).tolist():
            optimiser.zero_grad()
            network(examples[index]).backward()
            optimiser.step()
            schedule.step()
        network.eval()
        with torch.no_grad():
            loss = sum(float(network(example)) for example in held_out)
        if loss < least:
            best, least = deepcopy(network), loss
    return best
