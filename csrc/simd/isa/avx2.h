// vector.h for AVX2, with or without AVX-VNNI.
#ifndef TK_SIMD_ISA_AVX2_H
#define TK_SIMD_ISA_AVX2_H

#include <immintrin.h>
#include <string.h>

#define TK_VECTOR_BYTES 32
#define TK_VECTOR_REGISTERS 16
#define TK_MM(name) _mm256_##name
#define TK_SI(name) _mm256_##name##_si256

typedef __m256i vi8;
typedef __m256i vi16;
typedef __m256i vi32;
typedef __m256 vf32;
typedef __m256i vmask;

TK_INLINE __m128i tk_load_half(const void *from) { return _mm_loadu_si128(from); }
TK_INLINE __m128i tk_load_quarter(const void *from) { return _mm_loadl_epi64(from); }
TK_INLINE __m256i tk_load_repeated(const void *from) {
  return _mm256_broadcastsi128_si256(_mm_loadu_si128(from));
}
TK_INLINE __m128i tk_low_half(__m256i x) { return _mm256_castsi256_si128(x); }
TK_INLINE __m128i tk_high_half(__m256i x) { return _mm256_extracti128_si256(x, 1); }
TK_INLINE __m256i tk_order_halves(__m256i x) { return _mm256_permute4x64_epi64(x, 0xD8); }
TK_INLINE __m256i tk_order_quarters(__m256i x) {
  return _mm256_permutevar8x32_epi32(x, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

#include "simd/isa/x86.h"

TK_INLINE vi8 vi8_load_half(const int8_t *from) {
  return _mm256_zextsi128_si256(tk_load_half(from));
}

TK_INLINE void vi32_store_i16(int16_t *to, vi32 x) {
  _mm_storeu_si128((void *)to, _mm_packs_epi32(tk_low_half(x), tk_high_half(x)));
}

TK_INLINE void vi32_store_i8(int8_t *to, vi32 x) {
  const __m128i words = _mm_packs_epi32(tk_low_half(x), tk_high_half(x));
  _mm_storel_epi64((void *)to, _mm_packs_epi16(words, words));
}

#include "simd/isa/partial_store.h"

TK_INLINE vi32 vi32_add_pairs(vi32 sum, vi16 a, vi16 b) {
#ifdef TK_ISA_AVX_VNNI
  return _mm256_dpwssd_avx_epi32(sum, a, b);
#else
  return vi32_add(sum, vi32_mul_pairs(a, b));
#endif
}

TK_INLINE int32_t vi32_sum(vi32 x) {
  const __m128i four = _mm_add_epi32(tk_low_half(x), tk_high_half(x));
  const __m128i two = _mm_add_epi32(four, _mm_shuffle_epi32(four, 0x4E));
  return _mm_cvtsi128_si32(_mm_add_epi32(two, _mm_shuffle_epi32(two, 0xB1)));
}

// A byte shuffle picks among 16 entries, and gives zero for a negative index. So each half of the
// table is kept as differences between its rows of 16: an index that falls by 16 a row collects
// them up to its own row.
typedef struct {
  vi8 rows[16];
} vtable;

TK_INLINE void vtable_prepare(vtable *table, const uint8_t entries[256]) {
  TK_UNROLL
  for (int row = 0; row < 16; row++) {
    const vi8 above = row % 8 ? tk_load_repeated(entries + 16 * (row - 1)) : vi8_broadcast(0);
    table->rows[row] = _mm256_xor_si256(tk_load_repeated(entries + 16 * row), above);
  }
}

TK_INLINE vi8 vi8_lookup(const vtable *table, vi8 x) {
  vi8 lower = x, upper = _mm256_xor_si256(x, vi8_broadcast(INT8_MIN)), result = vi8_broadcast(0);
  TK_UNROLL
  for (int row = 0; row < 8; row++) {
    result = _mm256_xor_si256(result,
                              _mm256_xor_si256(_mm256_shuffle_epi8(table->rows[row], lower),
                                               _mm256_shuffle_epi8(table->rows[row + 8], upper)));
    lower = _mm256_subs_epi8(lower, vi8_broadcast(16));
    upper = _mm256_subs_epi8(upper, vi8_broadcast(16));
  }
  return result;
}

TK_INLINE vi32 vi32_lookup_neighbours(const uint16_t table[256], vi32 index) {
  return _mm256_i32gather_epi32((const void *)table, index, 2);
}

TK_UNARY(vi32, vf32_as_vi32, vf32, _mm256_castps_si256)
TK_UNARY(vf32, vi32_as_vf32, vi32, _mm256_castsi256_ps)

TK_INLINE vmask vi32_equal(vi32 a, vi32 b) { return _mm256_cmpeq_epi32(a, b); }
TK_INLINE vmask vi32_less(vi32 a, vi32 b) { return _mm256_cmpgt_epi32(b, a); }
TK_INLINE vmask vf32_equal(vf32 a, vf32 b) { return vf32_as_vi32(_mm256_cmp_ps(a, b, _CMP_EQ_OQ)); }
TK_INLINE vmask vf32_less(vf32 a, vf32 b) { return vf32_as_vi32(_mm256_cmp_ps(a, b, _CMP_LT_OQ)); }
TK_INLINE vmask vf32_less_equal(vf32 a, vf32 b) {
  return vf32_as_vi32(_mm256_cmp_ps(a, b, _CMP_LE_OQ));
}
TK_INLINE bool vmask_any(vmask mask) { return _mm256_movemask_epi8(mask) != 0; }

// Looks only at the sign of each lane of the mask.
TK_INLINE vi32 vi32_select(vmask mask, vi32 if_set, vi32 if_clear) {
  return vf32_as_vi32(
      _mm256_blendv_ps(vi32_as_vf32(if_clear), vi32_as_vf32(if_set), vi32_as_vf32(mask)));
}

// For 64-bit products, which x86 takes of the even lanes only.
TK_INLINE vmask tk_negative_lanes(vi32 x) { return x; }
TK_INLINE vi32 tk_odd_lanes(vi32 x) { return _mm256_shuffle_epi32(x, 0xF5); }
TK_INLINE vi32 tk_high_words(vi32 even, vi32 odd) {
  return _mm256_blend_epi32(tk_odd_lanes(even), odd, 0xAA);
}

TK_INLINE vi32 vi32_mul_high_unsigned(vi32 a, vi32 b) {
  return tk_high_words(_mm256_mul_epu32(a, b), _mm256_mul_epu32(tk_odd_lanes(a), tk_odd_lanes(b)));
}

// Reads a float's exponent. Clearing the bit 8 below the highest keeps the float from rounding up.
TK_INLINE vi32 vi32_leading_zeros(vi32 x) {
  const vf32 number = vf32_from_vi32(_mm256_andnot_si256(_mm256_srli_epi32(x, 8), x));
  return _mm256_subs_epu16(vi32_broadcast(127 + 31), _mm256_srli_epi32(vf32_as_vi32(number), 23));
}

TK_INLINE vi32 vu64_bits_from(vu64 x, int32_t lowest) {
  const vi32 odd = _mm256_slli_epi64(_mm256_srli_epi64(x.odd, (uint8_t)lowest), 32);
  return _mm256_blend_epi32(_mm256_srli_epi64(x.even, (uint8_t)lowest), odd, 0xAA);
}

TK_INLINE vi32 vi32_swap_halves(vi32 x) {
  const __m128i order = _mm_setr_epi8(2, 3, 0, 1, 6, 7, 4, 5, 10, 11, 8, 9, 14, 15, 12, 13);
  return _mm256_shuffle_epi8(x, _mm256_broadcastsi128_si256(order));
}
TK_INLINE vi32 vi32_join_halves(vi32 low_from, vi32 high_from) {
  return _mm256_blend_epi16(low_from, high_from, 0xAA);
}

TK_INLINE void vi32_transpose(vi32 square[VI32_LANES]) {
  tk_transpose_fours(square);
  tk_transpose_fours(square + 4);
  for (int i = 0; i < 4; i++) {
    const vi32 a = square[i], b = square[i + 4];
    square[i] = _mm256_permute2x128_si256(a, b, 0x20);
    square[i + 4] = _mm256_permute2x128_si256(a, b, 0x31);
  }
}

#endif
