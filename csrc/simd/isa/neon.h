// vector.h for NEON, on 64-bit and 32-bit ARM.
#ifndef TK_SIMD_ISA_NEON_H
#define TK_SIMD_ISA_NEON_H

#include <arm_neon.h>
#include <string.h>

#define TK_VECTOR_BYTES 16
#if defined(__aarch64__) || defined(_M_ARM64)
#define TK_NEON_64
#define TK_FLOAT_VECTORS
#define TK_VECTOR_REGISTERS 32
#else
#define TK_VECTOR_REGISTERS 16
#endif

typedef int8x16_t vi8;
typedef int16x8_t vi16;
typedef int32x4_t vi32;
typedef uint32x4_t vmask;

TK_UNARY(vi8, vi8_load, const int8_t *, vld1q_s8)
TK_UNARY(vi16, vi16_load, const int16_t *, vld1q_s16)
TK_UNARY(vi32, vi32_load, const int32_t *, vld1q_s32)
TK_UNARY(vi8, vi8_broadcast, int8_t, vdupq_n_s8)
TK_UNARY(vi16, vi16_broadcast, int16_t, vdupq_n_s16)
TK_UNARY(vi32, vi32_broadcast, int32_t, vdupq_n_s32)
TK_INLINE void vi8_store(int8_t *to, vi8 x) { vst1q_s8(to, x); }
TK_INLINE void vi16_store(int16_t *to, vi16 x) { vst1q_s16(to, x); }
TK_INLINE void vi32_store(int32_t *to, vi32 x) { vst1q_s32(to, x); }

TK_UNARY(vi8, vi16_as_vi8, vi16, vreinterpretq_s8_s16)
TK_UNARY(vi8, vi32_as_vi8, vi32, vreinterpretq_s8_s32)
TK_UNARY(vi16, vi8_as_vi16, vi8, vreinterpretq_s16_s8)
TK_UNARY(vi16, vi32_as_vi16, vi32, vreinterpretq_s16_s32)
TK_UNARY(vi32, vi8_as_vi32, vi8, vreinterpretq_s32_s8)
TK_UNARY(vi32, vi16_as_vi32, vi16, vreinterpretq_s32_s16)

TK_INLINE vi8 vi8_load_half(const int8_t *from) { return vcombine_s8(vld1_s8(from), vdup_n_s8(0)); }
TK_INLINE vi32 vi32_widen_low(vi16 x) { return vmovl_s16(vget_low_s16(x)); }
TK_INLINE vi32 vi32_widen_high(vi16 x) { return vmovl_s16(vget_high_s16(x)); }
TK_INLINE vi16 vi16_load_i8(const int8_t *from) { return vmovl_s8(vld1_s8(from)); }
TK_INLINE vi32 vi32_load_i8(const int8_t *from) { return vi32_widen_low(vi16_load_i8(from)); }
TK_INLINE vi32 vi32_load_i16(const int16_t *from) { return vmovl_s16(vld1_s16(from)); }
TK_INLINE vi32 vi32_load_u16(const uint16_t *from) {
  return vreinterpretq_s32_u32(vmovl_u16(vld1_u16(from)));
}

TK_INLINE vi16 vi16_narrow(vi32 low, vi32 high) {
  return vcombine_s16(vqmovn_s32(low), vqmovn_s32(high));
}
TK_INLINE vi8 vi8_narrow(vi16 low, vi16 high) {
  return vcombine_s8(vqmovn_s16(low), vqmovn_s16(high));
}
TK_INLINE vi8 vi8_narrow4(vi32 a, vi32 b, vi32 c, vi32 d) {
  return vi8_narrow(vi16_narrow(a, b), vi16_narrow(c, d));
}
TK_INLINE void vi32_store_i16(int16_t *to, vi32 x) { vst1_s16(to, vqmovn_s32(x)); }
TK_INLINE void vi32_store_i8(int8_t *to, vi32 x) {
  const int32_t bytes = vget_lane_s32(vreinterpret_s32_s8(vqmovn_s16(vi16_narrow(x, x))), 0);
  memcpy(to, &bytes, sizeof bytes);
}

#include "simd/isa/partial_store.h"

TK_BINARY(vi8, vi8_min, vminq_s8)
TK_BINARY(vi8, vi8_max, vmaxq_s8)

#ifdef TK_NEON_64
typedef struct {
  uint8x16x4_t quarters[4];
} vtable;

TK_INLINE void vtable_prepare(vtable *table, const uint8_t entries[256]) {
  TK_UNROLL
  for (int row = 0; row < 16; row++) {
    table->quarters[row / 4].val[row % 4] = vld1q_u8(entries + 16 * row);
  }
}

// An index past a quarter's 64 entries gives zero.
TK_INLINE vi8 vi8_lookup(const vtable *table, vi8 x) {
  const uint8x16_t index = vreinterpretq_u8_s8(x);
  uint8x16_t result = vqtbl4q_u8(table->quarters[0], index);
  TK_UNROLL
  for (int quarter = 1; quarter < 4; quarter++) {
    const uint8x16_t within = vsubq_u8(index, vdupq_n_u8((uint8_t)(64 * quarter)));
    result = vorrq_u8(result, vqtbl4q_u8(table->quarters[quarter], within));
  }
  return vreinterpretq_s8_u8(result);
}
#else
// The table would fill every register, so it stays in memory.
typedef struct {
  const uint8_t *entries;
} vtable;

TK_INLINE void vtable_prepare(vtable *table, const uint8_t entries[256]) {
  table->entries = entries;
}

TK_INLINE vi8 vi8_lookup(const vtable *table, vi8 x) {
  uint8_t lanes[16];
  vst1q_u8(lanes, vreinterpretq_u8_s8(x));
  TK_UNROLL
  for (int i = 0; i < 16; i++) lanes[i] = table->entries[lanes[i]];
  return vreinterpretq_s8_u8(vld1q_u8(lanes));
}
#endif

TK_BINARY(vi16, vi16_saturating_add, vqaddq_s16)
TK_BINARY(vi16, vi16_saturating_sub, vqsubq_s16)
TK_BINARY(vi16, vi16_min, vminq_s16)
TK_BINARY(vi16, vi16_max, vmaxq_s16)
TK_BINARY(vi16, vi16_mul_q15, vqrdmulhq_s16)

TK_BINARY(vi32, vi32_min, vminq_s32)
TK_BINARY(vi32, vi32_max, vmaxq_s32)
TK_BINARY(vi32, vi32_and, vandq_s32)
TK_BINARY(vi32, vi32_or, vorrq_s32)
TK_BINARY(vi32, vi32_xor, veorq_s32)
TK_BINARY(vi32, vi32_shift_left_each, vshlq_s32)
TK_UNARY(vi32, vi32_abs, vi32, vabsq_s32)

// GCC defines the signed forms of these with C's operators, whose overflow is undefined.
#define TK_WRAPPING(bits, name, intrinsic)                                                  \
  TK_INLINE vi##bits name(vi##bits a, vi##bits b) {                                         \
    return vreinterpretq_s##bits##_u##bits(                                                 \
        intrinsic(vreinterpretq_u##bits##_s##bits(a), vreinterpretq_u##bits##_s##bits(b))); \
  }
TK_WRAPPING(8, vi8_add, vaddq_u8)
TK_WRAPPING(8, vi8_sub, vsubq_u8)
TK_WRAPPING(16, vi16_add, vaddq_u16)
TK_WRAPPING(16, vi16_sub, vsubq_u16)
TK_WRAPPING(16, vi16_mul, vmulq_u16)
TK_WRAPPING(32, vi32_add, vaddq_u32)
TK_WRAPPING(32, vi32_sub, vsubq_u32)
TK_WRAPPING(32, vi32_mul, vmulq_u32)

TK_INLINE vi16 vi16_shift_left(vi16 x, int32_t count) {
  return vshlq_s16(x, vdupq_n_s16((int16_t)count));
}
TK_INLINE vi16 vi16_shift_right(vi16 x, int32_t count) { return vi16_shift_left(x, -count); }
TK_INLINE vi32 vi32_shift_left(vi32 x, int32_t count) { return vshlq_s32(x, vdupq_n_s32(count)); }
TK_INLINE vi32 vi32_shift_right(vi32 x, int32_t count) { return vi32_shift_left(x, -count); }
TK_INLINE vi32 vi32_shift_right_each(vi32 x, vi32 counts) {
  return vshlq_s32(x, vnegq_s32(counts));
}
TK_INLINE vi32 vi32_shift_right_unsigned_each(vi32 x, vi32 counts) {
  return vreinterpretq_s32_u32(vshlq_u32(vreinterpretq_u32_s32(x), vnegq_s32(counts)));
}
TK_INLINE vi32 vi32_shift_right_unsigned(vi32 x, int32_t count) {
  return vi32_shift_right_unsigned_each(x, vdupq_n_s32(count));
}

TK_INLINE vi32 vi32_mul_high_unsigned(vi32 a, vi32 b) {
  const uint32x4_t x = vreinterpretq_u32_s32(a), y = vreinterpretq_u32_s32(b);
  return vreinterpretq_s32_u32(
      vcombine_u32(vshrn_n_u64(vmull_u32(vget_low_u32(x), vget_low_u32(y)), 32),
                   vshrn_n_u64(vmull_u32(vget_high_u32(x), vget_high_u32(y)), 32)));
}

TK_INLINE vmask vi32_equal(vi32 a, vi32 b) { return vceqq_s32(a, b); }
TK_INLINE vmask vi32_less(vi32 a, vi32 b) { return vcltq_s32(a, b); }
TK_INLINE vi32 vi32_select(vmask mask, vi32 if_set, vi32 if_clear) {
  return vbslq_s32(mask, if_set, if_clear);
}
TK_INLINE bool vmask_any(vmask mask) {
  return vget_lane_u64(vreinterpret_u64_u16(vmovn_u32(mask)), 0) != 0;
}

TK_INLINE vi32 vi32_lookup_neighbours(const uint16_t table[256], vi32 index) {
  int32_t lanes[4];
  vi32_store(lanes, index);
  for (int i = 0; i < 4; i++) memcpy(&lanes[i], table + lanes[i], sizeof lanes[i]);
  return vi32_load(lanes);
}

#ifdef TK_NEON_64
TK_UNARY(int32_t, vi32_sum, vi32, vaddvq_s32)
TK_INLINE vi32 vi32_mul_pairs(vi16 a, vi16 b) {
  return vpaddq_s32(vmull_s16(vget_low_s16(a), vget_low_s16(b)), vmull_high_s16(a, b));
}
#else
TK_INLINE int32x2_t tk_add_neighbours(vi32 x) {
  return vpadd_s32(vget_low_s32(x), vget_high_s32(x));
}
TK_INLINE int32_t vi32_sum(vi32 x) {
  const int32x2_t halves = tk_add_neighbours(x);
  return vget_lane_s32(vpadd_s32(halves, halves), 0);
}
TK_INLINE vi32 vi32_mul_pairs(vi16 a, vi16 b) {
  return vcombine_s32(tk_add_neighbours(vmull_s16(vget_low_s16(a), vget_low_s16(b))),
                      tk_add_neighbours(vmull_s16(vget_high_s16(a), vget_high_s16(b))));
}
#endif
TK_INLINE vi32 vi32_add_pairs(vi32 sum, vi16 a, vi16 b) {
  return vi32_add(sum, vi32_mul_pairs(a, b));
}

#ifdef TK_FLOAT_VECTORS
typedef float32x4_t vf32;

TK_UNARY(vf32, vf32_load, const float *, vld1q_f32)
TK_UNARY(vf32, vf32_broadcast, float, vdupq_n_f32)
TK_INLINE void vf32_store(float *to, vf32 x) { vst1q_f32(to, x); }
TK_UNARY(vi32, vf32_as_vi32, vf32, vreinterpretq_s32_f32)
TK_UNARY(vf32, vi32_as_vf32, vi32, vreinterpretq_f32_s32)
TK_BINARY(vf32, vf32_add, vaddq_f32)
TK_BINARY(vf32, vf32_sub, vsubq_f32)
TK_BINARY(vf32, vf32_mul, vmulq_f32)
TK_INLINE vf32 vf32_fused_mul_add(vf32 a, vf32 b, vf32 c) { return vfmaq_f32(c, a, b); }
TK_BINARY(vf32, vf32_div, vdivq_f32)
TK_UNARY(vf32, vf32_sqrt, vf32, vsqrtq_f32)
TK_UNARY(vf32, vf32_from_vi32, vi32, vcvtq_f32_s32)
TK_INLINE vmask vf32_equal(vf32 a, vf32 b) { return vceqq_f32(a, b); }
TK_INLINE vmask vf32_less(vf32 a, vf32 b) { return vcltq_f32(a, b); }
TK_INLINE vmask vf32_less_equal(vf32 a, vf32 b) { return vcleq_f32(a, b); }

// NEON's own minimum and maximum treat NaN and -0 differently, and its conversion saturates.
TK_INLINE vf32 vf32_min(vf32 a, vf32 b) { return vbslq_f32(vcltq_f32(b, a), b, a); }
TK_INLINE vf32 vf32_max(vf32 a, vf32 b) { return vbslq_f32(vcltq_f32(a, b), b, a); }
TK_INLINE vi32 vi32_truncate(vf32 x) {
  return vbslq_s32(vcltq_f32(x, vdupq_n_f32(2147483648.0f)), vcvtq_s32_f32(x),
                   vdupq_n_s32(INT32_MIN));
}
#endif

TK_WRAPPING(32, vi32_min_unsigned, vminq_u32)
TK_WRAPPING(32, vi32_max_unsigned, vmaxq_u32)
TK_UNARY(vi32, vi32_leading_zeros, vi32, vclzq_s32)

typedef struct {
  uint64x2_t low, high;
} vu64;

TK_INLINE vu64 vu64_mul(vi32 a, vi32 b) {
  const uint32x4_t x = vreinterpretq_u32_s32(a), y = vreinterpretq_u32_s32(b);
  return (vu64){vmull_u32(vget_low_u32(x), vget_low_u32(y)),
                vmull_u32(vget_high_u32(x), vget_high_u32(y))};
}
TK_INLINE vu64 vu64_add(vu64 a, vu64 b) {
  return (vu64){vaddq_u64(a.low, b.low), vaddq_u64(a.high, b.high)};
}
TK_INLINE vi32 vu64_bits_from(vu64 x, int32_t lowest) {
  const int64x2_t count = vdupq_n_s64(-lowest);
  return vreinterpretq_s32_u32(
      vcombine_u32(vmovn_u64(vshlq_u64(x.low, count)), vmovn_u64(vshlq_u64(x.high, count))));
}

TK_INLINE vi32 vi32_swap_halves(vi32 x) { return vi16_as_vi32(vrev32q_s16(vi32_as_vi16(x))); }
TK_INLINE vi32 vi32_join_halves(vi32 low_from, vi32 high_from) {
  return vbslq_s32(vdupq_n_u32(0xFFFF), low_from, high_from);
}

TK_INLINE void vi32_transpose(vi32 square[VI32_LANES]) {
  const int32x4x2_t even = vzipq_s32(square[0], square[2]), odd = vzipq_s32(square[1], square[3]);
  for (int i = 0; i < 2; i++) {
    const int32x4x2_t columns = vzipq_s32(even.val[i], odd.val[i]);
    square[2 * i] = columns.val[0];
    square[2 * i + 1] = columns.val[1];
  }
}

#endif
