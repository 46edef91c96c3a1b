#include "nn/reduce.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "math/floating.h"
#include "math/fused.h"
#include "nn/fold.h"

const char *tk_plan_reduction(tk_reduction *r, const int32_t *shape, int32_t rank,
                              const int32_t *axes, int32_t axis_count, int32_t outputs) {
  *r = (tk_reduction){.slab = {1, 1, 1}, .shape = shape, .outputs = 1, .count = 1};
  for (int32_t i = 0; rank > 0 && i < axis_count; i++) {
    int32_t axis = axes[i];
    if (!tk_resolve_axis(&axis, rank)) return TK_BAD_AXIS;
    r->is_reduced[axis] = true;
  }
  for (int32_t i = 0; i < rank; i++) *(r->is_reduced[i] ? &r->count : &r->outputs) *= shape[i];
  r->inputs = r->outputs * r->count;

  int32_t i = rank - 1;
  for (; i >= 0 && (shape[i] == 1 || !r->is_reduced[i]); i--) r->slab.inner *= shape[i];
  for (; i >= 0 && (shape[i] == 1 || r->is_reduced[i]); i--) r->slab.length *= shape[i];
  for (; i >= 0 && (shape[i] == 1 || !r->is_reduced[i]); i--) r->slab.outer *= shape[i];
  r->leading = i + 1;
  return r->outputs == (size_t)outputs ? NULL : TK_AXES_MISFIT;
}

static inline float add_f32(float total, float x) { return total + x; }
static inline int8_t max_i8(int8_t total, int8_t x) { return x > total ? x : total; }
static inline int8_t min_i8(int8_t total, int8_t x) { return x < total ? x : total; }
static inline bool both(uint8_t total, uint8_t x) { return (total != 0) & (x != 0); }

DEFINE_FOLD(fold_sum_f32, float, float, 0, add_f32)
DEFINE_FOLD(fold_sum_i8, int8_t, int32_t, 0, tk_wrapping_add)
DEFINE_FOLD(fold_sum_i16, int16_t, int32_t, 0, tk_wrapping_add)
// These skip NaN, and never get beyond the largest finite value on the side that they start from.
DEFINE_FOLD(fold_max_f32, float, float, -FLT_MAX, tk_max_f32)
DEFINE_FOLD(fold_min_f32, float, float, FLT_MAX, tk_min_f32)
DEFINE_FOLD(fold_max_i8, int8_t, int8_t, INT8_MIN, max_i8)
DEFINE_FOLD(fold_min_i8, int8_t, int8_t, INT8_MAX, min_i8)
DEFINE_FOLD(fold_all, uint8_t, uint8_t, 1, both)

static void fold_all_quickly(const tk_reduction *r, const uint8_t *input, uint8_t *alls) {
  if (r->leading || r->slab.inner != 1 || !r->inputs) {
    fold_all(r, input, alls);
    return;
  }
  for (size_t i = 0; i < r->outputs; i++) alls[i] = !memchr(input + i * r->count, 0, r->count);
}

static void fold_mean_f32(const tk_reduction *r, const float *input, float *means) {
  fold_sum_f32(r, input, means);
  for (size_t i = 0; r->count > 0 && i < r->outputs; i++) means[i] /= (float)r->count;
}

tk_error tk_sum_f32(const tk_reduce_args *args) { FOLD_EACH_CALL(fold_sum_f32, float); }
tk_error tk_mean_f32(const tk_reduce_args *args) { FOLD_EACH_CALL(fold_mean_f32, float); }
tk_error tk_reduce_max_f32(const tk_reduce_args *args) { FOLD_EACH_CALL(fold_max_f32, float); }
tk_error tk_reduce_min_f32(const tk_reduce_args *args) { FOLD_EACH_CALL(fold_min_f32, float); }
tk_error tk_reduce_max_i8(const tk_reduce_args *args) { FOLD_EACH_CALL(fold_max_i8, int8_t); }
tk_error tk_reduce_min_i8(const tk_reduce_args *args) { FOLD_EACH_CALL(fold_min_i8, int8_t); }
tk_error tk_reduce_all_bool(const tk_reduce_args *args) {
  FOLD_EACH_CALL(fold_all_quickly, uint8_t);
}

static tk_error quantized_sum(const tk_quantized_sum_args *args, size_t item_bytes) {
  tk_reduction r;
  const tk_error error = TK_PLAN_REDUCTION(&r, args);
  if (error) return error;
  if (r.count == 0) {  // upstream gives 0 here, not the zero point
    memset(args->output, 0, args->calls * r.outputs * item_bytes);
    return NULL;
  }
  const tk_factor factor = tk_factor_of_sum(args, (int32_t)r.count);
  const int32_t sum_of_zeros = tk_wrapping_mul(args->input_zero_point, (int32_t)r.count);
  const int32_t zero_point = args->output_zero_point;
  int32_t *sums = args->sums;

  for (int32_t call = 0; call < args->calls; call++) {
    const void *input = (const uint8_t *)args->input + call * args->input_stride;
    if (item_bytes == 1) {
      fold_sum_i8(&r, input, sums);
    } else {
      fold_sum_i16(&r, input, sums);
    }
    for (size_t i = 0; i < r.outputs; i++) {
      const int32_t sum = tk_wrapping_sub(sums[i], sum_of_zeros);
      const int32_t value =
          tk_wrapping_add(tk_requantize(sum, factor.multiplier, factor.shift), zero_point);
      if (item_bytes == 1) {
        ((int8_t *)args->output)[call * r.outputs + i] = tk_saturate_i8(value);
      } else {
        ((int16_t *)args->output)[call * r.outputs + i] = tk_saturate_i16(value);
      }
    }
  }
  return NULL;
}

tk_error tk_quantized_sum_i8(const tk_quantized_sum_args *args) { return quantized_sum(args, 1); }

tk_error tk_quantized_sum_i16(const tk_quantized_sum_args *args) { return quantized_sum(args, 2); }

static float rescaled(const tk_float_scaled_sum_args *args, float value, float terms) {
  const float offset = (float)-args->input_zero_point * args->scale * terms;
  return roundf(args->fused ? tk_fused_dot_f32(offset, &value, &args->scale, 1)
                            : value * args->scale + offset);
}

static int32_t float_scaled_output(const tk_float_scaled_sum_args *args, int32_t sum, int32_t count,
                                   float highest) {
  if (count == 0) return 0;
  if (!args->is_mean) {
    const int32_t total = tk_truncate_f32(rescaled(args, (float)sum, (float)count));
    return tk_wrapping_add(total, args->output_zero_point);
  }
  if (args->keeps_quantization) return sum / count;
  const float mean = rescaled(args, (float)sum / (float)count, 1) + (float)args->output_zero_point;
  return tk_truncate_f32(tk_clamp_f32(mean, -highest - 1, highest));
}

static tk_error float_scaled_sum(const tk_float_scaled_sum_args *args, bool is_i8) {
  tk_reduction r;
  const tk_error error = TK_PLAN_REDUCTION(&r, args);
  if (error) return error;
  for (size_t call = 0; call < (size_t)args->calls; call++) {
    if (is_i8) {
      fold_sum_i8(&r, (const int8_t *)args->input + call * r.inputs, args->sums);
    } else {
      fold_sum_i16(&r, (const int16_t *)args->input + call * r.inputs, args->sums);
    }
    for (size_t i = 0; i < r.outputs; i++) {
      const int32_t value =
          float_scaled_output(args, args->sums[i], (int32_t)r.count, is_i8 ? INT8_MAX : INT16_MAX);
      if (is_i8) {
        ((int8_t *)args->output)[call * r.outputs + i] = (int8_t)value;
      } else {
        ((int16_t *)args->output)[call * r.outputs + i] = (int16_t)value;
      }
    }
  }
  return NULL;
}

tk_error tk_float_scaled_sum_i8(const tk_float_scaled_sum_args *args) {
  return float_scaled_sum(args, true);
}

tk_error tk_float_scaled_sum_i16(const tk_float_scaled_sum_args *args) {
  return float_scaled_sum(args, false);
}
