"""Whisper's encoder, run on a clip's real length rather than padded to 30 s."""

from collections.abc import Callable, Collection
from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn import functional

from processors.encoder.base import Encoder
from processors.encoder.files import EncoderFiles
from processors.encoder.spectrum import MelPower, slaney_corners
from processors.encoder.tensors import read_torch_file

DYNAMIC_RANGE = 8.0
"""In bels below the clip's peak. The floor follows the peak, so a gain shifts every bin alike."""


class WhisperEncoder(Encoder):
    """Layer 0 is the convolution stem before positions are added, so it hears no context.

    Attributes are named as the published tensors are.
    """

    def __init__(self, name: str, layers: Collection[int], files: EncoderFiles) -> None:
        config = files.config
        width, bands, depth = config["d_model"], config["num_mel_bins"], config["encoder_layers"]
        super().__init__(name, layers, depth=depth, width=width)
        self.conv1 = nn.Conv1d(bands, width, 3, padding=1)
        self.conv2 = nn.Conv1d(width, width, 3, stride=2, padding=1)
        self.embed_positions = nn.Embedding(config["max_source_positions"], width)
        self.layers = nn.ModuleList(
            _Block(width, config["encoder_attention_heads"], config["encoder_ffn_dim"])
            for _ in range(max(layers))
        )
        self.layer_norm = nn.LayerNorm(width) if max(layers) == depth else None
        self.mel = MelPower(slaney_corners(bands), equal_area=True)
        self.load_state_dict(_encoder_tensors(files.weights, self.state_dict()))

    def log_mel(self, samples: Tensor) -> Tensor:
        """Whisper's input, shape (bands, one step per 10 ms)."""
        bels = self.mel(samples)[:, :-1].clamp(min=1e-10).log10()
        return (torch.maximum(bels, bels.max() - DYNAMIC_RANGE) + 4) / 4

    def forward(self, samples: Tensor) -> list[Tensor]:
        stem = functional.gelu(self.conv2(functional.gelu(self.conv1(self.log_mel(samples))))).T
        outputs = [stem]
        hidden = self.embed_positions.weight[: len(stem)] + stem
        for block in self.layers:
            hidden = block(hidden)
            outputs.append(hidden)
        if self.layer_norm is not None:
            outputs[-1] = self.layer_norm(hidden)
        return outputs


class _Linear(nn.Linear):
    """Multiplies with oneDNN where PyTorch has it: on AMD processors, twice as fast as MKL."""

    def forward(self, hidden: Tensor) -> Tensor:
        if hidden.is_cpu and torch.backends.mkldnn.is_available():
            return super().forward(hidden.to_mkldnn()).to_dense()
        return super().forward(hidden)


class SelfAttention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.q_proj = _Linear(width, width)
        self.k_proj = _Linear(width, width, bias=False)
        self.v_proj = _Linear(width, width)
        self.out_proj = _Linear(width, width)

    def forward(self, hidden: Tensor) -> Tensor:
        query, key, value = (
            project(hidden).view(1, len(hidden), self.heads, -1).transpose(1, 2)
            for project in (self.q_proj, self.k_proj, self.v_proj)
        )
        mixed = functional.scaled_dot_product_attention(query, key, value)
        return self.out_proj(mixed.transpose(1, 2).reshape(hidden.shape))


class _Block(nn.Module):
    def __init__(self, width: int, heads: int, inner: int) -> None:
        super().__init__()
        self.self_attn_layer_norm = nn.LayerNorm(width)
        self.self_attn = SelfAttention(width, heads)
        self.final_layer_norm = nn.LayerNorm(width)
        self.fc1 = _Linear(width, inner)
        self.fc2 = _Linear(inner, width)

    def forward(self, hidden: Tensor) -> Tensor:
        hidden = hidden + self.self_attn(self.self_attn_layer_norm(hidden))
        return hidden + self.fc2(functional.gelu(self.fc1(self.final_layer_norm(hidden))))


def _encoder_tensors(path: Path, wanted: Collection[str]) -> dict[str, Tensor]:
    def pick(stored: Collection[str], read: Callable[[str], Tensor]) -> dict[str, Tensor]:
        prefix = "model.encoder." if "model.encoder.conv1.bias" in stored else "encoder."
        return {key: read(prefix + key) for key in wanted}

    if path.suffix == ".bin":
        tensors = read_torch_file(path)
        return pick(tensors, tensors.__getitem__)
    with safe_open(path, "pt") as file:
        return pick(file.keys(), file.get_tensor)
