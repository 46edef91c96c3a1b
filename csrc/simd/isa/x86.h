// The part of vector.h that AVX2 and AVX-512 spell alike, but for the width in TK_MM and TK_SI.
#ifndef TK_SIMD_ISA_X86_H
#define TK_SIMD_ISA_X86_H

#define TK_FLOAT_VECTORS

TK_INLINE vi8 vi8_load(const int8_t *from) { return TK_SI(loadu)((const void *)from); }
TK_INLINE vi16 vi16_load(const int16_t *from) { return TK_SI(loadu)((const void *)from); }
TK_INLINE vi32 vi32_load(const int32_t *from) { return TK_SI(loadu)((const void *)from); }
TK_INLINE void vi8_store(int8_t *to, vi8 x) { TK_SI(storeu)((void *)to, x); }
TK_INLINE void vi16_store(int16_t *to, vi16 x) { TK_SI(storeu)((void *)to, x); }
TK_INLINE void vi32_store(int32_t *to, vi32 x) { TK_SI(storeu)((void *)to, x); }
TK_UNARY(vi8, vi8_broadcast, int8_t, TK_MM(set1_epi8))
TK_UNARY(vi16, vi16_broadcast, int16_t, TK_MM(set1_epi16))
TK_UNARY(vi32, vi32_broadcast, int32_t, TK_MM(set1_epi32))

TK_INLINE vi8 vi16_as_vi8(vi16 x) { return x; }
TK_INLINE vi8 vi32_as_vi8(vi32 x) { return x; }
TK_INLINE vi16 vi8_as_vi16(vi8 x) { return x; }
TK_INLINE vi16 vi32_as_vi16(vi32 x) { return x; }
TK_INLINE vi32 vi8_as_vi32(vi8 x) { return x; }
TK_INLINE vi32 vi16_as_vi32(vi16 x) { return x; }

TK_INLINE vi16 vi16_load_i8(const int8_t *from) { return TK_MM(cvtepi8_epi16)(tk_load_half(from)); }
TK_INLINE vi32 vi32_load_i8(const int8_t *from) {
  return TK_MM(cvtepi8_epi32)(tk_load_quarter(from));
}
TK_INLINE vi32 vi32_load_i16(const int16_t *from) {
  return TK_MM(cvtepi16_epi32)(tk_load_half(from));
}
TK_INLINE vi32 vi32_load_u16(const uint16_t *from) {
  return TK_MM(cvtepu16_epi32)(tk_load_half(from));
}
TK_INLINE vi32 vi32_widen_low(vi16 x) { return TK_MM(cvtepi16_epi32)(tk_low_half(x)); }
TK_INLINE vi32 vi32_widen_high(vi16 x) { return TK_MM(cvtepi16_epi32)(tk_high_half(x)); }

// The packing instructions work within each 16 bytes.
TK_INLINE vi16 vi16_narrow(vi32 low, vi32 high) {
  return tk_order_halves(TK_MM(packs_epi32)(low, high));
}
TK_INLINE vi8 vi8_narrow(vi16 low, vi16 high) {
  return tk_order_halves(TK_MM(packs_epi16)(low, high));
}
TK_INLINE vi8 vi8_narrow4(vi32 a, vi32 b, vi32 c, vi32 d) {
  return tk_order_quarters(TK_MM(packs_epi16)(TK_MM(packs_epi32)(a, b), TK_MM(packs_epi32)(c, d)));
}

TK_BINARY(vi8, vi8_add, TK_MM(add_epi8))
TK_BINARY(vi8, vi8_sub, TK_MM(sub_epi8))
TK_BINARY(vi8, vi8_min, TK_MM(min_epi8))
TK_BINARY(vi8, vi8_max, TK_MM(max_epi8))

TK_BINARY(vi16, vi16_add, TK_MM(add_epi16))
TK_BINARY(vi16, vi16_sub, TK_MM(sub_epi16))
TK_BINARY(vi16, vi16_saturating_add, TK_MM(adds_epi16))
TK_BINARY(vi16, vi16_saturating_sub, TK_MM(subs_epi16))
TK_BINARY(vi16, vi16_mul, TK_MM(mullo_epi16))
TK_BINARY(vi16, vi16_min, TK_MM(min_epi16))
TK_BINARY(vi16, vi16_max, TK_MM(max_epi16))
TK_BINARY(vi16, vi16_mul_q15, TK_MM(mulhrs_epi16))

TK_BINARY(vi32, vi32_mul_pairs, TK_MM(madd_epi16))
TK_BINARY(vi32, vi32_add, TK_MM(add_epi32))
TK_BINARY(vi32, vi32_sub, TK_MM(sub_epi32))
TK_BINARY(vi32, vi32_mul, TK_MM(mullo_epi32))
TK_BINARY(vi32, vi32_min, TK_MM(min_epi32))
TK_BINARY(vi32, vi32_max, TK_MM(max_epi32))
TK_BINARY(vi32, vi32_shift_left_each, TK_MM(sllv_epi32))
TK_BINARY(vi32, vi32_shift_right_each, TK_MM(srav_epi32))
TK_BINARY(vi32, vi32_shift_right_unsigned_each, TK_MM(srlv_epi32))
TK_BINARY(vi32, vi32_and, TK_SI(and))
TK_BINARY(vi32, vi32_or, TK_SI(or))
TK_BINARY(vi32, vi32_xor, TK_SI(xor))
TK_UNARY(vi32, vi32_abs, vi32, TK_MM(abs_epi32))

TK_INLINE vi16 vi16_shift_left(vi16 x, int32_t count) {
  return TK_MM(slli_epi16)(x, (uint8_t)count);
}
TK_INLINE vi16 vi16_shift_right(vi16 x, int32_t count) {
  return TK_MM(srai_epi16)(x, (uint8_t)count);
}
TK_INLINE vi32 vi32_shift_left(vi32 x, int32_t count) {
  return TK_MM(slli_epi32)(x, (uint8_t)count);
}
TK_INLINE vi32 vi32_shift_right(vi32 x, int32_t count) {
  return TK_MM(srai_epi32)(x, (uint8_t)count);
}
TK_INLINE vi32 vi32_shift_right_unsigned(vi32 x, int32_t count) {
  return TK_MM(srli_epi32)(x, (uint8_t)count);
}

TK_UNARY(vf32, vf32_load, const float *, TK_MM(loadu_ps))
TK_UNARY(vf32, vf32_broadcast, float, TK_MM(set1_ps))
TK_INLINE void vf32_store(float *to, vf32 x) { TK_MM(storeu_ps)(to, x); }
TK_BINARY(vf32, vf32_add, TK_MM(add_ps))
TK_BINARY(vf32, vf32_sub, TK_MM(sub_ps))
TK_BINARY(vf32, vf32_mul, TK_MM(mul_ps))
TK_INLINE vf32 vf32_fused_mul_add(vf32 a, vf32 b, vf32 c) { return TK_MM(fmadd_ps)(a, b, c); }
TK_BINARY(vf32, vf32_div, TK_MM(div_ps))
TK_UNARY(vf32, vf32_sqrt, vf32, TK_MM(sqrt_ps))
TK_UNARY(vf32, vf32_from_vi32, vi32, TK_MM(cvtepi32_ps))

// The instructions return their second operand on a tie or a NaN.
TK_INLINE vf32 vf32_min(vf32 a, vf32 b) { return TK_MM(min_ps)(b, a); }
TK_INLINE vf32 vf32_max(vf32 a, vf32 b) { return TK_MM(max_ps)(b, a); }
TK_UNARY(vi32, vi32_truncate, vf32, TK_MM(cvttps_epi32))

TK_BINARY(vi32, vi32_min_unsigned, TK_MM(min_epu32))
TK_BINARY(vi32, vi32_max_unsigned, TK_MM(max_epu32))

typedef struct {
  vi32 even, odd;
} vu64;

TK_INLINE vu64 vu64_mul(vi32 a, vi32 b) {
  return (vu64){TK_MM(mul_epu32)(a, b),
                TK_MM(mul_epu32)(TK_MM(srli_epi64)(a, 32), TK_MM(srli_epi64)(b, 32))};
}
TK_INLINE vu64 vu64_add(vu64 a, vu64 b) {
  return (vu64){TK_MM(add_epi64)(a.even, b.even), TK_MM(add_epi64)(a.odd, b.odd)};
}

// Transposes the 4 by 4 squares that lie in each 16 bytes of four vectors.
TK_INLINE void tk_transpose_fours(vi32 *x) {
  const vi32 a = TK_MM(unpacklo_epi32)(x[0], x[1]), b = TK_MM(unpackhi_epi32)(x[0], x[1]);
  const vi32 c = TK_MM(unpacklo_epi32)(x[2], x[3]), d = TK_MM(unpackhi_epi32)(x[2], x[3]);
  x[0] = TK_MM(unpacklo_epi64)(a, c);
  x[1] = TK_MM(unpackhi_epi64)(a, c);
  x[2] = TK_MM(unpacklo_epi64)(b, d);
  x[3] = TK_MM(unpackhi_epi64)(b, d);
}

#endif
