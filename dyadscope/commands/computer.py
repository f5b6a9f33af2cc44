"""The commands about this computer: `devices`, `models` and `doctor`."""

from typing import Annotated

from typer import Exit, Option

from dyadscope.commands.options import Config, Device, Out, sessions_folder
from streamer.errors import DyadscopeError

Aligner = Annotated[
    bool, Option("--aligner", help="Also the 380 MB model with which transcripts are aligned.")
]


def devices() -> None:
    """List the microphones. Any part of a name will do for --device."""
    from streamer.sources.microphone import choose, input_devices

    found = input_devices()
    default = choose(found, None)
    for device in found:
        mark = " (default)" if device is default else ""
        print(f"{device.name}: {device.channels} channel(s) at {device.rate} Hz{mark}")


def models(config: Config = None, aligner: Aligner = False) -> None:
    """Download the missing models, then verify and list all. Afterwards no network is needed."""
    from dyadscope.doctor import models_for_offline_use
    from dyadscope.settings import load_settings
    from streamer.models import expected_hash, verify

    files = models_for_offline_use(load_settings(config))
    if aligner:
        from dyadscope.corpus import alignment

        files |= alignment.model_files()
    for name, path in files.items():
        state = "verified" if expected_hash(path) else "no earlier hash to verify"
        print(f"{name}: {path.stat().st_size / 1e6:.1f} MB, {state}, SHA-256 {verify(path)}")
        print(f"  {path}")


def doctor(device: Device = None, config: Config = None, out: Out = None) -> None:
    """Check the microphone, the models, the disk and this computer's speed."""
    from dyadscope.doctor import checks
    from dyadscope.settings import load_settings

    failed = False
    found = checks(load_settings(config), device=device, sessions=sessions_folder(out))
    for name, check in found.items():
        try:
            print(f"ok    {name}: {check()}", flush=True)
        except DyadscopeError as error:
            print(f"FAIL  {name}: {error}", flush=True)
            failed = True
    raise Exit(int(failed))
