// The vectors that tuned kernels are written over. Every operation gives the same lanes on every
// ISA; only the width differs: TK_VECTOR_BYTES is 16 (NEON), 32 (AVX2) or 64 (AVX-512), and there
// are TK_VECTOR_REGISTERS of them.
//
// The types are vi8, vi16, vi32, vf32, and vmask for a comparison of 32-bit lanes. 32-bit ARM has
// no vf32. On x86 the integer types are one C type, so only a NEON build catches a mix-up.
//
// Pointers need no alignment beyond their element's. A load reads all its lanes, even past the end
// of an operand (see tuned.h). Integer arithmetic wraps unless its name says otherwise.
#ifndef TK_SIMD_LANES_VECTOR_H
#define TK_SIMD_LANES_VECTOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "simd/lanes/tuned.h"

#define VI8_LANES TK_VECTOR_BYTES
#define VI16_LANES (TK_VECTOR_BYTES / 2)
#define VI32_LANES (TK_VECTOR_BYTES / 4)
#define VF32_LANES (TK_VECTOR_BYTES / 4)

// For the ISA headers: an operation that is one intrinsic.
#define TK_UNARY(result, name, operand, intrinsic) \
  TK_INLINE result name(operand x) { return intrinsic(x); }
#define TK_BINARY(type, name, intrinsic) \
  TK_INLINE type name(type a, type b) { return intrinsic(a, b); }

// Put before a loop of a few rounds, known at compile time, to keep its vectors in registers.
#if defined(__clang__)
#define TK_UNROLL _Pragma("unroll")
#elif defined(__GNUC__)
#define TK_UNROLL _Pragma("GCC unroll 32")
#else
#define TK_UNROLL
#endif

// Has a vector computed by this point. Given a long run of sums, GCC would take all the products
// first, and spill them.
#if defined(__GNUC__) && !defined(__clang__) && defined(__AVX2__)
#define TK_SETTLE(x) __asm__ volatile("" : "+v"(x))
#elif defined(__GNUC__) && !defined(__clang__) && defined(__aarch64__)
#define TK_SETTLE(x) __asm__ volatile("" : "+w"(x))
#else
#define TK_SETTLE(x) (void)0
#endif

#if defined(TK_ISA_AVX512BW) || defined(TK_ISA_AVX512)
#include "simd/isa/avx512.h"
#elif defined(TK_ISA_AVX2) || defined(TK_ISA_AVX_VNNI)
#include "simd/isa/avx2.h"
#else
#include "simd/isa/neon.h"
#endif

// Memory. A `_first` store writes exactly `count` elements, from none to all the lanes.
TK_INLINE vi8 vi8_load(const int8_t *from);
TK_INLINE vi8 vi8_load_half(const int8_t *from);  // and zeros
TK_INLINE vi16 vi16_load(const int16_t *from);
TK_INLINE vi32 vi32_load(const int32_t *from);
TK_INLINE vi8 vi8_broadcast(int8_t x);
TK_INLINE vi16 vi16_broadcast(int16_t x);
TK_INLINE vi32 vi32_broadcast(int32_t x);
TK_INLINE void vi8_store(int8_t *to, vi8 x);
TK_INLINE void vi16_store(int16_t *to, vi16 x);
TK_INLINE void vi32_store(int32_t *to, vi32 x);
TK_INLINE void vi8_store_first(int8_t *to, vi8 x, int32_t count);

// The same bytes as another type.
TK_INLINE vi8 vi16_as_vi8(vi16 x);
TK_INLINE vi8 vi32_as_vi8(vi32 x);
TK_INLINE vi16 vi8_as_vi16(vi8 x);
TK_INLINE vi16 vi32_as_vi16(vi32 x);
TK_INLINE vi32 vi8_as_vi32(vi8 x);
TK_INLINE vi32 vi16_as_vi32(vi16 x);

// Widening, in element order.
TK_INLINE vi16 vi16_load_i8(const int8_t *from);
TK_INLINE vi32 vi32_load_i8(const int8_t *from);
TK_INLINE vi32 vi32_load_i16(const int16_t *from);
TK_INLINE vi32 vi32_load_u16(const uint16_t *from);
TK_INLINE vi32 vi32_widen_low(vi16 x);
TK_INLINE vi32 vi32_widen_high(vi16 x);

// Narrowing, in element order, with saturation.
TK_INLINE vi16 vi16_narrow(vi32 low, vi32 high);
TK_INLINE vi8 vi8_narrow(vi16 low, vi16 high);
TK_INLINE vi8 vi8_narrow4(vi32 a, vi32 b, vi32 c, vi32 d);
TK_INLINE void vi32_store_i8(int8_t *to, vi32 x);
TK_INLINE void vi32_store_i16(int16_t *to, vi32 x);
TK_INLINE void vi32_store_i8_first(int8_t *to, vi32 x, int32_t count);
TK_INLINE void vi32_store_i16_first(int16_t *to, vi32 x, int32_t count);

// int8.
TK_INLINE vi8 vi8_add(vi8 a, vi8 b);
TK_INLINE vi8 vi8_sub(vi8 a, vi8 b);
TK_INLINE vi8 vi8_min(vi8 a, vi8 b);
TK_INLINE vi8 vi8_max(vi8 a, vi8 b);

// Lane i is entries[(uint8_t)x[i]]. Prepare the table outside the loop.
TK_INLINE void vtable_prepare(vtable *table, const uint8_t entries[256]);
TK_INLINE vi8 vi8_lookup(const vtable *table, vi8 x);

// int16.
TK_INLINE vi16 vi16_add(vi16 a, vi16 b);
TK_INLINE vi16 vi16_sub(vi16 a, vi16 b);
TK_INLINE vi16 vi16_saturating_add(vi16 a, vi16 b);
TK_INLINE vi16 vi16_saturating_sub(vi16 a, vi16 b);
TK_INLINE vi16 vi16_mul(vi16 a, vi16 b);
TK_INLINE vi16 vi16_min(vi16 a, vi16 b);
TK_INLINE vi16 vi16_max(vi16 a, vi16 b);
TK_INLINE vi16 vi16_shift_left(vi16 x, int32_t count);  // by 0 to 15
TK_INLINE vi16 vi16_shift_right(vi16 x, int32_t count);
// (a * b + 2^14) >> 15. The ISAs disagree where both are -32768, so one must not be.
TK_INLINE vi16 vi16_mul_q15(vi16 a, vi16 b);
// Lane i is a[2i] * b[2i] + a[2i + 1] * b[2i + 1], alone or added to `sum`.
TK_INLINE vi32 vi32_mul_pairs(vi16 a, vi16 b);
TK_INLINE vi32 vi32_add_pairs(vi32 sum, vi16 a, vi16 b);

// int32.
TK_INLINE vi32 vi32_add(vi32 a, vi32 b);
TK_INLINE vi32 vi32_sub(vi32 a, vi32 b);
TK_INLINE vi32 vi32_mul(vi32 a, vi32 b);
TK_INLINE vi32 vi32_mul_high_unsigned(vi32 a, vi32 b);  // the upper 32 bits of the product
TK_INLINE vi32 vi32_min(vi32 a, vi32 b);
TK_INLINE vi32 vi32_max(vi32 a, vi32 b);
TK_INLINE vi32 vi32_abs(vi32 x);
TK_INLINE vi32 vi32_and(vi32 a, vi32 b);
TK_INLINE vi32 vi32_or(vi32 a, vi32 b);
TK_INLINE vi32 vi32_xor(vi32 a, vi32 b);
TK_INLINE int32_t vi32_sum(vi32 x);  // of the lanes

// Lane i is table[index[i]] | table[index[i] + 1] << 16, for indices of 0 to 254.
TK_INLINE vi32 vi32_lookup_neighbours(const uint16_t table[256], vi32 index);

// Shifts by 0 to 31: of all lanes alike, or of each by its own count.
TK_INLINE vi32 vi32_shift_left(vi32 x, int32_t count);
TK_INLINE vi32 vi32_shift_right(vi32 x, int32_t count);
TK_INLINE vi32 vi32_shift_right_unsigned(vi32 x, int32_t count);
TK_INLINE vi32 vi32_shift_left_each(vi32 x, vi32 counts);
TK_INLINE vi32 vi32_shift_right_each(vi32 x, vi32 counts);
TK_INLINE vi32 vi32_shift_right_unsigned_each(vi32 x, vi32 counts);

// With the lanes read as unsigned.
TK_INLINE vi32 vi32_min_unsigned(vi32 a, vi32 b);
TK_INLINE vi32 vi32_max_unsigned(vi32 a, vi32 b);
TK_INLINE vi32 vi32_leading_zeros(vi32 x);  // of lanes that are not zero

// A vu64 holds a uint64 for each lane of a vi32.
TK_INLINE vu64 vu64_mul(vi32 a, vi32 b);
TK_INLINE vu64 vu64_add(vu64 a, vu64 b);
TK_INLINE vi32 vu64_bits_from(vu64 x, int32_t lowest);  // the low half of x >> lowest, for 0 to 63

// The two int16 halves of each lane.
TK_INLINE vi32 vi32_swap_halves(vi32 x);
TK_INLINE vi32 vi32_join_halves(vi32 low_from, vi32 high_from);

// Lane j of square[i] trades places with lane i of square[j].
TK_INLINE void vi32_transpose(vi32 square[VI32_LANES]);

TK_INLINE vmask vi32_equal(vi32 a, vi32 b);
TK_INLINE vmask vi32_less(vi32 a, vi32 b);
TK_INLINE vi32 vi32_select(vmask mask, vi32 if_set, vi32 if_clear);
TK_INLINE bool vmask_any(vmask mask);

TK_INLINE vi32 vi32_zero(void) { return vi32_broadcast(0); }

TK_INLINE vi32 vi32_lane_numbers(void) {
  static const int32_t numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return vi32_load(numbers);
}

// Set in the first `count` lanes.
TK_INLINE vmask vmask_first(int32_t count) {
  return vi32_less(vi32_lane_numbers(), vi32_broadcast(count));
}

// Where low > high, high wins.
TK_INLINE vi32 vi32_clamp(vi32 x, vi32 low, vi32 high) { return vi32_min(vi32_max(x, low), high); }

TK_INLINE void vi16_store_first(int16_t *to, vi16 x, int32_t count) {
  vi8_store_first((int8_t *)to, vi16_as_vi8(x), 2 * count);
}

TK_INLINE void vi32_store_first(int32_t *to, vi32 x, int32_t count) {
  vi8_store_first((int8_t *)to, vi32_as_vi8(x), 4 * count);
}

#ifdef TK_FLOAT_VECTORS
TK_INLINE vf32 vf32_load(const float *from);
TK_INLINE vf32 vf32_broadcast(float x);
TK_INLINE void vf32_store(float *to, vf32 x);
TK_INLINE vi32 vf32_as_vi32(vf32 x);
TK_INLINE vf32 vi32_as_vf32(vi32 x);

// Each rounds once, as the scalar operation does.
TK_INLINE vf32 vf32_add(vf32 a, vf32 b);
TK_INLINE vf32 vf32_sub(vf32 a, vf32 b);
TK_INLINE vf32 vf32_mul(vf32 a, vf32 b);
TK_INLINE vf32 vf32_fused_mul_add(vf32 a, vf32 b, vf32 c);  // a * b + c, rounded once
TK_INLINE vf32 vf32_div(vf32 a, vf32 b);
TK_INLINE vf32 vf32_sqrt(vf32 x);
TK_INLINE vf32 vf32_from_vi32(vi32 x);
TK_INLINE vi32 vi32_truncate(vf32 x);  // as tk_truncate_f32

// As tk_min_f32 and tk_max_f32: `a` wins a tie, and wins if either is NaN.
TK_INLINE vf32 vf32_min(vf32 a, vf32 b);
TK_INLINE vf32 vf32_max(vf32 a, vf32 b);

// False where either is NaN.
TK_INLINE vmask vf32_equal(vf32 a, vf32 b);
TK_INLINE vmask vf32_less(vf32 a, vf32 b);
TK_INLINE vmask vf32_less_equal(vf32 a, vf32 b);

TK_INLINE vf32 vf32_zero(void) { return vf32_broadcast(0.0f); }

TK_INLINE vf32 vf32_clamp(vf32 x, vf32 low, vf32 high) { return vf32_min(vf32_max(x, low), high); }

TK_INLINE vf32 vf32_select(vmask mask, vf32 if_set, vf32 if_clear) {
  return vi32_as_vf32(vi32_select(mask, vf32_as_vi32(if_set), vf32_as_vi32(if_clear)));
}

TK_INLINE void vf32_store_first(float *to, vf32 x, int32_t count) {
  vi8_store_first((int8_t *)to, vi32_as_vi8(vf32_as_vi32(x)), 4 * count);
}
#endif

#endif
