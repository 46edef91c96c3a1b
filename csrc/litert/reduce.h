// Reductions and rankings that only LiteRT has. Follows reduce.cc, cumsum.cc and topk_v2.cc in
// tflite/kernels.
#ifndef TK_LITERT_REDUCE_H
#define TK_LITERT_REDUCE_H

#include "nn/reduce.h"

// Integers wrap, and their mean is truncated.
tk_error tk_reduce_prod_f32(const tk_reduce_args *args);
tk_error tk_reduce_prod_i64(const tk_reduce_args *args);
tk_error tk_reduce_max_i16(const tk_reduce_args *args);
tk_error tk_reduce_min_i16(const tk_reduce_args *args);
tk_error tk_reduce_max_i32(const tk_reduce_args *args);
tk_error tk_reduce_min_i32(const tk_reduce_args *args);
tk_error tk_reduce_max_i64(const tk_reduce_args *args);
tk_error tk_reduce_min_i64(const tk_reduce_args *args);
tk_error tk_sum_i64(const tk_reduce_args *args);
tk_error tk_mean_i64(const tk_reduce_args *args);

// These work along the last axis.
#define TK_ALONG_ROWS_FIELDS(READ, VALUE) \
  READ(void, input, "rows * length")      \
  VALUE(tk_rows, rows)                    \
  VALUE(int32_t, length)

// Of int32 factors, at least one, whose zero point is off already. Each step is requantized.
#define TK_QUANTIZED_PRODUCT_FIELDS(READ, WRITE, VALUE) \
  TK_ALONG_ROWS_FIELDS(READ, VALUE)                     \
  WRITE(int32_t, output, "rows")                        \
  VALUE(int32_t, multiplier)                            \
  VALUE(int32_t, shift)
typedef TK_STRUCT(TK_QUANTIZED_PRODUCT_FIELDS) tk_quantized_product_args;

void tk_quantized_product(const tk_quantized_product_args *args);

#define TK_RUNNING_SUM_FIELDS(READ, WRITE, VALUE) \
  TK_ALONG_ROWS_FIELDS(READ, VALUE)               \
  WRITE(int64_t, output, "rows * length")         \
  VALUE(bool, exclusive)                          \
  VALUE(bool, reverse)
typedef TK_STRUCT(TK_RUNNING_SUM_FIELDS) tk_running_sum_args;

void tk_running_sum_i64(const tk_running_sum_args *args);

// Where the k largest are, for k from 1 to `length`. The earlier of equals wins, and NaN is last.
#define TK_TOP_K_FIELDS(READ, WRITE, VALUE) \
  TK_ALONG_ROWS_FIELDS(READ, VALUE)         \
  WRITE(int32_t, output, "rows * k")        \
  VALUE(int32_t, k)
typedef TK_STRUCT(TK_TOP_K_FIELDS) tk_top_k_args;

void tk_top_k_f32(const tk_top_k_args *args);
void tk_top_k_i64(const tk_top_k_args *args);
void tk_top_one_i8(const tk_top_k_args *args);  // only tuned, for k = 1 and up to 2^24 values

#endif
