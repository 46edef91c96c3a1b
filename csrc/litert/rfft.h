// RFFT2D and AudioSpectrogram. As rfft2d.cc and internal/spectrogram.cc in tflite/kernels they
// compute in double, but by the textbook's radix 2.
#ifndef TK_LITERT_RFFT_H
#define TK_LITERT_RFFT_H

#include "kernel.h"

// Both lengths are powers of two, and the width is at least 2. From entry n on, `turns` holds the
// n complex numbers e^(-i pi k / n), for each power of two n below the longer length.
#define TK_RFFT2D_FIELDS(READ, WRITE, VALUE)                                 \
  READ(float, input, "images * height * width")                              \
  READ(double, turns, "2 * max(height, width)")                              \
  WRITE(void, output, "images * height * (width // 2 + 1)")                  \
  WRITE(double, spectra, "2 * (height + 1) * (width // 2 + 2) + 2 * height") \
  VALUE(tk_rows, images)                                                     \
  VALUE(int32_t, height)                                                     \
  VALUE(int32_t, width)
typedef TK_STRUCT(TK_RFFT2D_FIELDS) tk_rfft2d_args;

void tk_rfft2d(const tk_rfft2d_args *args);

// Frames of `length` samples start `stride` apart, and are padded with zeros to `width`.
#define TK_SPECTROGRAM_FIELDS(READ, WRITE, VALUE)              \
  READ(float, input, "samples * channels")                     \
  READ(double, window, "length")                               \
  READ(double, turns, "2 * width")                             \
  WRITE(float, output, "channels * frames * (width // 2 + 1)") \
  WRITE(double, spectra, "2 * width + 2")                      \
  VALUE(int32_t, samples)                                      \
  VALUE(int32_t, channels)                                     \
  VALUE(int32_t, frames)                                       \
  VALUE(int32_t, length)                                       \
  VALUE(int32_t, stride)                                       \
  VALUE(int32_t, width)                                        \
  VALUE(bool, squared)
typedef TK_STRUCT(TK_SPECTROGRAM_FIELDS) tk_spectrogram_args;

void tk_spectrogram(const tk_spectrogram_args *args);

#endif
