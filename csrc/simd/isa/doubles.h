// What simd/shared/exponential.h needs beyond vector.h. A vf64 has half the lanes of a vf32.
#ifndef TK_SIMD_ISA_DOUBLES_H
#define TK_SIMD_ISA_DOUBLES_H

#include "simd/lanes/vector.h"

#if TK_VECTOR_BYTES == 16

typedef float64x2_t vf64;

TK_UNARY(vf64, vf64_broadcast, double, vdupq_n_f64)
TK_BINARY(vf64, vf64_add, vaddq_f64)
TK_BINARY(vf64, vf64_sub, vsubq_f64)
TK_BINARY(vf64, vf64_mul, vmulq_f64)
TK_BINARY(vf64, vf64_div, vdivq_f64)
TK_INLINE vf64 vf64_mul_add(vf64 a, vf64 b, vf64 c) { return vfmaq_f64(c, a, b); }
TK_INLINE vf64 vf64_from_low(vf32 x) { return vcvt_f64_f32(vget_low_f32(x)); }
TK_INLINE vf64 vf64_from_high(vf32 x) { return vcvt_high_f64_f32(x); }
TK_INLINE vf32 vf32_narrow(vf64 low, vf64 high) {
  return vcvt_high_f32_f64(vcvt_f32_f64(low), high);
}
TK_INLINE vf64 vf64_low_bits_as_exponent(vf64 x) {
  return vreinterpretq_f64_u64(vshlq_n_u64(vreinterpretq_u64_f64(x), 52));
}
TK_INLINE uint32_t vf32_unequal_lanes(vf32 a, vf32 b) {
  static const uint32_t bits[] = {1, 2, 4, 8};
  return vaddvq_u32(vbicq_u32(vld1q_u32(bits), vceqq_f32(a, b)));
}

#else

#if TK_VECTOR_BYTES == 64
typedef __m512d vf64;

TK_INLINE vf64 vf64_from_low(vf32 x) { return _mm512_cvtps_pd(_mm512_castps512_ps256(x)); }
TK_INLINE vf64 vf64_from_high(vf32 x) { return _mm512_cvtps_pd(_mm512_extractf32x8_ps(x, 1)); }
TK_INLINE vf32 vf32_narrow(vf64 low, vf64 high) {
  return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(low)), _mm512_cvtpd_ps(high), 1);
}
TK_INLINE vf64 vf64_low_bits_as_exponent(vf64 x) {
  return _mm512_castsi512_pd(_mm512_slli_epi64(_mm512_castpd_si512(x), 52));
}
TK_INLINE uint32_t vf32_unequal_lanes(vf32 a, vf32 b) {
  return _mm512_cmp_ps_mask(a, b, _CMP_NEQ_UQ);
}
#else
typedef __m256d vf64;

TK_INLINE vf64 vf64_from_low(vf32 x) { return _mm256_cvtps_pd(_mm256_castps256_ps128(x)); }
TK_INLINE vf64 vf64_from_high(vf32 x) { return _mm256_cvtps_pd(_mm256_extractf128_ps(x, 1)); }
TK_INLINE vf32 vf32_narrow(vf64 low, vf64 high) {
  return _mm256_insertf128_ps(_mm256_castps128_ps256(_mm256_cvtpd_ps(low)), _mm256_cvtpd_ps(high),
                              1);
}
TK_INLINE vf64 vf64_low_bits_as_exponent(vf64 x) {
  return _mm256_castsi256_pd(_mm256_slli_epi64(_mm256_castpd_si256(x), 52));
}
TK_INLINE uint32_t vf32_unequal_lanes(vf32 a, vf32 b) {
  return (uint32_t)_mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_NEQ_UQ));
}
#endif

TK_UNARY(vf64, vf64_broadcast, double, TK_MM(set1_pd))
TK_BINARY(vf64, vf64_add, TK_MM(add_pd))
TK_BINARY(vf64, vf64_sub, TK_MM(sub_pd))
TK_BINARY(vf64, vf64_mul, TK_MM(mul_pd))
TK_BINARY(vf64, vf64_div, TK_MM(div_pd))
TK_INLINE vf64 vf64_mul_add(vf64 a, vf64 b, vf64 c) { return TK_MM(fmadd_pd)(a, b, c); }

#endif

TK_INLINE vf64 vf64_mul_add(vf64 a, vf64 b, vf64 c);    // rounds once
TK_INLINE vf64 vf64_low_bits_as_exponent(vf64 x);       // its bits, shifted left by 52
TK_INLINE uint32_t vf32_unequal_lanes(vf32 a, vf32 b);  // a bit for each, also where one is NaN

#endif
