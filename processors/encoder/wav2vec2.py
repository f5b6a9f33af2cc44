"""wav2vec2 and its relatives, such as HuBERT and WavLM, through `transformers`."""

from collections.abc import Collection

from torch import Tensor
from torch.nn import functional

from processors.encoder.base import Encoder
from processors.encoder.files import EncoderFiles
from streamer.errors import missing_extra


class Wav2Vec2Encoder(Encoder):
    """A model trained on clips scaled to unit variance gets those, and so hears no loudness."""

    def __init__(self, name: str, layers: Collection[int], files: EncoderFiles) -> None:
        config = files.config
        super().__init__(
            name, layers, depth=config["num_hidden_layers"], width=config["hidden_size"]
        )
        try:
            import transformers
        except ImportError as error:
            raise missing_extra(f"The encoder {name}", "encoders") from error
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.normalise = config.get("do_normalize", True)
        self.model = transformers.AutoModel.from_pretrained(
            files.weights.parent, trust_remote_code=False
        ).float()
        # One block more than is wanted, since some models normalise their last output.
        self.model.encoder.layers = self.model.encoder.layers[: max(layers) + 1]

    def forward(self, samples: Tensor) -> list[Tensor]:
        if self.normalise:
            samples = functional.layer_norm(samples, samples.shape, eps=1e-7)
        outputs = self.model(samples[None], output_hidden_states=True).hidden_states
        return [output[0] for output in outputs]
