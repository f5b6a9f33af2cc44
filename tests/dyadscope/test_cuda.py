"""A computer with a GPU uses it by default, so it must give what the CPU gives."""

import numpy as np
import pytest
import torch

from dyadscope import demo, wiring
from dyadscope.offline import run_stages
from dyadscope.settings import change, load_settings
from processors.events import Affect, Notice, Readings
from streamer.sources.file import Recording

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def numbers(device, *, causal):
    """CED's z and affect's probabilities on the demo."""
    settings = change(load_settings(speakers=demo.NAMES), ced={"device": device})
    events = list(run_stages(wiring.stages(settings), Recording(demo.RECORDING), causal=causal))
    assert not [event for event in events if isinstance(event, Notice)]
    readings = [r for event in events if isinstance(event, Readings) for r in event.readings]
    posteriors = [e.probabilities for e in events if isinstance(e, Affect) and e.probabilities]
    return (
        [reading.z for reading in readings if reading.measure == "ced" and reading.z is not None],
        [share for posterior in posteriors for share in posterior.values()],
    )


@pytest.mark.parametrize("causal", [True, False])
def test_a_session_on_the_gpu_repeats_and_agrees_with_the_cpu(causal):
    on_gpu = numbers("auto", causal=causal)
    assert on_gpu == numbers("cuda", causal=causal)
    for found, expected in zip(on_gpu, numbers("cpu", causal=causal), strict=True):
        assert len(expected) > 50
        np.testing.assert_allclose(found, expected, rtol=0, atol=0.01)
