"""Whisper's encoder as if each clip were padded to 30 s, for little more than the clip's cost.

Whisper was trained on padded clips, and its upper layers attend to the padding. Without any they
take over frames of speech instead, and carry much less of the voice. The padding hardly depends on
the clip, so its keys and values are worked out once, from silence.
"""

from collections.abc import Collection

import torch
from torch import Tensor, nn
from torch.nn import functional

from processors.encoder.base import FRAME, LONGEST_WINDOW
from processors.encoder.files import EncoderFiles
from processors.encoder.whisper import SelfAttention, WhisperEncoder

FIRST_SILENT_STEP = 200
"""At 4 s, which is past the end of any live piece of speech."""


class PaddedWhisperEncoder(WhisperEncoder):
    """Meant for the larger Whispers, so it multiplies in bfloat16 where the processor can."""

    def __init__(self, name: str, layers: Collection[int], files: EncoderFiles) -> None:
        super().__init__(name, layers, files)
        if torch.cpu._is_avx512_bf16_supported():
            for parent in list(self.layers.modules()):
                for key, child in list(parent.named_children()):
                    if isinstance(child, nn.Linear):
                        setattr(parent, key, _Bfloat16(child))
        for block in self.layers:
            assert isinstance(block.self_attn, SelfAttention)
            block.self_attn = _PaddedAttention(block.self_attn)
        with torch.no_grad():
            self(torch.zeros(LONGEST_WINDOW * FRAME))


class _PaddedAttention(nn.Module):
    """Attends also to the first input that it was given, which is the silence."""

    silence: Tensor | None
    """Keys and values, shape (2, heads, steps, width of a head)."""

    def __init__(self, plain: SelfAttention) -> None:
        super().__init__()
        self.plain = plain
        self.register_buffer("silence", None)

    def forward(self, hidden: Tensor) -> Tensor:
        plain = self.plain
        projected = torch.stack([p(hidden) for p in (plain.q_proj, plain.k_proj, plain.v_proj)])
        by_head = projected.unflatten(2, (plain.heads, -1)).transpose(1, 2)
        query, heard = by_head[0], by_head[1:]
        if self.silence is None:
            self.silence = heard[:, :, FIRST_SILENT_STEP:].contiguous()
        else:
            heard = torch.cat([heard, self.silence], dim=2)
        # In bfloat16, twice as fast as PyTorch's fused attention.
        weights = (query * query.shape[-1] ** -0.5 @ heard[0].mT).softmax(dim=-1)
        return plain.out_proj((weights @ heard[1]).transpose(0, 1).flatten(1))


class _Bfloat16(nn.Module):
    """Its output is added to a stream that stays in float32."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.linear = linear.bfloat16()

    def forward(self, hidden: Tensor) -> Tensor:
        return functional.linear(hidden.bfloat16(), self.linear.weight, self.linear.bias)
