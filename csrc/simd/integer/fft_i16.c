// The Q15 FFT. A lane holds one frame's real part in its low half, and the imaginary part above.
#include <string.h>

#include "signal/fft.h"
#include "simd/lanes/vector.h"

#define IS_FIXED_POINT true
typedef int16_t Sample;
typedef vi32 Complex;

// What to multiply the pair (re, im) by, for each part of the product.
typedef struct {
  vi16 for_re, for_im;
} Twiddle;

TK_INLINE Complex zero(void) { return vi32_zero(); }

TK_INLINE Complex add(Complex a, Complex b) {
  return vi16_as_vi32(vi16_add(vi32_as_vi16(a), vi32_as_vi16(b)));
}

TK_INLINE Complex subtract(Complex a, Complex b) {
  return vi16_as_vi32(vi16_sub(vi32_as_vi16(a), vi32_as_vi16(b)));
}

TK_INLINE Complex conjugate(Complex a) {
  const vi16 one_and_minus_one = vi32_as_vi16(vi32_broadcast(1 - 0x10000));
  return vi16_as_vi32(vi16_mul(vi32_as_vi16(a), one_and_minus_one));
}

TK_INLINE Complex times_minus_i(Complex a) { return conjugate(vi32_swap_halves(a)); }

// No part of a twiddle is -32768, so negating it is safe.
TK_INLINE Twiddle twiddle_of(Complex w) {
  return (Twiddle){vi32_as_vi16(conjugate(w)), vi32_as_vi16(vi32_swap_halves(w))};
}

TK_INLINE Twiddle twiddle_at(const Sample *table, size_t index) {
  int32_t pair;
  memcpy(&pair, table + 2 * index, sizeof pair);
  return twiddle_of(vi32_broadcast(pair));
}

TK_INLINE Complex times(Complex a, Twiddle w) {
  const vi32 half = vi32_broadcast(1 << 14);
  const vi32 re = vi32_add_pairs(half, vi32_as_vi16(a), w.for_re);
  const vi32 im = vi32_add_pairs(half, vi32_as_vi16(a), w.for_im);
  return vi32_join_halves(vi32_shift_right(re, 15), vi32_add(im, im));
}

TK_INLINE Complex scaled(Complex a, Sample factor) {
  return vi16_as_vi32(vi16_mul_q15(vi32_as_vi16(a), vi16_broadcast(factor)));
}

TK_INLINE Complex shrunk(Complex a, int radix) { return scaled(a, (Sample)(INT16_MAX / radix)); }
TK_INLINE Complex halved(Complex a) { return vi16_as_vi32(vi16_shift_right(vi32_as_vi16(a), 1)); }

TK_INLINE Complex from_reals(Complex a, Complex b) {
  return vi32_join_halves(a, vi32_shift_left(b, 16));
}

// These two need no 17th bit: a + b is (a ^ b) + 2 (a & b), and a - b is (a ^ b) - 2 (~a & b).
TK_INLINE Complex half_sum(Complex a, Complex b) {
  return add(halved(vi32_xor(a, b)), vi32_and(a, b));
}

TK_INLINE Complex half_mirrored(Complex a, Complex b) {
  const vi32 differing = vi32_xor(a, b), subtrahends = vi32_join_halves(b, a);
  return subtract(halved(differing), vi32_and(differing, subtrahends));
}

TK_INLINE Complex normalized(Complex a, int32_t length) { return (void)length, a; }

#include "simd/shared/fft_lanes.h"

void TK_TUNED(tk_rfft_in_lanes_i16)(const tk_fft_args *args) { rfft(args); }

void TK_TUNED(tk_irfft_in_lanes_i16)(const tk_fft_args *args) { irfft(args); }
