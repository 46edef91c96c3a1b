// vector.h for AVX-512 with BW, DQ and VL, and with or without VNNI.
#ifndef TK_SIMD_ISA_AVX512_H
#define TK_SIMD_ISA_AVX512_H

#include <immintrin.h>

#define TK_VECTOR_BYTES 64
#define TK_VECTOR_REGISTERS 32
#define TK_MM(name) _mm512_##name
#define TK_SI(name) _mm512_##name##_si512

typedef __m512i vi8;
typedef __m512i vi16;
typedef __m512i vi32;
typedef __m512 vf32;
typedef __mmask16 vmask;

TK_INLINE __m256i tk_load_half(const void *from) { return _mm256_loadu_si256(from); }
TK_INLINE __m128i tk_load_quarter(const void *from) { return _mm_loadu_si128(from); }
TK_INLINE __m256i tk_low_half(__m512i x) { return _mm512_castsi512_si256(x); }
TK_INLINE __m256i tk_high_half(__m512i x) { return _mm512_extracti64x4_epi64(x, 1); }
TK_INLINE __m512i tk_order_halves(__m512i x) {
  return _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), x);
}
TK_INLINE __m512i tk_order_quarters(__m512i x) {
  return _mm512_permutexvar_epi32(
      _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15), x);
}

#include "simd/isa/x86.h"

TK_INLINE vmask tk_first_lanes(int32_t count) { return (vmask)((1u << count) - 1); }

TK_INLINE vi8 vi8_load_half(const int8_t *from) {
  return _mm512_zextsi256_si512(tk_load_half(from));
}
TK_INLINE void vi8_store_first(int8_t *to, vi8 x, int32_t count) {
  _mm512_mask_storeu_epi8(to, count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX, x);
}
TK_INLINE void vi32_store_i8(int8_t *to, vi32 x) {
  _mm_storeu_si128((void *)to, _mm512_cvtsepi32_epi8(x));
}
TK_INLINE void vi32_store_i16(int16_t *to, vi32 x) {
  _mm256_storeu_si256((void *)to, _mm512_cvtsepi32_epi16(x));
}
TK_INLINE void vi32_store_i8_first(int8_t *to, vi32 x, int32_t count) {
  _mm_mask_storeu_epi8(to, tk_first_lanes(count), _mm512_cvtsepi32_epi8(x));
}
TK_INLINE void vi32_store_i16_first(int16_t *to, vi32 x, int32_t count) {
  _mm256_mask_storeu_epi16(to, tk_first_lanes(count), _mm512_cvtsepi32_epi16(x));
}

TK_INLINE vi32 vi32_add_pairs(vi32 sum, vi16 a, vi16 b) {
#ifdef TK_ISA_AVX512
  return _mm512_dpwssd_epi32(sum, a, b);
#else
  return vi32_add(sum, vi32_mul_pairs(a, b));
#endif
}

// GCC's _mm512_reduce_add_epi32 adds signed integers in C, whose overflow is undefined.
TK_INLINE int32_t vi32_sum(vi32 x) {
  x = vi32_add(x, _mm512_shuffle_i32x4(x, x, 0x4E));
  x = vi32_add(x, _mm512_shuffle_i32x4(x, x, 0xB1));
  x = vi32_add(x, _mm512_shuffle_epi32(x, _MM_PERM_BADC));
  x = vi32_add(x, _mm512_shuffle_epi32(x, _MM_PERM_CDAB));
  return _mm_cvtsi128_si32(_mm512_castsi512_si128(x));
}

// Without VBMI the widest permute is of words, each of which holds two entries.
typedef struct {
  vi16 quarters[4];
} vtable;

TK_INLINE void vtable_prepare(vtable *table, const uint8_t entries[256]) {
  for (int i = 0; i < 4; i++) table->quarters[i] = _mm512_loadu_si512(entries + 64 * i);
}

// Gives the word with the entry for the byte that starts at bit `lowest` of each word of x.
TK_INLINE vi16 tk_words_for(const vtable *table, vi8 x, int32_t lowest) {
  const vi16 *quarters = table->quarters, index = vi16_shift_right(x, lowest + 1);
  return _mm512_mask_blend_epi16(_mm512_test_epi16_mask(index, vi16_broadcast(64)),
                                 _mm512_permutex2var_epi16(quarters[0], index, quarters[1]),
                                 _mm512_permutex2var_epi16(quarters[2], index, quarters[3]));
}

TK_INLINE vi8 vi8_lookup(const vtable *table, vi8 x) {
  const vi16 even = tk_words_for(table, x, 0), odd = tk_words_for(table, x, 8);
  const vi16 low =
      _mm512_mask_srli_epi16(even, _mm512_test_epi16_mask(x, vi16_broadcast(1)), even, 8);
  const vi16 high =
      _mm512_mask_slli_epi16(odd, _mm512_testn_epi16_mask(x, vi16_broadcast(256)), odd, 8);
  return _mm512_mask_blend_epi8(UINT64_C(0xAAAAAAAAAAAAAAAA), low, high);
}

// Four permutes, of 64 entries each, are much quicker than a gather.
TK_INLINE vi32 vi32_lookup_neighbours(const uint16_t table[256], vi32 index) {
  const vi16 both = vi32_add(vi32_or(index, vi32_shift_left(index, 16)), vi32_broadcast(1 << 16));
  vi16 quarters[4];
  for (int i = 0; i < 4; i++) {
    quarters[i] = _mm512_permutex2var_epi16(_mm512_loadu_si512(table + 64 * i), both,
                                            _mm512_loadu_si512(table + 64 * i + 32));
  }
  const __mmask32 is_odd_quarter = _mm512_test_epi16_mask(both, vi16_broadcast(64));
  return _mm512_mask_blend_epi16(_mm512_test_epi16_mask(both, vi16_broadcast(128)),
                                 _mm512_mask_blend_epi16(is_odd_quarter, quarters[0], quarters[1]),
                                 _mm512_mask_blend_epi16(is_odd_quarter, quarters[2], quarters[3]));
}

TK_UNARY(vi32, vf32_as_vi32, vf32, _mm512_castps_si512)
TK_UNARY(vf32, vi32_as_vf32, vi32, _mm512_castsi512_ps)

TK_INLINE vmask vi32_equal(vi32 a, vi32 b) { return _mm512_cmpeq_epi32_mask(a, b); }
TK_INLINE vmask vi32_less(vi32 a, vi32 b) { return _mm512_cmplt_epi32_mask(a, b); }
TK_INLINE vmask vf32_equal(vf32 a, vf32 b) { return _mm512_cmp_ps_mask(a, b, _CMP_EQ_OQ); }
TK_INLINE vmask vf32_less(vf32 a, vf32 b) { return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ); }
TK_INLINE vmask vf32_less_equal(vf32 a, vf32 b) { return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ); }
TK_INLINE bool vmask_any(vmask mask) { return mask != 0; }
TK_INLINE vi32 vi32_select(vmask mask, vi32 if_set, vi32 if_clear) {
  return _mm512_mask_mov_epi32(if_clear, mask, if_set);
}

// For 64-bit products, which x86 takes of the even lanes only.
TK_INLINE vmask tk_negative_lanes(vi32 x) { return _mm512_movepi32_mask(x); }
TK_INLINE vi32 tk_odd_lanes(vi32 x) { return _mm512_shuffle_epi32(x, _MM_PERM_DDBB); }
TK_INLINE vi32 tk_high_words(vi32 even, vi32 odd) {
  return _mm512_mask_shuffle_epi32(odd, 0x5555, even, _MM_PERM_DDBB);
}

TK_INLINE vi32 vi32_mul_high_unsigned(vi32 a, vi32 b) {
  return tk_high_words(_mm512_mul_epu32(a, b), _mm512_mul_epu32(tk_odd_lanes(a), tk_odd_lanes(b)));
}

TK_UNARY(vi32, vi32_leading_zeros, vi32, _mm512_lzcnt_epi32)

TK_INLINE vi32 vu64_bits_from(vu64 x, int32_t lowest) {
  return _mm512_mask_shuffle_epi32(_mm512_srli_epi64(x.even, (uint8_t)lowest), 0xAAAA,
                                   _mm512_srli_epi64(x.odd, (uint8_t)lowest), _MM_PERM_CCAA);
}

TK_INLINE vi32 vi32_swap_halves(vi32 x) { return _mm512_rol_epi32(x, 16); }
TK_INLINE vi32 vi32_join_halves(vi32 low_from, vi32 high_from) {
  return _mm512_mask_blend_epi16(0xAAAAAAAA, low_from, high_from);
}

TK_INLINE void vi32_transpose(vi32 square[VI32_LANES]) {
  for (int i = 0; i < 16; i += 4) tk_transpose_fours(square + i);
  for (int i = 0; i < 4; i++) {
    const vi32 a = _mm512_shuffle_i32x4(square[i], square[i + 4], 0x88);
    const vi32 b = _mm512_shuffle_i32x4(square[i], square[i + 4], 0xDD);
    const vi32 c = _mm512_shuffle_i32x4(square[i + 8], square[i + 12], 0x88);
    const vi32 d = _mm512_shuffle_i32x4(square[i + 8], square[i + 12], 0xDD);
    square[i] = _mm512_shuffle_i32x4(a, c, 0x88);
    square[i + 4] = _mm512_shuffle_i32x4(b, d, 0x88);
    square[i + 8] = _mm512_shuffle_i32x4(a, c, 0xDD);
    square[i + 12] = _mm512_shuffle_i32x4(b, d, 0xDD);
  }
}

#endif
