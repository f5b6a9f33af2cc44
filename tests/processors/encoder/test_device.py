import torch

from processors.encoder.device import Accelerated


def test_a_gpu_that_fails_midway_is_given_up_with_one_notice():
    calls = []

    def failing(values):
        calls.append(values)
        raise torch.OutOfMemoryError("CUDA out of memory.\nTried to allocate 2 GiB")

    network = Accelerated(torch.nn.ReLU(), "cpu", label="CED")
    network._on_gpu = failing
    values = torch.tensor([-1.0, 2.0])
    assert [network.run(lambda net: net(values)).tolist() for _ in range(2)] == [[0, 2]] * 2
    assert len(calls) == 1
    (notice,) = network.notices(0)
    assert notice.text == "CED could not use the GPU (CUDA out of memory) and runs on the CPU."
    assert not network.notices(1)
