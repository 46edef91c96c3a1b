// Sums, means and extremes over any set of axes. Follows
// tensorflow/lite/kernels/internal/reference/reduce.h and micro/kernels/reduce_common.cc.
//
// Each output meets its inputs in the order in which they lie in memory, as upstream's do.
#ifndef TK_NN_REDUCE_H
#define TK_NN_REDUCE_H

#include "kernel.h"
#include "math/fixed_functions.h"
#include "nn/axes.h"

#define TK_REDUCE_FIELDS(READ, WRITE, VALUE)      \
  READ(void, input, "calls * prod(shape[:rank])") \
  WRITE(void, output, "calls * outputs")          \
  READ(int32_t, axes, "axis_count")               \
  VALUE(tk_rows, calls)                           \
  VALUE(tk_dims, shape)                           \
  VALUE(int32_t, rank)                            \
  VALUE(int32_t, axis_count)                      \
  VALUE(int32_t, outputs)
typedef TK_STRUCT(TK_REDUCE_FIELDS) tk_reduce_args;

tk_error tk_sum_f32(const tk_reduce_args *args);
tk_error tk_mean_f32(const tk_reduce_args *args);
tk_error tk_reduce_max_f32(const tk_reduce_args *args);
tk_error tk_reduce_min_f32(const tk_reduce_args *args);
tk_error tk_reduce_max_i8(const tk_reduce_args *args);
tk_error tk_reduce_min_i8(const tk_reduce_args *args);
tk_error tk_reduce_all_bool(const tk_reduce_args *args);

// The multiplier and shift are the input's scale over the output's. `sums` has slack for vectors.
#define TK_QUANTIZED_SUM_FIELDS(READ, WRITE, VALUE) \
  TK_REDUCE_FIELDS(READ, WRITE, VALUE)              \
  WRITE(int32_t, sums, "outputs + 32")              \
  VALUE(tk_stride, input_stride)                    \
  VALUE(int32_t, input_zero_point)                  \
  VALUE(int32_t, output_zero_point)                 \
  VALUE(int32_t, multiplier)                        \
  VALUE(int32_t, shift)                             \
  VALUE(bool, is_mean)
typedef TK_STRUCT(TK_QUANTIZED_SUM_FIELDS) tk_quantized_sum_args;

tk_error tk_quantized_sum_i8(const tk_quantized_sum_args *args);
tk_error tk_quantized_sum_i16(const tk_quantized_sum_args *args);

// MEAN and SUM as TFLM had them until 2023. They rescale in float, by the input's scale over the
// output's, and a sum wraps. A mean that `keeps_quantization` divides in integers instead.
#define TK_FLOAT_SCALED_SUM_FIELDS(READ, WRITE, VALUE) \
  TK_REDUCE_FIELDS(READ, WRITE, VALUE)                 \
  WRITE(int32_t, sums, "outputs")                      \
  VALUE(int32_t, input_zero_point)                     \
  VALUE(int32_t, output_zero_point)                    \
  VALUE(float, scale)                                  \
  VALUE(bool, is_mean)                                 \
  VALUE(bool, keeps_quantization)                      \
  VALUE(bool, fused)
typedef TK_STRUCT(TK_FLOAT_SCALED_SUM_FIELDS) tk_float_scaled_sum_args;

tk_error tk_float_scaled_sum_i8(const tk_float_scaled_sum_args *args);
tk_error tk_float_scaled_sum_i16(const tk_float_scaled_sum_args *args);

// The last axes, merged into a slab, and the axes in front of it.
typedef struct {
  tk_slab slab;
  int32_t leading;
  const int32_t *shape;
  bool is_reduced[TK_MAX_RANK];
  size_t inputs, outputs, count;  // `count` inputs go into each output
} tk_reduction;

// Returns what is wrong with the axes, if anything.
const char *tk_plan_reduction(tk_reduction *r, const int32_t *shape, int32_t rank,
                              const int32_t *axes, int32_t axis_count, int32_t outputs);
#define TK_PLAN_REDUCTION(r, args) \
  tk_plan_reduction(r, args->shape, args->rank, args->axes, args->axis_count, args->outputs)

// A mean folds the division by a positive count into its factor, as upstream does: it truncates.
static inline tk_factor tk_factor_of_sum(const tk_quantized_sum_args *args, int32_t count) {
  const tk_factor factor = {args->multiplier, args->shift};
  if (!args->is_mean) return factor;
  const int32_t shift = tk_min(31 - tk_leading_zeros((uint32_t)count), 31 + factor.shift);
  return (tk_factor){(int32_t)(((int64_t)factor.multiplier << shift) / count),
                     factor.shift - shift};
}

#endif
