#include "litert/hybrid.h"

static inline void quantize_rows(const tk_quantize_rows_args *args, bool gives_floats) {
  const size_t length = (size_t)args->length;
  for (size_t row = 0; row < (size_t)args->rows; row++) {
    const float *input = args->input + row * length;
    float low = 0, high = 0;
    for (size_t i = 0; i < length; i++) {
      low = tk_min_f32(low, input[i]);
      high = tk_max_f32(high, input[i]);
    }
    const tk_row_quantization q = tk_quantization_of(low, high, args->symmetric);
    args->scales[row] = q.scale;
    args->zero_points[row] = q.zero_point;
    for (size_t i = 0; i < length; i++) {
      const float steps = roundf(input[i] * q.inverse);
      const int32_t value =
          tk_clamp(tk_truncate_f32(steps), q.lowest - q.zero_point, 127 - q.zero_point);
      if (gives_floats) {
        ((float *)args->output)[row * length + i] = (float)value;
      } else {
        ((int8_t *)args->output)[row * length + i] =
            (int8_t)((value + q.zero_point) ^ -args->output_offset);
      }
    }
  }
}

void tk_quantize_rows_i8(const tk_quantize_rows_args *args) { quantize_rows(args, false); }

void tk_quantize_rows_f32(const tk_quantize_rows_args *args) { quantize_rows(args, true); }

static int32_t window_sum(const tk_conv_sums_args *args, int32_t batch, tk_taps rows,
                          tk_taps columns, int32_t channel) {
  const int8_t *input = args->input, *weights = args->weights;
  const int32_t group = channel / (args->output_channels / args->groups);
  int32_t sum = 0;
  for (int32_t row = rows.first; row < rows.end; row++) {
    const int32_t y = rows.origin + row * args->dilation_height;
    for (int32_t column = columns.first; column < columns.end; column++) {
      const int32_t x = columns.origin + column * args->dilation_width;
      const int32_t part =
          tk_dot_i8(input + TK_FILTER_INPUT_AT(args, batch, y, x, group), args->zero_points[batch],
                    weights + TK_FILTER_WEIGHTS_AT(args, channel, row, column),
                    args->weight_zero_point, args->depth);
      sum = tk_wrapping_add(sum, part);
    }
  }
  return sum;
}

void tk_conv_sums(const tk_conv_sums_args *args) {
  int32_t *output = args->output;
  for (int32_t batch = 0; batch < args->batches; batch++) {
    for (int32_t y = 0; y < args->output_height; y++) {
      for (int32_t x = 0; x < args->output_width; x++) {
        const tk_taps rows = TK_ROW_TAPS(args, y), columns = TK_COLUMN_TAPS(args, x);
        for (int32_t channel = 0; channel < args->output_channels; channel++) {
          *output++ = window_sum(args, batch, rows, columns, channel);
        }
      }
    }
  }
}

void tk_scale_sums(const tk_scale_sums_args *args) {
  size_t at = 0;
  for (int32_t batch = 0; batch < args->batches; batch++) {
    const float scale = args->image_scales[batch];
    for (int32_t pixel = 0; pixel < args->pixels; pixel++) {
      for (int32_t channel = 0; channel < args->channels; channel++, at++) {
        const float sum = args->input[at], own = args->channel_scales[channel];
        const float real = tk_scaled_sum(sum, own, scale, args->in_turn);
        args->output[at] = tk_clamp_f32(real + args->bias[channel], args->low, args->high);
      }
    }
  }
}

void tk_round_sums(const tk_round_sums_args *args) {
  const tk_round_sums_args q = *args;
  const double low = q.low - q.zero_point, high = q.high - q.zero_point;
  for (int32_t i = 0; i < q.count; i++) {
    const double real = q.input[i] * q.scale, above_low = real > low ? real : low;
    const double held = above_low < high ? above_low : high;
    // This rounds as round() does, in a form that compilers put in vectors.
    q.output[i] = (int8_t)((int32_t)(held + copysign(0x1.fffffffffffffp-2, held)) + q.zero_point);
  }
}
