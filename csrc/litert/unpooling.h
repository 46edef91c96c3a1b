// A max pool that tells where each maximum was, and its inverse. Follows max_pool_argmax.cc and
// max_unpooling.cc in mediapipe/util/tflite/operations. A place is a float: the number of the
// cell within its window, counted along the rows, plus 0.1.
#ifndef TK_LITERT_UNPOOLING_H
#define TK_LITERT_UNPOOLING_H

#include "kernel.h"
#include "nn/window.h"

#define TK_ARGMAX_POOL_FIELDS(READ, WRITE, VALUE)                           \
  READ(float, input, "batches * input_height * input_width * channels")     \
  WRITE(float, output, "batches * output_height * output_width * channels") \
  WRITE(float, places, "batches * output_height * output_width * channels") \
  VALUE(tk_rows, batches)                                                   \
  VALUE(int32_t, channels)                                                  \
  VALUE(float, low)                                                         \
  VALUE(float, high)                                                        \
  TK_WINDOW_FIELDS(VALUE)
typedef TK_STRUCT(TK_ARGMAX_POOL_FIELDS) tk_argmax_pool_args;

void tk_argmax_pool(const tk_argmax_pool_args *args);

// The window is that of the pool, whose input is the `image` here.
#define TK_UNPOOL_FIELDS(READ, WRITE, VALUE)                               \
  READ(float, maxima, "batches * output_height * output_width * channels") \
  READ(float, places, "batches * output_height * output_width * channels") \
  WRITE(float, image, "batches * input_height * input_width * channels")   \
  VALUE(tk_rows, batches)                                                  \
  VALUE(int32_t, channels)                                                 \
  TK_WINDOW_FIELDS(VALUE)
typedef TK_STRUCT(TK_UNPOOL_FIELDS) tk_unpool_args;

tk_error tk_unpool(const tk_unpool_args *args);

#endif
