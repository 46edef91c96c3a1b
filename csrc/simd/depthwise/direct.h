// The float depthwise convolution that reads its input in place (nn/depthwise_conv.h).
//
// A tile is a few neighbouring outputs of one row, for one vector of channels. Each input is loaded
// once, and serves all the outputs that it lies under. Each of those still meets its taps in order.
#ifndef TK_SIMD_DEPTHWISE_DIRECT_H
#define TK_SIMD_DEPTHWISE_DIRECT_H

#include "nn/depthwise_conv.h"
#include "simd/shared/products.h"

enum { WIDE_TILE = 8, NARROW_TILE = 4, MOST_TAPS = 5 };

// With a dilation, a line is every so-manyth pixel of a row.
typedef struct {
  const tk_direct_depthwise_args *args;
  const float *input, *weights;  // the first pixel and the first tap of the first row inside
  float *output;
  ptrdiff_t pixel_step, row_step;  // in elements, between the taps of a window
  int32_t rows;                    // of taps inside the image
  int32_t first, end;              // of the line's inputs, those that lie inside
} line;

TK_INLINE void compute_tile(const line *given, int32_t x, int32_t pixels, int32_t taps,
                            int32_t stride, bool is_at_edge) {
  const line l = *given;  // which the stores cannot alias
  const ptrdiff_t channels = l.args->output_channels;
  const float *const bias = l.args->bias;
  const vf32 low = vf32_broadcast(l.args->low), high = vf32_broadcast(l.args->high);
  const int32_t first = l.first - x * stride, end = l.end - x * stride;
  for (ptrdiff_t next = 0; next < channels; next += VF32_LANES) {
    const ptrdiff_t channel = next + VF32_LANES > channels ? channels - VF32_LANES : next;
    vf32 sums[WIDE_TILE];
    TK_UNROLL for (int32_t i = 0; i < pixels; i++) sums[i] = vf32_zero();
    const float *weights = l.weights + channel;
    for (int32_t row = 0; row < l.rows; row++) {
      vf32 held[MOST_TAPS];
      TK_UNROLL for (int32_t k = 0; k < taps; k++, weights += channels) held[k] =
          vf32_load(weights);
      ptrdiff_t at = row * l.row_step - first * l.pixel_step + channel;
      TK_UNROLL for (int32_t column = 0; column < (pixels - 1) * stride + taps;
                     column++, at += l.pixel_step) {
        if (is_at_edge && (column < first || column >= end)) continue;
        const vf32 value = vf32_load(l.input + at);
        TK_UNROLL for (int32_t i = 0; i < pixels; i++) {
          const int32_t k = column - i * stride;
          if (k >= 0 && k < taps) sums[i] = add_product(sums[i], value, held[k]);
        }
      }
    }
    const vf32 biases = bias ? vf32_load(bias + channel) : vf32_zero();
    TK_UNROLL for (int32_t i = 0; i < pixels; i++) {
      vf32_store(l.output + (x + i) * l.pixel_step + channel,
                 vf32_clamp(add_bias(sums[i], biases), low, high));
    }
  }
}

// The last tile may overlap the one before it.
TK_INLINE void compute_line(const line *l, int32_t outputs, int32_t taps, int32_t stride) {
  for (int32_t next = 0, pixels; next < outputs; next += pixels) {
    pixels = outputs >= WIDE_TILE && outputs - next > NARROW_TILE ? WIDE_TILE : NARROW_TILE;
    const int32_t x = tk_min(next, outputs - pixels);
    if (pixels == NARROW_TILE) {
      compute_tile(l, x, NARROW_TILE, taps, stride, true);
    } else if (x * stride < l->first || (x + pixels - 1) * stride + taps > l->end) {
      compute_tile(l, x, WIDE_TILE, taps, stride, true);
    } else {
      compute_tile(l, x, WIDE_TILE, taps, stride, false);
    }
  }
}

typedef void line_function(const line *l, int32_t outputs);

TK_NO_INLINE void three_by_one(const line *l, int32_t outputs) { compute_line(l, outputs, 3, 1); }
TK_NO_INLINE void three_by_two(const line *l, int32_t outputs) { compute_line(l, outputs, 3, 2); }
TK_NO_INLINE void five_by_one(const line *l, int32_t outputs) { compute_line(l, outputs, 5, 1); }
TK_NO_INLINE void five_by_two(const line *l, int32_t outputs) { compute_line(l, outputs, 5, 2); }

static void convolve_directly(const tk_direct_depthwise_args *args) {
  line_function *const by_shape[2][2] = {{three_by_one, three_by_two}, {five_by_one, five_by_two}};
  line_function *const compute = by_shape[args->filter_width == 5][args->stride_width == 2];
  const int32_t dilation = args->dilation_width;
  const ptrdiff_t channels = args->output_channels, row = channels * args->input_width;
  const tk_share own = tk_share_of(args->part, args->batches * args->output_height);
  line l = {.args = args, .pixel_step = channels * dilation};
  l.row_step = row * tk_min(args->dilation_height, args->input_height);
  for (int32_t number = own.first; number < own.first + own.count; number++) {
    const tk_taps rows = TK_ROW_TAPS(args, number % args->output_height);
    const uint8_t *image =
        (const uint8_t *)args->input + number / args->output_height * args->input_stride;
    l.rows = tk_max(rows.end - rows.first, 0);
    const ptrdiff_t top = l.rows ? rows.origin + rows.first * args->dilation_height : 0;
    l.weights = args->weights + (l.rows ? rows.first : 0) * args->filter_width * channels;
    for (int32_t phase = 0; phase < dilation; phase++) {
      const tk_taps inside = tk_taps_inside(phase - args->pad_left, INT32_MAX / 2 / dilation,
                                            dilation, args->input_width);
      l.first = inside.first;
      l.end = inside.end;
      l.input =
          (const float *)image + top * row + (inside.origin + inside.first * dilation) * channels;
      l.output =
          (float *)args->output + ((ptrdiff_t)number * args->output_width + phase) * channels;
      compute(&l, (args->output_width - phase + dilation - 1) / dilation);
    }
  }
}

#endif
