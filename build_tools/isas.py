"""The instruction sets that csrc/simd/ is compiled for, per target CPU."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

SIMD = Path("csrc/simd")


@dataclass(frozen=True)
class Isa:
    name: str
    folders: tuple[str, ...]  # of csrc/simd/
    gcc_flags: tuple[str, ...] = ()
    msvc_flags: tuple[str, ...] = ()
    base: str | None = None  # supplies the kernels that `folders` lack
    probe: str = "int tk_probe;"  # C that an older compiler or assembler rejects

    @property
    def sources(self) -> list[Path]:
        return sorted(path for folder in self.folders for path in (SIMD / folder).glob("*.c"))

    @property
    def defines(self) -> tuple[str, ...]:
        return f"-DTK_ISA={self.name}", f"-DTK_ISA_{self.name.upper()}"


def _probe(header: str, vector: str, expression: str) -> str:
    return f"#include <{header}>\nvoid tk_probe({vector} *v) {{ *v = {expression}; }}\n"


_ALL = ("integer", "dot", "float")

_AVX2 = Isa("avx2", _ALL, ("-mavx2", "-mfma"), ("/arch:AVX2",))
_AVX_VNNI = Isa(
    "avx_vnni",
    ("dot",),
    (*_AVX2.gcc_flags, "-mavxvnni"),
    ("/arch:AVX2",),
    base="avx2",
    probe=_probe("immintrin.h", "__m256i", "_mm256_dpbusd_avx_epi32(v[0], v[1], v[2])"),
)
_AVX512BW = Isa(
    "avx512bw",
    _ALL,
    tuple(f"-mavx512{part}" for part in ("f", "cd", "bw", "dq", "vl")),
    ("/arch:AVX512",),
    probe=_probe("immintrin.h", "__m512i", "_mm512_madd_epi16(v[0], v[1])"),
)
_AVX512 = Isa(
    "avx512",
    ("dot",),
    (*_AVX512BW.gcc_flags, "-mavx512vnni"),
    ("/arch:AVX512",),
    base="avx512bw",
    probe=_probe("immintrin.h", "__m512i", "_mm512_dpbusd_epi32(v[0], v[1], v[2])"),
)
_NEON = Isa("neon", _ALL)
# MSVC needs no flag. Only these files get it, since it lets a compiler use all of Armv8.2.
_NEON_DOT = Isa(
    "neon_dot",
    ("dot",),
    ("-march=armv8.2-a+dotprod",),
    base="neon",
    probe=_probe("arm_neon.h", "int32x4_t", "vdotq_s32(*v, vdupq_n_s8(1), vdupq_n_s8(2))"),
)
_NEON_I8MM = Isa(
    "neon_i8mm",
    ("dot",),
    ("-march=armv8.2-a+dotprod+i8mm",),
    base="neon_dot",
    probe=_probe("arm_neon.h", "int32x4_t", "vmmlaq_s32(*v, vdupq_n_s8(1), vdupq_n_s8(2))"),
)
# 32-bit NEON flushes denormals to zero, so floats stay on the scalar unit. The architecture is
# named because Raspberry Pi OS compiles for Armv6.
_NEON_32 = Isa(
    "neon",
    ("integer", "dot"),
    ("-march=armv7-a", "-mfpu=neon"),
    probe=_probe("arm_neon.h", "int32x4_t", "vaddq_s32(v[0], v[1])"),
)

# Slowest first. Any other CPU gets the scalar kernels alone.
ISAS_BY_CPU: dict[str, tuple[Isa, ...]] = {
    "x86_64": (_AVX2, _AVX_VNNI, _AVX512BW, _AVX512),
    "aarch64": (_NEON, _NEON_DOT, _NEON_I8MM),
    "arm": (_NEON_32,),
}
