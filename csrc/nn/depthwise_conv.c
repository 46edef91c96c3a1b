#include "nn/depthwise_conv.h"

#include "math/floating.h"

// Where a tap's channels start: in an image, and in the weights.
#define INPUT_AT(args, y, x) (((size_t)(y) * (args)->input_width + (x)) * (args)->input_channels)
#define WEIGHTS_AT(args, row, column) \
  (((size_t)(row) * (args)->filter_width + (column)) * (args)->output_channels)

static float window_sum_f32(const tk_depthwise_conv_f32_args *args, const float *image,
                            tk_taps rows, tk_taps columns, int32_t source, int32_t channel) {
  float sum = 0.0f;
  for (int32_t row = rows.first; row < rows.end; row++) {
    const int32_t y = rows.origin + row * args->dilation_height;
    for (int32_t column = columns.first; column < columns.end; column++) {
      const int32_t x = columns.origin + column * args->dilation_width;
      sum = tk_dot_f32(sum, image + INPUT_AT(args, y, x) + source,
                       args->weights + WEIGHTS_AT(args, row, column) + channel, 1, args->fused);
    }
  }
  return sum;
}

void tk_depthwise_conv_f32(const tk_depthwise_conv_f32_args *args) {
  const int32_t multiplier = args->output_channels / args->input_channels;
  float *output = args->output;
  for (int32_t batch = 0; batch < args->batches; batch++) {
    const void *image = (const uint8_t *)args->input + batch * args->input_stride;
    for (int32_t y = 0; y < args->output_height; y++) {
      for (int32_t x = 0; x < args->output_width; x++) {
        const tk_taps rows = TK_ROW_TAPS(args, y), columns = TK_COLUMN_TAPS(args, x);
        for (int32_t channel = 0; channel < args->output_channels; channel++) {
          const float sum =
              window_sum_f32(args, image, rows, columns, channel / multiplier, channel);
          *output++ = tk_clamp_f32(tk_add_bias(sum, args->bias, channel), args->low, args->high);
        }
      }
    }
  }
}

static inline int64_t window_sum(const tk_depthwise_conv_args *args, bool is_16_bit,
                                 const void *image, tk_taps rows, tk_taps columns, int32_t source,
                                 int32_t channel) {
  int64_t sum = 0;
  for (int32_t row = rows.first; row < rows.end; row++) {
    const int32_t y = rows.origin + row * args->dilation_height;
    for (int32_t column = columns.first; column < columns.end; column++) {
      const size_t at = INPUT_AT(args, y, columns.origin + column * args->dilation_width) + source;
      const int32_t value = is_16_bit ? ((const int16_t *)image)[at] : ((const int8_t *)image)[at];
      const int32_t weight = args->weights[WEIGHTS_AT(args, row, column) + channel];
      sum += (value - args->input_zero_point) * (weight - args->weight_zero_point);
    }
  }
  return sum;
}

static inline void convolve(const tk_depthwise_conv_args *args, bool is_16_bit) {
  const int32_t multiplier = args->output_channels / args->input_channels;
  size_t at = 0;
  for (int32_t batch = 0; batch < args->batches; batch++) {
    const void *image = (const uint8_t *)args->input + batch * args->input_stride;
    for (int32_t y = 0; y < args->output_height; y++) {
      for (int32_t x = 0; x < args->output_width; x++) {
        const tk_taps rows = TK_ROW_TAPS(args, y), columns = TK_COLUMN_TAPS(args, x);
        for (int32_t channel = 0; channel < args->output_channels; channel++) {
          const int64_t sum =
              window_sum(args, is_16_bit, image, rows, columns, channel / multiplier, channel);
          const int32_t result = TK_RESCALE(args, sum, is_16_bit, channel);
          if (is_16_bit) {
            ((int16_t *)args->output)[at++] = (int16_t)result;
          } else {
            ((int8_t *)args->output)[at++] = (int8_t)result;
          }
        }
      }
    }
  }
}

void tk_depthwise_conv_i8(const tk_depthwise_conv_args *args) { convolve(args, false); }

void tk_depthwise_conv_i16_wide(const tk_depthwise_conv_args *args) { convolve(args, true); }
