#include "litert/rfft.h"

#include <math.h>

typedef struct {
  double re, im;
} pair;

static inline pair times(pair a, pair b) {
  return (pair){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

// Counts on by one, in an index whose bits are reversed.
static inline size_t next_reversed(size_t index, size_t length) {
  size_t bit = length / 2;
  for (; index & bit; bit /= 2) index ^= bit;
  return index | bit;
}

// From values in bit-reversed order to their spectrum.
static void transform(pair *values, size_t length, const pair *turns) {
  for (size_t half = 1; half < length; half *= 2) {
    for (pair *even = values; even < values + length; even += 2 * half) {
      for (size_t k = 0; k < half; k++) {
        const pair a = even[k], b = times(even[half + k], turns[half + k]);
        even[k] = (pair){a.re + b.re, a.im + b.im};
        even[half + k] = (pair){a.re - b.re, a.im - b.im};
      }
    }
  }
}

// Neighbouring samples go through the transform as one complex number, and are parted after it.
static void transform_reals(pair *line, size_t half, const pair *turns, pair *bins) {
  transform(line, half, turns);
  bins[0] = (pair){line[0].re + line[0].im, 0};
  bins[half] = (pair){line[0].re - line[0].im, 0};
  for (size_t k = 1; k < half; k++) {
    const pair a = line[k], b = line[half - k];
    const pair odd = times((pair){a.im + b.im, b.re - a.re}, turns[half + k]);
    bins[k] = (pair){(a.re + b.re + odd.re) / 2, (a.im - b.im + odd.im) / 2};
  }
}

void tk_rfft2d(const tk_rfft2d_args *args) {
  const size_t height = (size_t)args->height, half = (size_t)args->width / 2, bins = half + 1;
  const pair *turns = (const pair *)args->turns;
  pair *spectra = (pair *)args->spectra, *line = spectra + height * bins;
  const float *input = args->input;
  float *output = args->output;
  for (int32_t image = 0; image < args->images; image++) {
    for (size_t y = 0; y < height; y++, input += 2 * half) {
      for (size_t i = 0, at = 0; i < half; i++, at = next_reversed(at, half)) {
        line[at] = (pair){(double)input[2 * i], (double)input[2 * i + 1]};
      }
      transform_reals(line, half, turns, spectra + y * bins);
    }
    for (size_t x = 0; x < bins && height > 1; x++) {
      for (size_t y = 0, at = 0; y < height; y++, at = next_reversed(at, height)) {
        line[at] = spectra[y * bins + x];
      }
      transform(line, height, turns);
      for (size_t y = 0; y < height; y++) spectra[y * bins + x] = line[y];
    }
    for (size_t i = 0; i < height * bins; i++) {
      *output++ = (float)spectra[i].re;
      *output++ = (float)spectra[i].im;
    }
  }
}

static inline double windowed(const tk_spectrogram_args *args, const float *frame, size_t i) {
  return i < (size_t)args->length ? (double)frame[i * args->channels] * args->window[i] : 0;
}

void tk_spectrogram(const tk_spectrogram_args *args) {
  const size_t half = (size_t)args->width / 2, channels = (size_t)args->channels;
  pair *line = (pair *)args->spectra, *bins = line + half;
  float *output = args->output;
  for (size_t channel = 0; channel < channels; channel++) {
    for (size_t index = 0; index < (size_t)args->frames; index++) {
      const float *frame = args->input + index * args->stride * channels + channel;
      for (size_t i = 0, at = 0; i < half; i++, at = next_reversed(at, half)) {
        line[at] = (pair){windowed(args, frame, 2 * i), windowed(args, frame, 2 * i + 1)};
      }
      transform_reals(line, half, (const pair *)args->turns, bins);
      for (size_t k = 0; k <= half; k++) {
        const float power = (float)(bins[k].re * bins[k].re + bins[k].im * bins[k].im);
        *output++ = args->squared ? power : sqrtf(power);
      }
    }
  }
}
