import numpy as np

from processors.ced.conversation import MOST_FRAMES, TRIM, abridged, frames_and_times
from processors.events import TurnFrames
from streamer.events import Turn


def test_an_abridged_turn_of_any_length_is_compared_as_the_whole_one_is():
    turn, generator = Turn(time=0, id=0, speaker=0, start=0, end=0), np.random.default_rng(0)
    for count in range(3 * MOST_FRAMES):
        layers = {layer: generator.normal(size=(count, 2)) for layer in range(3)}
        whole = TurnFrames(time=0, turn=turn, encoder="any", layers=layers, times=np.arange(count))
        short = abridged(whole, [0, 2])
        assert list(short.layers) == [0, 2] and len(short.times) <= MOST_FRAMES + 2 * TRIM
        np.testing.assert_equal(frames_and_times(short, [0, 2]), frames_and_times(whole, [0, 2]))
