// The FFT's order of operations, for any kind of number. The including file first defines:
//
//   Sample, IS_FIXED_POINT
//   Complex                  one value, or one from each of several frames
//   Twiddle, twiddle_at(table, index)
//   zero(), add(a, b), subtract(a, b), conjugate(a), times_minus_i(a)
//   times(a, twiddle), scaled(a, sample), halved(a)
//   shrunk(a, radix)         a / radix in fixed point, which keeps sums in range; else a
//   from_reals(a, b)         a.re + i b.re
//   half_sum(a, b)           (a + b) / 2
//   half_mirrored(a, b)      (a.re - b.re) / 2 + i (b.im - a.im) / 2
#include "signal/fft.h"
#include "simd/lanes/tuned.h"

// A stage joins short transforms into ones that are `radix` times as long.
typedef struct {
  const Sample *table;
  size_t span;    // from one leg of a butterfly to the next
  size_t stride;  // of the stage's roots of unity in `table`
  size_t blocks;  // of the points that are transformed apart, of which `points` holds one
  bool is_inverse;
} Stage;

// In fixed point, a shrunk value times the twiddle nearest to 1 rounds back to itself.
TK_INLINE Complex leg(Complex value, int radix, Twiddle twiddle, bool is_first) {
  const Complex small = shrunk(value, radix);
  return IS_FIXED_POINT && is_first ? small : times(small, twiddle);
}

TK_INLINE void butterfly_2(Complex *x, Stage stage, const Twiddle *w, bool is_first) {
  const Complex a = shrunk(x[0], 2), b = leg(x[stage.span], 2, w[1], is_first);
  x[0] = add(a, b);
  x[stage.span] = subtract(a, b);
}

TK_INLINE void butterfly_3(Complex *x, Stage stage, const Twiddle *w, bool is_first) {
  const size_t span = stage.span;
  const Sample sine = stage.table[2 * stage.stride * span + 1];
  const Complex a = shrunk(x[0], 3);
  const Complex b = leg(x[span], 3, w[1], is_first), c = leg(x[2 * span], 3, w[2], is_first);
  const Complex sum = add(b, c);
  const Complex along = subtract(a, halved(sum));
  const Complex across = times_minus_i(scaled(subtract(b, c), sine));
  x[0] = add(a, sum);
  x[span] = subtract(along, across);
  x[2 * span] = add(along, across);
}

TK_INLINE void butterfly_4(Complex *x, Stage stage, const Twiddle *w, bool is_first) {
  const size_t span = stage.span;
  const Complex a = shrunk(x[0], 4), b = leg(x[span], 4, w[1], is_first);
  const Complex c = leg(x[2 * span], 4, w[2], is_first), d = leg(x[3 * span], 4, w[3], is_first);
  const Complex even = add(a, c), odd = add(b, d);
  const Complex along = subtract(a, c), across = times_minus_i(subtract(b, d));
  x[0] = add(even, odd);
  x[2 * span] = subtract(even, odd);
  x[stage.is_inverse ? 3 * span : span] = add(along, across);
  x[stage.is_inverse ? span : 3 * span] = subtract(along, across);
}

TK_INLINE void butterfly_5(Complex *x, Stage stage, const Twiddle *w, bool is_first) {
  const size_t span = stage.span;
  const Sample *fifth = stage.table + 2 * stage.stride * span;
  const Sample *two_fifths = stage.table + 4 * stage.stride * span;
  const Complex a = shrunk(x[0], 5);
  const Complex b = leg(x[span], 5, w[1], is_first), c = leg(x[2 * span], 5, w[2], is_first);
  const Complex d = leg(x[3 * span], 5, w[3], is_first), e = leg(x[4 * span], 5, w[4], is_first);
  const Complex outer_sum = add(b, e), outer_gap = subtract(b, e);
  const Complex inner_sum = add(c, d), inner_gap = subtract(c, d);
  x[0] = add(a, add(outer_sum, inner_sum));

  Complex along = add(add(a, scaled(outer_sum, fifth[0])), scaled(inner_sum, two_fifths[0]));
  Complex across = add(times_minus_i(scaled(outer_gap, fifth[1])),
                       times_minus_i(scaled(inner_gap, two_fifths[1])));
  x[span] = subtract(along, across);
  x[4 * span] = add(along, across);

  along = add(add(a, scaled(outer_sum, two_fifths[0])), scaled(inner_sum, fifth[0]));
  across = subtract(times_minus_i(scaled(inner_gap, fifth[1])),
                    times_minus_i(scaled(outer_gap, two_fifths[1])));
  x[2 * span] = add(along, across);
  x[3 * span] = subtract(along, across);
}

// The butterflies at `offset` in each of the stage's transforms.
TK_INLINE void butterflies(Complex *points, Stage stage, int radix, size_t offset, bool is_first) {
  Twiddle w[5];
  for (int i = 1; i < radix; i++) w[i] = twiddle_at(stage.table, i * offset * stage.stride);
  for (size_t transform = 0; transform * stage.blocks < stage.stride; transform++) {
    Complex *x = points + transform * radix * stage.span + offset;
    if (radix == 2) butterfly_2(x, stage, w, is_first);
    if (radix == 3) butterfly_3(x, stage, w, is_first);
    if (radix == 4) butterfly_4(x, stage, w, is_first);
    if (radix == 5) butterfly_5(x, stage, w, is_first);
  }
}

// Runs a stage for each factor of `radix` in `count`.
TK_INLINE void run_stages(Complex *points, Stage *stage, int radix, size_t count) {
  for (; count % radix == 0; count /= radix) {
    stage->stride /= radix;
    butterflies(points, *stage, radix, 0, true);
    for (size_t offset = 1; offset < stage->span; offset++) {
      butterflies(points, *stage, radix, offset, false);
    }
    stage->span *= radix;
  }
}

// Transforms points that lie at their `places`, leaving them in natural order. With several
// `blocks`, a power of 4, it leaves out the stages that would join them.
static void complex_fft(const tk_fft_args *args, Complex *points, size_t blocks, bool is_inverse) {
  Stage stage = {args->twiddles, 1, (size_t)args->length / 2, blocks, is_inverse};
  run_stages(points, &stage, 5, stage.stride);
  run_stages(points, &stage, 3, stage.stride);
  size_t beyond_fours = stage.stride;
  while (beyond_fours % 4 == 0) beyond_fours /= 4;
  run_stages(points, &stage, 2, beyond_fours);
  run_stages(points, &stage, 4, stage.stride / blocks);
}

// A bin in the lower half of a spectrum, and the one that mirrors it.
typedef struct {
  Complex low, high;
} Pair;

TK_INLINE Pair split_ends(Complex first) {
  const Complex sums = shrunk(first, 2);
  return (Pair){from_reals(add(sums, times_minus_i(sums)), zero()),
                from_reals(subtract(sums, times_minus_i(sums)), zero())};
}

TK_INLINE Complex joined_ends(Complex first, Complex last) {
  return shrunk(from_reals(add(first, last), subtract(first, last)), 2);
}

// Goes from the complex FFT's bins to the real one's, or back.
TK_INLINE Pair split(Pair bins, Twiddle twiddle, bool is_inverse) {
  const Complex low = shrunk(bins.low, 2), high = shrunk(conjugate(bins.high), 2);
  const Complex even = add(low, high), odd = times(subtract(low, high), twiddle);
  return is_inverse ? (Pair){add(even, odd), conjugate(subtract(even, odd))}
                    : (Pair){half_sum(even, odd), half_mirrored(even, odd)};
}

// Turns pairs of samples, at their `places`, into the spectrum. It has one point more.
static void forward_fft(const tk_fft_args *args, Complex *points) {
  const size_t count = (size_t)args->length / 2;
  const Sample *table = args->split_twiddles;
  complex_fft(args, points, 1, false);

  const Pair ends = split_ends(points[0]);
  points[0] = ends.low;
  points[count] = ends.high;
  for (size_t bin = 1; bin <= count / 2; bin++) {
    const Pair bins =
        split((Pair){points[bin], points[count - bin]}, twiddle_at(table, bin - 1), false);
    points[bin] = bins.low;
    points[count - bin] = bins.high;
  }
}

// Turns a spectrum into pairs of samples. Floats are left `length` times too large.
static void inverse_fft(const tk_fft_args *args, const Complex *spectrum, Complex *points) {
  const size_t count = (size_t)args->length / 2;
  const Sample *table = args->split_twiddles;
  const int32_t *places = args->places;

  points[0] = joined_ends(spectrum[0], spectrum[count]);
  for (size_t bin = 1; bin <= count / 2; bin++) {
    const Pair bins =
        split((Pair){spectrum[bin], spectrum[count - bin]}, twiddle_at(table, bin - 1), true);
    points[places[bin]] = bins.low;
    points[places[count - bin]] = bins.high;
  }
  complex_fft(args, points, 1, true);
}
