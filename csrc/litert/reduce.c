#include "litert/reduce.h"

#include "nn/fold.h"

static inline float times_f32(float total, float x) { return total * x; }
static inline uint64_t times(uint64_t total, uint64_t x) { return total * x; }
static inline uint64_t plus(uint64_t total, uint64_t x) { return total + x; }
#define LARGER(total, x) ((x) > (total) ? (x) : (total))
#define SMALLER(total, x) ((x) < (total) ? (x) : (total))

DEFINE_FOLD(fold_prod_f32, float, float, 1, times_f32)
DEFINE_FOLD(fold_prod, uint64_t, uint64_t, 1, times)
DEFINE_FOLD(fold_sum, uint64_t, uint64_t, 0, plus)
DEFINE_FOLD(fold_max_i16, int16_t, int16_t, INT16_MIN, LARGER)
DEFINE_FOLD(fold_min_i16, int16_t, int16_t, INT16_MAX, SMALLER)
DEFINE_FOLD(fold_max_i32, int32_t, int32_t, INT32_MIN, LARGER)
DEFINE_FOLD(fold_min_i32, int32_t, int32_t, INT32_MAX, SMALLER)
DEFINE_FOLD(fold_max_i64, int64_t, int64_t, INT64_MIN, LARGER)
DEFINE_FOLD(fold_min_i64, int64_t, int64_t, INT64_MAX, SMALLER)

static void fold_mean(const tk_reduction *r, const int64_t *input, int64_t *means) {
  fold_sum(r, (const uint64_t *)input, (uint64_t *)means);
  for (size_t i = 0; r->count > 0 && i < r->outputs; i++) means[i] /= (int64_t)r->count;
}

tk_error tk_reduce_prod_f32(const tk_reduce_args *args) { FOLD_EACH_CALL(fold_prod_f32, float); }
tk_error tk_reduce_prod_i64(const tk_reduce_args *args) { FOLD_EACH_CALL(fold_prod, uint64_t); }
tk_error tk_reduce_max_i16(const tk_reduce_args *args) { FOLD_EACH_CALL(fold_max_i16, int16_t); }
tk_error tk_reduce_min_i16(const tk_reduce_args *args) { FOLD_EACH_CALL(fold_min_i16, int16_t); }
tk_error tk_reduce_max_i32(const tk_reduce_args *args) { FOLD_EACH_CALL(fold_max_i32, int32_t); }
tk_error tk_reduce_min_i32(const tk_reduce_args *args) { FOLD_EACH_CALL(fold_min_i32, int32_t); }
tk_error tk_reduce_max_i64(const tk_reduce_args *args) { FOLD_EACH_CALL(fold_max_i64, int64_t); }
tk_error tk_reduce_min_i64(const tk_reduce_args *args) { FOLD_EACH_CALL(fold_min_i64, int64_t); }
tk_error tk_sum_i64(const tk_reduce_args *args) { FOLD_EACH_CALL(fold_sum, uint64_t); }
tk_error tk_mean_i64(const tk_reduce_args *args) { FOLD_EACH_CALL(fold_mean, int64_t); }

void tk_quantized_product(const tk_quantized_product_args *args) {
  const int32_t *input = args->input;
  for (int32_t row = 0; row < args->rows; row++, input += args->length) {
    int64_t total = input[0];
    for (int32_t i = 1; i < args->length; i++) {
      total = tk_requantize_wide(total * input[i], args->multiplier, args->shift);
    }
    args->output[row] = tk_requantize_wide(total, args->multiplier, args->shift);
  }
}

void tk_running_sum_i64(const tk_running_sum_args *args) {
  const size_t length = (size_t)args->length;
  for (size_t row = 0; row < (size_t)args->rows; row++) {
    uint64_t total = 0;
    for (size_t i = 0; i < length; i++) {
      const size_t at = row * length + (args->reverse ? length - 1 - i : i);
      const uint64_t before = total;
      total += ((const uint64_t *)args->input)[at];
      args->output[at] = (int64_t)(args->exclusive ? before : total);
    }
  }
}

static inline bool ranks_below(const void *row, bool is_float, int32_t a, int32_t b) {
  if (!is_float) {
    const int64_t x = ((const int64_t *)row)[a], y = ((const int64_t *)row)[b];
    return x < y || (x == y && a > b);
  }
  const float x = ((const float *)row)[a], y = ((const float *)row)[b];
  if ((x != x) != (y != y)) return x != x;
  return x < y || (!(y < x) && a > b);
}

// Puts `item` into a heap that has its lowest rank on top, from `hole` downwards.
static inline void sink(const void *row, bool is_float, int32_t *heap, int32_t size, int32_t hole,
                        int32_t item) {
  for (int32_t child; (child = 2 * hole + 1) < size; hole = child) {
    if (child + 1 < size && ranks_below(row, is_float, heap[child + 1], heap[child])) child++;
    if (!ranks_below(row, is_float, heap[child], item)) break;
    heap[hole] = heap[child];
  }
  heap[hole] = item;
}

static inline void top_k(const tk_top_k_args *args, bool is_float) {
  const size_t row_bytes = args->length * (is_float ? sizeof(float) : sizeof(int64_t));
  const int32_t k = args->k;
  for (size_t index = 0; index < (size_t)args->rows; index++) {
    const void *row = (const uint8_t *)args->input + index * row_bytes;
    int32_t *heap = args->output + index * k;
    for (int32_t i = k - 1; i >= 0; i--) sink(row, is_float, heap, k, i, i);
    for (int32_t i = k; i < args->length; i++) {
      if (ranks_below(row, is_float, heap[0], i)) sink(row, is_float, heap, k, 0, i);
    }
    for (int32_t size = k - 1; size > 0; size--) {
      const int32_t last = heap[size];
      heap[size] = heap[0];
      sink(row, is_float, heap, size, 0, last);
    }
  }
}

void tk_top_k_f32(const tk_top_k_args *args) { top_k(args, true); }

void tk_top_k_i64(const tk_top_k_args *args) { top_k(args, false); }
