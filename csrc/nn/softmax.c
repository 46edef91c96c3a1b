#include "nn/softmax.h"

#include <float.h>
#include <math.h>

#include "math/fixed_functions.h"
#include "math/floating.h"

enum { GAP_INTEGER_BITS = 5, SUM_INTEGER_BITS = 12, CURVE_STEPS = 512 };

static float largest_f32(const float *row, int32_t depth) {
  float largest = -FLT_MAX;
  for (int32_t i = 0; i < depth; i++) largest = tk_max_f32(largest, row[i]);
  return largest;
}

void tk_softmax_f32(const tk_softmax_f32_args *args) {
  const int32_t depth = args->depth;
  const float *input = args->input;
  float *output = args->output;
  for (int32_t row = 0; row < args->rows; row++, input += depth, output += depth) {
    const float largest = largest_f32(input, depth);
    float sum = 0;
    for (int32_t i = 0; i < depth; i++) {
      output[i] = expf((input[i] - largest) * args->beta);
      sum += output[i];
    }
    for (int32_t i = 0; i < depth; i++) output[i] /= sum;
  }
}

void tk_log_softmax_f32(const tk_softmax_f32_args *args) {
  const int32_t depth = args->depth;
  const float *input = args->input;
  float *output = args->output;
  for (int32_t row = 0; row < args->rows; row++, input += depth, output += depth) {
    const float largest = largest_f32(input, depth);
    float sum = 0;
    for (int32_t i = 0; i < depth; i++) sum += expf(input[i] - largest);
    const float log_sum = logf(sum);
    for (int32_t i = 0; i < depth; i++) output[i] = input[i] - largest - log_sum;
  }
}

void tk_softmax_exps(const tk_softmax_exps_args *args) {
  for (int32_t gap = 0; gap < 256; gap++) {
    const int32_t exponent = tk_requantize(-gap, args->multiplier, args->shift);
    args->exps[gap] = gap <= args->radius ? tk_exp_of_negative(exponent, GAP_INTEGER_BITS) : 0;
  }
}

static inline int32_t largest_i8(const int8_t *row, int32_t depth) {
  int8_t largest = INT8_MIN;
  for (int32_t i = 0; i < depth; i++) largest = row[i] > largest ? row[i] : largest;
  return largest;
}

// In Q12. It wraps, as upstream's does, once thousands of values are near the largest.
static inline int32_t sum_of_exps(const int8_t *row, int32_t depth, int32_t largest,
                                  const int32_t *exps) {
  const uint32_t half = 1 << (SUM_INTEGER_BITS - 1);
  uint32_t sum = 0;
  for (int32_t i = 0; i < depth; i++) {
    sum += ((uint32_t)exps[largest - row[i]] + half) >> SUM_INTEGER_BITS;
  }
  return (int32_t)sum;
}

static inline void softmax_of_i8(const tk_softmax_i8_args *args, int32_t output_bits) {
  const int32_t depth = args->depth, *exps = args->exps;
  const int32_t lowest = -(1 << (output_bits - 1));
  void *output = args->output;
  for (int32_t row = 0; row < args->rows; row++) {
    const size_t start = (size_t)row * depth;
    const int8_t *input = args->input + start;
    const int32_t largest = largest_i8(input, depth);
    // The sum of 8192 equal values wraps to zero, and each of them rounds to nothing.
    const int32_t sum = sum_of_exps(input, depth, largest, exps);
    const tk_factor share = sum ? tk_reciprocal(sum, SUM_INTEGER_BITS) : (tk_factor){0, 0};
    // Upstream aborts on a shift past 31, where every probability rounds to zero.
    const int32_t shift = tk_max(31 - output_bits - share.shift, 1);
    // Nothing is negative, so the roundings of the product and of the shift merge into one sum.
    const uint64_t rounding = (UINT64_C(1) << 30) + (UINT64_C(1) << tk_min(shift + 30, 62));
    for (int32_t i = 0; i < depth; i++) {
      const uint64_t product = (uint64_t)exps[largest - input[i]] * (uint64_t)share.multiplier;
      const int32_t steps = (int32_t)((product + rounding) >> 31 >> shift);
      const int32_t value = tk_min(steps + lowest, -lowest - 1);
      if (output_bits == 8) {
        ((int8_t *)output)[start + i] = (int8_t)value;
      } else {
        ((int16_t *)output)[start + i] = (int16_t)value;
      }
    }
  }
}

void tk_softmax_i8_to_i8(const tk_softmax_i8_args *args) { softmax_of_i8(args, 8); }

void tk_softmax_i8_to_i16(const tk_softmax_i8_args *args) { softmax_of_i8(args, 16); }

void tk_log_softmax_i8(const tk_log_softmax_i8_args *args) {
  const int32_t depth = args->depth, q5_to_sixteenths = 31 - GAP_INTEGER_BITS - 4;
  const int8_t *input = args->input;
  int8_t *output = args->output;
  int32_t scaled[256];  // by how far a value lies below the largest
  for (int32_t i = 0; i < 256; i++) scaled[i] = tk_requantize(-i, args->multiplier, args->shift);
  for (int32_t row = 0; row < args->rows; row++, input += depth, output += depth) {
    const int32_t largest = largest_i8(input, depth);
    const int32_t log_sum = tk_log_q12(sum_of_exps(input, depth, largest, args->exps));
    // From here down, subtracting the logarithm would overflow.
    const int32_t overflows = tk_requantize(tk_wrapping_add(log_sum, INT32_MIN),
                                            args->inverse_multiplier, args->inverse_shift);
    const int32_t too_low = tk_max(-args->radius - 1, overflows);
    for (int32_t i = 0; i < depth; i++) {
      const int32_t difference = input[i] - largest;
      const int32_t steps =
          tk_rounding_shift_right(tk_wrapping_sub(scaled[-difference], log_sum), q5_to_sixteenths);
      output[i] = tk_saturate_i8(difference > too_low ? steps + INT8_MAX : INT8_MIN);
    }
  }
}

static float one_over_one_plus(float x) { return 1.0f / (1.0f + x); }

// Samples a function over all int16 inputs. Each sample takes on half the error that interpolation
// makes in the middle of its step.
static void fill_curve(int16_t *curve, float (*function)(float), float span, int32_t zero_point) {
  const float input_scale = span / 65535, output_scale = 2.0f / 65535;
  const float first = input_scale * (float)(INT16_MIN - zero_point);
  const float last = input_scale * (float)(INT16_MAX - zero_point);
  const float step = (last - first) / CURVE_STEPS;
  const float gain = 65536 / (output_scale * INT16_MAX - output_scale * INT16_MIN);
  for (int32_t i = 0; i < CURVE_STEPS; i++) {
    const float x = first + (float)i * step;
    const float sample = roundf(function(x) * gain);
    const float next = function(first + (float)(i + 1) * step) * gain;
    const float error = roundf((next + sample) / 2) - roundf(function(x + step / 2) * gain);
    curve[i] = tk_saturate_i16((int32_t)(sample - roundf(error / 2)));
  }
  curve[CURVE_STEPS] = tk_saturate_i16((int32_t)roundf(function(last) * gain));
}

void tk_softmax_curves(const tk_softmax_curves_args *args) {
  fill_curve(args->exps, expf, 10, INT16_MAX);
  fill_curve(args->reciprocals, one_over_one_plus, 1, INT16_MIN);
}

static int16_t interpolate(const int16_t *curve, int16_t x) {
  const int16_t *below = curve + CURVE_STEPS / 2 + (x >> 7);
  return (int16_t)(below[0] + (((below[1] - below[0]) * (x & 127) + 64) >> 7));
}

void tk_softmax_i16(const tk_softmax_i16_args *args) {
  const int32_t depth = args->depth;
  const int16_t *input = args->input;
  int16_t *output = args->output;
  for (int32_t row = 0; row < args->rows; row++, input += depth, output += depth) {
    int32_t largest = INT16_MIN;
    for (int32_t i = 0; i < depth; i++) largest = tk_max(largest, input[i]);

    int32_t sum = 0;
    for (int32_t i = 0; i < depth; i++) {
      const int32_t scaled = tk_requantize(input[i] - largest, args->multiplier, args->shift);
      output[i] = interpolate(args->exps, tk_saturate_i16(tk_wrapping_add(scaled, INT16_MAX)));
      sum = tk_wrapping_add(sum, output[i]);
    }

    // Normalized to [1, 2) in units of 2^-16, then centred on the curve's range.
    const int32_t zeros = tk_leading_zeros((uint32_t)sum);
    const int64_t normalized = (int64_t)(((uint64_t)sum << ((zeros - 1) & 63)) + (1 << 13)) >> 14;
    const int16_t centred = tk_saturate_i16(tk_wrapping_sub((int32_t)normalized, 3 << 15));
    const int64_t reciprocal = interpolate(args->reciprocals, centred);
    const int32_t shift = 31 - zeros, half = tk_wrapping_shift_left(1, shift - 1);
    for (int32_t i = 0; i < depth; i++) {
      const int32_t share = (int32_t)((output[i] * reciprocal + half) >> (shift & 63));
      output[i] = (int16_t)tk_clamp(share, 0, INT16_MAX);
    }
  }
}
