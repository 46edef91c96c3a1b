// The triangles of TensorFlow's Mfcc op. Follows mfcc_mel_filterbank.cc in tflite/kernels/internal.
#ifndef TK_LITERT_MEL_H
#define TK_LITERT_MEL_H

#include "kernel.h"

// The bins reach from 0 Hz to half the sample rate, and the limits are in Hz, with 0 <= low < high.
// With `skips_low_bin`, a bin less than half a bin above `low` counts for nothing.
#define TK_MEL_WEIGHTS_FIELDS(READ, WRITE, VALUE) \
  READ(int32_t, sample_rate, "1")                 \
  WRITE(float, weights, "channels * bins")        \
  VALUE(int32_t, channels)                        \
  VALUE(int32_t, bins)                            \
  VALUE(double, low)                              \
  VALUE(double, high)                             \
  VALUE(bool, skips_low_bin)
typedef TK_STRUCT(TK_MEL_WEIGHTS_FIELDS) tk_mel_weights_args;

tk_error tk_mel_weights(const tk_mel_weights_args *args);

#endif
