#include "nn/fully_connected.h"

#include "math/floating.h"

void tk_fully_connected_f32(const tk_fully_connected_f32_args *args) {
  const float *input = args->input;
  float *output = args->output;
  for (int32_t row = 0; row < args->rows; row++, input += args->depth) {
    const float *weights = args->weights;
    for (int32_t channel = 0; channel < args->output_channels; channel++, weights += args->depth) {
      const float sum = tk_dot_f32(0.0f, input, weights, args->depth, args->fused);
      *output++ = tk_clamp_f32(tk_add_bias(sum, args->bias, channel), args->low, args->high);
    }
  }
}

static inline void multiply(const tk_fully_connected_args *args, size_t input_size,
                            size_t output_size, bool wide) {
  const int32_t depth = args->depth;
  const int32_t x_zero = args->input_zero_point, w_zero = args->weight_zero_point;
  size_t at = 0;
  for (int32_t row = 0; row < args->rows; row++) {
    const void *input = (const uint8_t *)args->input + (size_t)row * depth * input_size;
    const int8_t *weights = args->weights;
    for (int32_t channel = 0; channel < args->output_channels; channel++, weights += depth) {
      const int64_t sum = input_size == 1 ? tk_dot_i8(input, x_zero, weights, w_zero, depth)
                                          : tk_dot_i16(input, x_zero, weights, w_zero, depth);
      const int32_t result = TK_RESCALE(args, sum, wide, channel);
      if (output_size == 1) {
        ((int8_t *)args->output)[at++] = (int8_t)result;
      } else {
        ((int16_t *)args->output)[at++] = (int16_t)result;
      }
    }
  }
}

void tk_fully_connected_i8(const tk_fully_connected_args *args) {
  multiply(args, sizeof(int8_t), sizeof(int8_t), false);
}

void tk_fully_connected_i8_to_i16(const tk_fully_connected_args *args) {
  multiply(args, sizeof(int8_t), sizeof(int16_t), false);
}

void tk_fully_connected_i16(const tk_fully_connected_args *args) {
  multiply(args, sizeof(int16_t), sizeof(int16_t), false);
}

void tk_fully_connected_i16_wide(const tk_fully_connected_args *args) {
  multiply(args, sizeof(int16_t), sizeof(int16_t), true);
}
