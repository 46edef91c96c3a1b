// Stands in for the compiler's header: x86's intrinsics in plain C, from SIMDe. Those that it lacks
// follow Intel's Intrinsics Guide.
#ifndef TK_PORTABLE_IMMINTRIN_H
#define TK_PORTABLE_IMMINTRIN_H

#define SIMDE_NO_NATIVE
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <math.h>
#include <simde/x86/avx512.h>
#include <string.h>

enum { _MM_PERM_BADC = 0x4E, _MM_PERM_CCAA = 0xA0, _MM_PERM_CDAB = 0xB1, _MM_PERM_DDBB = 0xF5 };

#define _mm256_dpbusd_avx_epi32 _mm256_dpbusd_epi32
#define _mm256_dpwssd_avx_epi32 _mm256_dpwssd_epi32
#define _mm512_cmplt_epi32_mask(a, b) _mm512_cmpgt_epi32_mask(b, a)
#define _mm512_zextsi256_si512(x) _mm512_inserti64x4(_mm512_setzero_si512(), x, 0)
#define _mm512_mask_shuffle_epi32(others, mask, x, order) \
  _mm512_mask_mov_epi32(others, mask, _mm512_shuffle_epi32(x, order))

// SIMDe's aliases take no untyped pointer.
#undef _mm_loadl_epi64
#undef _mm256_i32gather_epi32
#define _mm_loadl_epi64 simde_mm_loadl_epi64
#define _mm256_i32gather_epi32 simde_mm256_i32gather_epi32

// Lane i of the result is `value`, in which x is an array of the operand's lanes.
#define TK_LANEWISE(Result, Lane, Operand, OperandLane, value)            \
  OperandLane x[sizeof(Operand) / sizeof(OperandLane)];                   \
  Lane y[sizeof(Result) / sizeof(Lane)];                                  \
  Result result;                                                          \
  memcpy(x, &operand, sizeof x);                                          \
  for (size_t i = 0; i < sizeof y / sizeof *y; i++) y[i] = (Lane)(value); \
  memcpy(&result, y, sizeof y);                                           \
  return result

#define TK_MAP(name, Result, Lane, Operand, OperandLane, value) \
  static inline Result name(Operand operand) {                  \
    TK_LANEWISE(Result, Lane, Operand, OperandLane, value);     \
  }

TK_MAP(_mm512_cvtepi8_epi32, __m512i, int32_t, __m128i, int8_t, x[i])
TK_MAP(_mm512_cvtepu8_epi32, __m512i, int32_t, __m128i, uint8_t, x[i])
TK_MAP(_mm512_cvtps_pd, __m512d, double, __m256, float, x[i])
TK_MAP(_mm512_cvtpd_ps, __m256, float, __m512d, double, x[i])
TK_MAP(_mm512_lzcnt_epi32, __m512i, int32_t, __m512i, uint32_t, x[i] ? __builtin_clz(x[i]) : 32)

static inline __m512i _mm512_srav_epi32(__m512i values, __m512i counts) {
  const __m512i operand[] = {values, counts};
  TK_LANEWISE(__m512i, int32_t, __m512i[2], int32_t,
              x[i] >> ((uint32_t)x[16 + i] > 31 ? 31 : x[16 + i]));
}

static inline __m512i _mm512_alignr_epi32(__m512i high, __m512i low, size_t count) {
  const __m512i operand[] = {low, high};
  TK_LANEWISE(__m512i, int32_t, __m512i[2], int32_t, x[i + count % 16]);
}

// SIMDe's round twice.
#undef _mm256_fmadd_ps
#undef _mm512_fmadd_ps
#define TK_FUSED(name, Vector, lanes)                                                         \
  static inline Vector name(Vector a, Vector b, Vector c) {                                   \
    const Vector operand[] = {a, b, c};                                                       \
    TK_LANEWISE(Vector, float, Vector[3], float, fmaf(x[i], x[lanes + i], x[2 * lanes + i])); \
  }

TK_FUSED(_mm256_fmadd_ps, __m256, 8)
TK_FUSED(_mm512_fmadd_ps, __m512, 16)

static inline void tk_masked_store(void *to, uint64_t mask, __m512i x, size_t size) {
  for (size_t at = 0; mask; at += size, mask >>= 1) {
    if (mask & 1) memcpy((char *)to + at, (const char *)&x + at, size);
  }
}

#undef _mm256_mask_storeu_epi16  // SIMDe's writes zeros to the other lanes
#define _mm512_mask_storeu_epi8(to, mask, x) tk_masked_store(to, mask, x, 1)
#define _mm256_mask_storeu_epi16(to, mask, x) \
  tk_masked_store(to, mask, _mm512_castsi256_si512(x), 2)
#define _mm_mask_storeu_epi8(to, mask, x) tk_masked_store(to, mask, _mm512_castsi128_si512(x), 1)

#endif
