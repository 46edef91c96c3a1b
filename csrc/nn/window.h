// Where a sliding window lies on an image. _engine/ops/nn/_window.py derives the numbers.
#ifndef TK_NN_WINDOW_H
#define TK_NN_WINDOW_H

#include "math/fixed_point.h"

// The window of output (y, x) starts at input row y * stride_height - pad_top and column
// x * stride_width - pad_left. Every position that a window reaches fits int32_t.
#define TK_WINDOW_FIELDS(VALUE)   \
  VALUE(int32_t, input_height)    \
  VALUE(int32_t, input_width)     \
  VALUE(int32_t, output_height)   \
  VALUE(int32_t, output_width)    \
  VALUE(int32_t, filter_height)   \
  VALUE(int32_t, filter_width)    \
  VALUE(int32_t, stride_height)   \
  VALUE(int32_t, stride_width)    \
  VALUE(int32_t, dilation_height) \
  VALUE(int32_t, dilation_width)  \
  VALUE(int32_t, pad_top)         \
  VALUE(int32_t, pad_left)

// Along one axis, the taps from `first` up to `end` lie inside the image, and tap t reads position
// origin + t * dilation. The other taps lie in the padding.
typedef struct {
  int32_t origin, first, end;
} tk_taps;

static inline tk_taps tk_taps_inside(int32_t origin, int32_t taps, int32_t dilation, int32_t size) {
  int32_t first = tk_max(-origin, 0), end = tk_max(size - origin, 0);
  if (dilation > 1) {
    first = first ? (first - 1) / dilation + 1 : 0;
    end = end ? (end - 1) / dilation + 1 : 0;
  }
  end = tk_min(end, taps);
  return (tk_taps){origin, tk_min(first, end), end};
}

// For a struct that has TK_WINDOW_FIELDS.
#define TK_ROW_TAPS(args, y)                                                           \
  tk_taps_inside((y) * (args)->stride_height - (args)->pad_top, (args)->filter_height, \
                 (args)->dilation_height, (args)->input_height)
#define TK_COLUMN_TAPS(args, x)                                                       \
  tk_taps_inside((x) * (args)->stride_width - (args)->pad_left, (args)->filter_width, \
                 (args)->dilation_width, (args)->input_width)

#endif
