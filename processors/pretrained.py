"""Whole speech models, as `transformers` loads them, for the options that need real words."""

from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from processors.encoder.files import encoder_files
from streamer.errors import missing_extra
from streamer.models import hub_file


def model_folder(name: str, *filenames: str) -> Path:
    """Where a model's weights, configuration and these other files are, once downloaded."""
    if not find_spec("transformers"):  # said now, while there is a network to install it from
        raise missing_extra("Recognising or aligning words", "encoders")
    folder = encoder_files(name).weights.parent
    for filename in filenames:
        # A downloaded model's folder is named after its revision.
        repository = name if Path(name).is_dir() else name.partition("@")[0]
        hub_file(repository, filename, revision=folder.name)
    return folder


def quiet_transformers() -> ModuleType:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers
