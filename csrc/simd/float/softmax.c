// Float softmax. The exponentials of several rows are one call, and each sum keeps its order.
#include "nn/softmax.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "math/fixed_point.h"
#include "math/floating.h"
#include "simd/lanes/vector.h"
#include "simd/shared/libm.h"

#define GROUP_VALUES 1024
#define GROUP_ROWS 64
#define SUMS_AT_ONCE 8  // each is a chain of additions, which would wait for one another

// In any order, since NaN is skipped and the sign of a largest zero changes no result.
TK_INLINE float largest_of(const float *row, int32_t depth) {
  float largest = -FLT_MAX;
  if (depth >= VF32_LANES) {
    vf32 so_far = vf32_max(vf32_broadcast(largest), vf32_load(row + depth - VF32_LANES));
    for (int32_t i = 0; i + VF32_LANES < depth; i += VF32_LANES)
      so_far = vf32_max(so_far, vf32_load(row + i));
    float lanes[VF32_LANES];
    vf32_store(lanes, so_far);
    TK_UNROLL for (int32_t half = VF32_LANES / 2; half > 0; half /= 2) {
      TK_UNROLL for (int32_t k = 0; k < half; k++) lanes[k] = tk_max_f32(lanes[k], lanes[k + half]);
    }
    return lanes[0];
  }
  for (int32_t i = 0; i < depth; i++) largest = tk_max_f32(largest, row[i]);
  return largest;
}

// The values may be the caller's, which must not be read past.
static void exp_in_place(float *values, int32_t count) {
  const int32_t rest = count % VF32_LANES;
  if (count > rest) TK_APPLY(exp, values, values, count - rest);
  if (!rest) return;
  float last[VF32_LANES] = {0};
  memcpy(last, values + count - rest, rest * sizeof(float));
  TK_APPLY(exp, last, values + count - rest, rest);
}

TK_INLINE void sum_rows(const float *values, size_t depth, float *sums, size_t rows) {
  float own[SUMS_AT_ONCE] = {0};
  for (size_t i = 0; i < depth; i++) {
    TK_UNROLL for (size_t row = 0; row < rows; row++) {
      own[row] += values[row * depth + i];
      TK_SETTLE(own[row]);
    }
  }
  memcpy(sums, own, rows * sizeof *sums);
}

TK_INLINE void softmax_of_group(const float *input, float *output, int32_t rows, int32_t depth,
                                float beta, bool is_log) {
  float largests[GROUP_ROWS];
  for (int32_t row = 0; row < rows; row++) {
    const float *x = input + row * depth, largest = largests[row] = largest_of(x, depth);
    float *y = output + row * depth;
    for (int32_t i = 0; i < depth; i++) y[i] = is_log ? x[i] - largest : (x[i] - largest) * beta;
  }
  exp_in_place(output, rows * depth);
  float sums[GROUP_ROWS];
  int32_t done = 0;
  for (; done + SUMS_AT_ONCE <= rows; done += SUMS_AT_ONCE) {
    sum_rows(output + done * depth, (size_t)depth, sums + done, SUMS_AT_ONCE);
  }
  for (; done < rows; done++) sum_rows(output + done * depth, (size_t)depth, sums + done, 1);
  for (int32_t row = 0; row < rows; row++, input += depth, output += depth) {
    const float sum = sums[row];
    if (is_log) {
      const float largest = largests[row], log_sum = logf(sum);
      for (int32_t i = 0; i < depth; i++) output[i] = input[i] - largest - log_sum;
    } else {
      for (int32_t i = 0; i < depth; i++) output[i] /= sum;
    }
  }
}

TK_INLINE void softmax(const tk_softmax_f32_args *args, bool is_log) {
  const int32_t depth = args->depth;
  const int32_t batches = GROUP_VALUES / SUMS_AT_ONCE / tk_max(depth, 1);
  const int32_t group = tk_clamp(batches * SUMS_AT_ONCE, SUMS_AT_ONCE, GROUP_ROWS);
  for (int32_t row = 0, rows; row < args->rows; row += rows) {
    rows = tk_min(args->rows - row, group);
    const size_t first = (size_t)row * depth;
    softmax_of_group(args->input + first, args->output + first, rows, depth, args->beta, is_log);
  }
}

// A few values are sooner done one by one.
TK_INLINE bool is_tiny(const tk_softmax_f32_args *args) {
  return (int64_t)args->rows * args->depth < 24;
}

void TK_TUNED(tk_softmax_f32)(const tk_softmax_f32_args *args) {
  is_tiny(args) ? tk_softmax_f32(args) : softmax(args, false);
}

void TK_TUNED(tk_log_softmax_f32)(const tk_softmax_f32_args *args) {
  is_tiny(args) ? tk_log_softmax_f32(args) : softmax(args, true);
}
