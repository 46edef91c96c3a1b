"""tinykernels features"""

from __future__ import annotations

from pathlib import Path
from typing import Any, get_args

import click
from click.core import ParameterSource

from .._data.audio.frontends import FRONTENDS, SAMPLES, make_frontend, parse_frontend
from .._data.audio.reader import Conversion
from .._data.errors import about
from .._stages.audio.frontend import Frontend
from .._stages.audio.mfcc import MFCC
from .._stages.audio.settings import defaults_of
from .._stages.audio.tables import Variant
from .._tools.features import save_features
from .._tools.wording import counted
from . import options
from .console import terminal
from .options import PATH, Command

_HELP = {
    "sample_rate": "In Hz.",
    "window_ms": "The length of a frame.",
    "step_ms": "From one frame to the next.",
    "num_channels": "Mel channels in a frame.",
    "lower_band_limit": "In Hz.",
    "upper_band_limit": "In Hz.",
    "smoothing_bits": "Fraction bits of the noise estimate.",
    "even_smoothing": "How fast even channels follow the noise.",
    "odd_smoothing": "How fast odd channels follow the noise.",
    "min_signal_remaining": "What noise reduction leaves at least.",
    "enable_pcan": "Control each channel's gain.",
    "pcan_strength": "The exponent of the gain.",
    "pcan_offset": "Added to the noise in the gain.",
    "gain_bits": "Fraction bits of the gain.",
    "enable_log": "Take the logarithm.",
    "scale_shift": "Scales the logarithm by 2 to this power.",
    "variant": "Whose tables to use.  [default: as tinykernels.Frontend]",
}
_WHOLE = ("sample_rate", "num_channels", "smoothing_bits", "gain_bits", "scale_shift")


def _setting_options(command: Command) -> Command:
    for name, default in reversed(defaults_of(Frontend).items()):
        flag = name.replace("_", "-")
        kind: Any = int if name in _WHOLE else float
        if isinstance(default, bool):
            flag, kind = f"{flag}/--no-{flag.removeprefix('enable-')}", bool
        elif name == "variant":
            kind = click.Choice(get_args(Variant))
        option = click.option(
            f"--{flag}", name, type=kind, default=default, show_default=True, help=_HELP[name]
        )
        command = option(command)
    return command


@click.command()
@click.argument("audio", type=PATH)
@click.option("-o", "--output", type=PATH, required=True, help="The .npy file to write.")
@click.option(
    "--frontend",
    "preset",
    metavar="NAME[,KEY=VALUE...]",
    help=f"One of {', '.join(FRONTENDS)}. The options below change its settings.",
)
@options.conversion_options
@_setting_options
def features(
    audio: Path,
    output: Path,
    preset: str | None,
    resample: bool,
    channel: int | str | None,
    **settings: Any,
) -> int:
    """Save a recording's features: uint16 [frames, channels], or float32 MFCCs.

    The defaults are microWakeWord's. The file notes its settings, which other commands check.
    """
    frontend = Frontend(**settings) if preset is None else _from_preset(preset, settings)
    frames, width = save_features(audio, output, frontend, Conversion(resample, channel))
    terminal().say(f"{output}: {counted(frames, 'frame')} of {width} from {frontend!r}")
    return 0


def _from_preset(preset: str, settings: dict[str, Any]) -> Frontend | MFCC:
    source = click.get_current_context().get_parameter_source
    given = {key: v for key, v in settings.items() if source(key) != ParameterSource.DEFAULT}
    with about("--frontend"):
        name, changes = parse_frontend(preset)
        if name == SAMPLES:
            raise ValueError(f"{SAMPLES} gives no features")
        return make_frontend(name, changes | given)
