"""Whose bits to compute. All that changes a result is here; `settings` has what changes none."""

from typing import Literal, NamedTuple, get_args

from .numerics.quantization import f32

TargetName = Literal["tflm", "litert"]
TARGET_NAMES: tuple[TargetName, ...] = get_args(TargetName)


class Target(NamedTuple):
    float32_multipliers: bool = False  # as TFLM derived some of them before October 2026
    name: TargetName = "tflm"
    float64_ops: frozenset[str] = frozenset()  # to which `float32_multipliers` does not apply
    fused: bool = False  # whether FULLY_CONNECTED and convolutions round a multiply-add once
    float_scaled_sums: bool = False  # the quantized MEAN and SUM that TFLM had until 2023

    @classmethod
    def named(cls, name: TargetName) -> "Target":
        if not (isinstance(name, str) and name in TARGET_NAMES):
            raise ValueError(f"target must be one of {TARGET_NAMES}, found {name!r}")
        return cls(name=name)

    @property
    def is_litert(self) -> bool:
        """Tells whether LiteRT's ops, types and shape rules are added to TFLM's."""
        return self.name == "litert"

    @property
    def title(self) -> str:
        """Returns who it is that lacks something, for a refusal."""
        return "our LiteRT target" if self.is_litert else "TFLM"

    def rounded(self, op: str, real: float) -> float:
        """Returns a step towards one of that op's multipliers, in this target's precision."""
        return f32(real) if self.float32_multipliers and op not in self.float64_ops else real


TFLM = Target()
LITERT = Target(name="litert")
