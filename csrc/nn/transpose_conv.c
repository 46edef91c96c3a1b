#include "nn/transpose_conv.h"

#include "math/fixed_point.h"
#include "math/floating.h"
#include "nn/product.h"

// Along one axis, the inputs from `first` up to `end` reach an output: input i does so with tap
// position - i * stride.
typedef struct {
  int32_t position, first, end;
} sources;

static sources sources_of(int32_t position, int32_t taps, int32_t stride, int32_t size) {
  const int32_t first = position < taps ? 0 : (position - taps) / stride + 1;
  return (sources){position, first, tk_min(position / stride + 1, size)};
}

#define ROW_SOURCES(args, y)                                                      \
  sources_of((y) + (args)->pad_top, (args)->filter_height, (args)->stride_height, \
             (args)->input_height)
#define COLUMN_SOURCES(args, x)                                                  \
  sources_of((x) + (args)->pad_left, (args)->filter_width, (args)->stride_width, \
             (args)->input_width)

// Where the channels of input pixel (y, x) start, and the weights that they meet.
#define PIXEL_AT(args, batch, y, x) \
  ((((size_t)(batch) * (args)->input_height + (y)) * (args)->input_width + (x)) * (args)->depth)
#define TAP_AT(args, channel, rows, columns, y, x)       \
  ((((size_t)(channel) * (args)->filter_height +         \
     ((rows).position - (y) * (args)->stride_height)) *  \
        (args)->filter_width +                           \
    ((columns).position - (x) * (args)->stride_width)) * \
   (args)->depth)

static float output_f32(const tk_transpose_conv_float_args *args, int32_t batch, sources rows,
                        sources columns, int32_t channel) {
  float sum = 0.0f;
  for (int32_t y = rows.first; y < rows.end; y++) {
    for (int32_t x = columns.first; x < columns.end; x++) {
      const float *pixel = (const float *)args->input + PIXEL_AT(args, batch, y, x);
      const float *tap = (const float *)args->weights + TAP_AT(args, channel, rows, columns, y, x);
      sum = tk_dot_f32(sum, pixel, tap, args->depth, args->fused);
    }
  }
  return tk_clamp_f32(tk_add_bias(sum, args->bias, channel), args->low, args->high);
}

void tk_transpose_conv_f32(const tk_transpose_conv_float_args *args) {
  float *output = args->output;
  for (int32_t batch = 0; batch < args->batches; batch++) {
    for (int32_t y = 0; y < args->output_height; y++) {
      for (int32_t x = 0; x < args->output_width; x++) {
        const sources rows = ROW_SOURCES(args, y), columns = COLUMN_SOURCES(args, x);
        for (int32_t channel = 0; channel < args->channels; channel++) {
          *output++ = output_f32(args, batch, rows, columns, channel);
        }
      }
    }
  }
}

static inline int32_t output_integer(const tk_transpose_conv_integer_args *args, int32_t batch,
                                     sources rows, sources columns, int32_t channel,
                                     bool is_16_bit) {
  int64_t sum = args->bias_is_int16 ? ((const int16_t *)args->bias)[channel] : 0;
  for (int32_t y = rows.first; y < rows.end; y++) {
    for (int32_t x = columns.first; x < columns.end; x++) {
      const size_t pixel = PIXEL_AT(args, batch, y, x);
      const int8_t *tap =
          (const int8_t *)args->weights + TAP_AT(args, channel, rows, columns, y, x);
      sum += is_16_bit ? tk_dot_i16((const int16_t *)args->input + pixel, 0, tap, 0, args->depth)
                       : tk_dot_i8((const int8_t *)args->input + pixel, args->input_zero_point, tap,
                                   args->weight_zero_point, args->depth);
    }
  }
  const int32_t scaled = tk_scale_sum(sum, is_16_bit, args->bias_is_int16 ? NULL : args->bias,
                                      args->multipliers, args->shifts, channel);
  return tk_clamp(tk_wrapping_add(scaled, args->output_zero_point), args->low, args->high);
}

static inline void transpose_conv_integer(const tk_transpose_conv_integer_args *args,
                                          bool is_16_bit) {
  size_t at = 0;
  for (int32_t batch = 0; batch < args->batches; batch++) {
    for (int32_t y = 0; y < args->output_height; y++) {
      for (int32_t x = 0; x < args->output_width; x++) {
        const sources rows = ROW_SOURCES(args, y), columns = COLUMN_SOURCES(args, x);
        for (int32_t channel = 0; channel < args->channels; channel++, at++) {
          const int32_t value = output_integer(args, batch, rows, columns, channel, is_16_bit);
          if (is_16_bit) {
            ((int16_t *)args->output)[at] = (int16_t)value;
          } else {
            ((int8_t *)args->output)[at] = (int8_t)value;
          }
        }
      }
    }
  }
}

void tk_transpose_conv_i8(const tk_transpose_conv_integer_args *args) {
  transpose_conv_integer(args, false);
}

void tk_transpose_conv_i16(const tk_transpose_conv_integer_args *args) {
  transpose_conv_integer(args, true);
}
