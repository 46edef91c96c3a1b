#include "nn/conv.h"

#include "math/floating.h"

static float window_sum_f32(const tk_conv_f32_args *args, int32_t batch, tk_taps rows,
                            tk_taps columns, int32_t channel) {
  const float *input = args->input, *weights = args->weights;
  const int32_t group = channel / (args->output_channels / args->groups);
  float sum = 0.0f;
  for (int32_t row = rows.first; row < rows.end; row++) {
    const int32_t y = rows.origin + row * args->dilation_height;
    for (int32_t column = columns.first; column < columns.end; column++) {
      const int32_t x = columns.origin + column * args->dilation_width;
      sum = tk_dot_f32(sum, input + TK_FILTER_INPUT_AT(args, batch, y, x, group),
                       weights + TK_FILTER_WEIGHTS_AT(args, channel, row, column), args->depth,
                       args->fused);
    }
  }
  return sum;
}

void tk_conv_f32(const tk_conv_f32_args *args) {
  float *output = args->output;
  for (int32_t batch = 0; batch < args->batches; batch++) {
    for (int32_t y = 0; y < args->output_height; y++) {
      for (int32_t x = 0; x < args->output_width; x++) {
        const tk_taps rows = TK_ROW_TAPS(args, y), columns = TK_COLUMN_TAPS(args, x);
        for (int32_t channel = 0; channel < args->output_channels; channel++) {
          const float sum = window_sum_f32(args, batch, rows, columns, channel);
          *output++ = tk_clamp_f32(tk_add_bias(sum, args->bias, channel), args->low, args->high);
        }
      }
    }
  }
}

static inline int64_t window_sum(const tk_conv_args *args, size_t size, int32_t batch, tk_taps rows,
                                 tk_taps columns, int32_t channel) {
  const int32_t group = channel / (args->output_channels / args->groups);
  const int32_t x_zero = args->input_zero_point, w_zero = args->weight_zero_point;
  int64_t sum = 0;
  for (int32_t row = rows.first; row < rows.end; row++) {
    const int32_t y = rows.origin + row * args->dilation_height;
    for (int32_t column = columns.first; column < columns.end; column++) {
      const int32_t x = columns.origin + column * args->dilation_width;
      const void *input =
          (const uint8_t *)args->input + TK_FILTER_INPUT_AT(args, batch, y, x, group) * size;
      const int8_t *weights =
          (const int8_t *)args->weights + TK_FILTER_WEIGHTS_AT(args, channel, row, column);
      sum += size == 1 ? tk_dot_i8(input, x_zero, weights, w_zero, args->depth)
                       : tk_dot_i16(input, x_zero, weights, w_zero, args->depth);
    }
  }
  return sum;
}

static inline void convolve(const tk_conv_args *args, size_t size, bool wide) {
  size_t at = 0;
  for (int32_t batch = 0; batch < args->batches; batch++) {
    for (int32_t y = 0; y < args->output_height; y++) {
      for (int32_t x = 0; x < args->output_width; x++) {
        const tk_taps rows = TK_ROW_TAPS(args, y), columns = TK_COLUMN_TAPS(args, x);
        for (int32_t channel = 0; channel < args->output_channels; channel++) {
          const int64_t sum = window_sum(args, size, batch, rows, columns, channel);
          const int32_t result = TK_RESCALE(args, sum, wide, channel);
          if (size == 1) {
            ((int8_t *)args->output)[at++] = (int8_t)result;
          } else {
            ((int16_t *)args->output)[at++] = (int16_t)result;
          }
        }
      }
    }
  }
}

void tk_conv_i8(const tk_conv_args *args) { convolve(args, sizeof(int8_t), false); }

void tk_conv_i16(const tk_conv_args *args) { convolve(args, sizeof(int16_t), false); }

void tk_conv_i16_wide(const tk_conv_args *args) { convolve(args, sizeof(int16_t), true); }
