// The FFT with a frame in each lane. The including file first defines what fft_stages.h needs, for
// a Complex that is one or two vi32, and:
//
//   twiddle_of(a)            a Complex as a Twiddle
//   normalized(a, length)    the last step of the inverse transform
#include <string.h>

#include "signal/fft_stages.h"
#include "simd/shared/frames_in_lanes.h"

enum { WORDS_PER_POINT = sizeof(Complex) / sizeof(vi32) };

#include "simd/shared/fft_across.h"

static int32_t words_in(int32_t samples) { return (samples * WORDS_PER_POINT + 1) / 2; }

static void rfft(const tk_fft_args *args) {
  const int32_t size = args->input_size;
  vi32 *words = aligned_vectors(args->work);
  Complex *points = (Complex *)words;
  const int32_t end = frames_in_lanes(args);
  for (int32_t first = 0; first < end; first += VI32_LANES) {
    const int32_t frames = tk_min(args->frames - first, VI32_LANES);
    for (int32_t i = size / 2; i < args->length / 2; i++) points[args->places[i]] = zero();
    load_lanes(words, words_in(size), (const Sample *)args->input + (size_t)first * size,
               size * sizeof(Sample), frames, args->places, WORDS_PER_POINT);
    if (size % 2) {
      Complex *last = points + args->places[size / 2];
      *last = from_reals(*last, zero());
    }
    forward_fft(args, points);
    store_lanes((Sample *)args->output + (size_t)first * args->output_size, frames, words,
                words_in(args->output_size));
  }
  transform_across(args, end, false);
}

static void irfft(const tk_fft_args *args) {
  const int32_t length = args->length, size = args->input_size;
  Complex *spectrum = (Complex *)aligned_vectors(args->work), *points = spectrum + length / 2 + 1;
  const int32_t end = frames_in_lanes(args);
  for (int32_t first = 0; first < end; first += VI32_LANES) {
    const int32_t frames = tk_min(args->frames - first, VI32_LANES);
    load_lanes((vi32 *)spectrum, words_in(length + 2),
               (const Sample *)args->input + (size_t)first * size, size * sizeof(Sample), frames,
               NULL, 1);
    inverse_fft(args, spectrum, points);
    for (int32_t i = 0; i < length / 2; i++) points[i] = normalized(points[i], length);
    store_lanes((Sample *)args->output + (size_t)first * length, frames, (const vi32 *)points,
                words_in(length));
  }
  transform_across(args, end, true);
}
