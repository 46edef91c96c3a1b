// The float32 FFT, with a frame in each lane.
#include "signal/fft.h"
#include "simd/lanes/vector.h"

#define IS_FIXED_POINT false
typedef float Sample;

// The bits of floats, since frames move in and out of the lanes as integers.
typedef struct {
  vi32 re, im;
} Complex, Twiddle;

TK_INLINE vi32 everywhere(float x) { return vf32_as_vi32(vf32_broadcast(x)); }
TK_INLINE vi32 negated(vi32 a) { return vi32_xor(a, vi32_broadcast(INT32_MIN)); }

#define ON_BITS(name, operation)                                      \
  TK_INLINE vi32 name(vi32 a, vi32 b) {                               \
    return vf32_as_vi32(operation(vi32_as_vf32(a), vi32_as_vf32(b))); \
  }
ON_BITS(plus, vf32_add)
ON_BITS(minus, vf32_sub)
ON_BITS(product, vf32_mul)
ON_BITS(quotient, vf32_div)

TK_INLINE Twiddle twiddle_of(Complex w) { return w; }

TK_INLINE Twiddle twiddle_at(const Sample *table, size_t index) {
  return (Twiddle){everywhere(table[2 * index]), everywhere(table[2 * index + 1])};
}

TK_INLINE Complex zero(void) { return (Complex){vi32_zero(), vi32_zero()}; }

#include "signal/fft_complex.h"

TK_INLINE Complex times(Complex a, Twiddle w) {
  return (Complex){minus(product(a.re, w.re), product(a.im, w.im)),
                   plus(product(a.re, w.im), product(a.im, w.re))};
}

TK_INLINE Complex scaled(Complex a, Sample factor) {
  return (Complex){product(a.re, everywhere(factor)), product(a.im, everywhere(factor))};
}

TK_INLINE Complex shrunk(Complex a, int radix) { return (void)radix, a; }
TK_INLINE Complex halved(Complex a) { return scaled(a, 0.5f); }
TK_INLINE Complex half_sum(Complex a, Complex b) { return halved(add(a, b)); }

TK_INLINE Complex half_mirrored(Complex a, Complex b) {
  return halved((Complex){minus(a.re, b.re), minus(b.im, a.im)});
}

TK_INLINE Complex normalized(Complex a, int32_t length) {
  const vi32 divisor = everywhere((float)length);
  return (Complex){quotient(a.re, divisor), quotient(a.im, divisor)};
}

#include "simd/shared/fft_lanes.h"

void TK_TUNED(tk_rfft_in_lanes_f32)(const tk_fft_args *args) { rfft(args); }

void TK_TUNED(tk_irfft_in_lanes_f32)(const tk_fft_args *args) { irfft(args); }
