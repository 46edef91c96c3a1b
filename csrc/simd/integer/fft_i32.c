// The Q31 FFT. Sums wrap, even those that are then halved.
#include "signal/fft.h"
#include "simd/lanes/dot.h"

#define IS_FIXED_POINT true
typedef int32_t Sample;

typedef struct {
  vi32 re, im;
} Complex, Twiddle;

#define plus vi32_add
#define minus vi32_sub
TK_INLINE vi32 negated(vi32 a) { return vi32_sub(vi32_zero(), a); }

TK_INLINE Twiddle twiddle_of(Complex w) { return w; }

TK_INLINE Twiddle twiddle_at(const Sample *table, size_t index) {
  return (Twiddle){vi32_broadcast(table[2 * index]), vi32_broadcast(table[2 * index + 1])};
}

TK_INLINE Complex zero(void) { return (Complex){vi32_zero(), vi32_zero()}; }

#include "signal/fft_complex.h"

TK_INLINE vwide wide(int32_t x) {
  const vmask is_low_word =
      vi32_equal(vi32_and(vi32_lane_numbers(), vi32_broadcast(1)), vi32_zero());
  const vi32 words = vi32_select(is_low_word, vi32_broadcast(x), vi32_zero());
  return (vwide){{words, words}};
}

// A product comes with half of the last bit that is kept, so a shift then rounds it.
TK_INLINE vwide product(vi32 a, vi32 b) { return vwide_add_product(wide(1 << 30), a, b); }
TK_INLINE vi32 rounded(vwide x) { return vwide_shift_right_unsigned(x, wide(31)); }

// No part of a twiddle is INT32_MIN, so negating it is safe.
TK_INLINE Complex times(Complex a, Twiddle w) {
  return (Complex){rounded(vwide_add_product(product(a.re, w.re), a.im, negated(w.im))),
                   rounded(vwide_add_product(product(a.re, w.im), a.im, w.re))};
}

TK_INLINE Complex scaled(Complex a, Sample factor) {
  const vi32 factors = vi32_broadcast(factor);
  return (Complex){rounded(product(a.re, factors)), rounded(product(a.im, factors))};
}

TK_INLINE Complex shrunk(Complex a, int radix) { return scaled(a, INT32_MAX / radix); }

TK_INLINE Complex halved(Complex a) {
  return (Complex){vi32_shift_right(a.re, 1), vi32_shift_right(a.im, 1)};
}

TK_INLINE Complex half_sum(Complex a, Complex b) { return halved(add(a, b)); }

TK_INLINE Complex half_mirrored(Complex a, Complex b) {
  return halved((Complex){minus(a.re, b.re), minus(b.im, a.im)});
}

TK_INLINE Complex normalized(Complex a, int32_t length) { return (void)length, a; }

#include "simd/shared/fft_lanes.h"

void TK_TUNED(tk_rfft_in_lanes_i32)(const tk_fft_args *args) { rfft(args); }

void TK_TUNED(tk_irfft_in_lanes_i32)(const tk_fft_args *args) { irfft(args); }
