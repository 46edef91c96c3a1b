"""Whose bits to compute. All that changes a result is here; `_settings` has what changes none."""

from typing import Literal, NamedTuple, get_args

from .numerics.quantization import f32

TargetName = Literal["tflm", "litert"]
TARGET_NAMES: tuple[TargetName, ...] = get_args(TargetName)


class Target(NamedTuple):
    float32_multipliers: bool = False  # as TFLM derived some of them before October 2026
    name: TargetName = "tflm"

    @classmethod
    def named(cls, name: TargetName, float32_multipliers: bool = False) -> "Target":
        if not (isinstance(name, str) and name in TARGET_NAMES):
            raise ValueError(f"target must be one of {TARGET_NAMES}, found {name!r}")
        return cls(float32_multipliers, name)

    @property
    def is_litert(self) -> bool:
        """Whether LiteRT's ops, types and shape rules are added to TFLM's."""
        return self.name == "litert"

    def rounded(self, real: float) -> float:
        """A step towards a multiplier, in this target's precision."""
        return f32(real) if self.float32_multipliers else real


TFLM = Target()
LITERT = Target(name="litert")
