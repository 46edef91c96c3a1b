// What the kernels that multiply by weights share: sums of products, and how they become outputs.
#ifndef TK_NN_PRODUCT_H
#define TK_NN_PRODUCT_H

#include "kernel.h"
#include "math/fixed_point.h"
#include "math/fused.h"

// The struct also has `output_channels`. The bias may be NULL; it is int64 where the sums are.
#define TK_RESCALE_FIELDS(READ, VALUE)          \
  READ(void, bias, "output_channels")           \
  READ(int32_t, multipliers, "output_channels") \
  READ(int32_t, shifts, "output_channels")      \
  VALUE(int32_t, input_zero_point)              \
  VALUE(int32_t, weight_zero_point)             \
  VALUE(int32_t, output_zero_point)             \
  VALUE(int32_t, low)                           \
  VALUE(int32_t, high)

#define TK_CLAMP_FIELDS(READ, VALUE)   \
  READ(float, bias, "output_channels") \
  VALUE(float, low)                    \
  VALUE(float, high)                   \
  VALUE(bool, fused)

// Wraps in int32.
static inline int32_t tk_dot_i8(const int8_t *x, int32_t x_zero, const int8_t *w, int32_t w_zero,
                                int32_t count) {
  uint32_t sum = 0;
  for (int32_t i = 0; i < count; i++) {
    sum += (uint32_t)((int16_t)(x[i] - x_zero) * (int16_t)(w[i] - w_zero));
  }
  return (int32_t)sum;
}

static inline int64_t tk_dot_i16(const int16_t *x, int32_t x_zero, const int8_t *w, int32_t w_zero,
                                 int32_t count) {
  int64_t sum = 0;
  for (int32_t i = 0; i < count; i++) sum += (x[i] - x_zero) * (w[i] - w_zero);
  return sum;
}

// Adds the products onto `sum` one by one, in order. A fused multiply-add rounds once.
static inline float tk_dot_f32(float sum, const float *x, const float *w, int32_t count,
                               bool fused) {
  if (fused) return tk_fused_dot_f32(sum, x, w, count);
  for (int32_t i = 0; i < count; i++) sum += x[i] * w[i];
  return sum;
}

// A sum that starts at +0 can be -0 only if it is fused and underflows. Dropping that sign gives
// the same bits whether taps in the padding are skipped or add a zero.
static inline float tk_add_bias(float sum, const float *bias, int32_t channel) {
  return sum + 0.0f + (bias ? bias[channel] : 0.0f);
}

// Adds a channel's bias to its sum and scales it, as int32 or as int64.
static inline int32_t tk_scale_sum(int64_t sum, bool wide, const void *bias,
                                   const int32_t *multipliers, const int32_t *shifts,
                                   int32_t channel) {
  uint64_t total = (uint64_t)sum;
  if (bias) {
    total += (uint64_t)(wide ? ((const int64_t *)bias)[channel] : ((const int32_t *)bias)[channel]);
  }
  return wide ? tk_requantize_wide((int64_t)total, multipliers[channel], shifts[channel])
              : tk_requantize((int32_t)total, multipliers[channel], shifts[channel]);
}

// The output for a sum, in a kernel whose struct has TK_RESCALE_FIELDS.
#define TK_RESCALE(args, sum, wide, channel)                                          \
  tk_clamp(tk_wrapping_add(tk_scale_sum(sum, wide, (args)->bias, (args)->multipliers, \
                                        (args)->shifts, channel),                     \
                           (args)->output_zero_point),                                \
           (args)->low, (args)->high)

#endif
