#include "litert/scatter_nd.h"

#include <string.h>

static inline tk_error scatter_nd(const tk_scatter_nd_args *args, bool is_float) {
  const size_t length = (size_t)args->run_length;
  memset(args->output, 0, args->runs * length * (is_float ? sizeof(float) : sizeof(uint64_t)));
  const int32_t *index = args->indices;
  for (size_t update = 0; update < (size_t)args->count; update++) {
    size_t run = 0;
    for (int32_t axis = 0; axis < args->rank; axis++, index++) {
      if (*index < 0 || *index >= args->shape[axis]) return TK_INDEX_OUT_OF_RANGE;
      run = run * args->shape[axis] + *index;
    }
    for (size_t to = run * length, from = update * length; to < (run + 1) * length; to++, from++) {
      if (is_float) {
        ((float *)args->output)[to] += ((const float *)args->updates)[from];
      } else {
        ((uint64_t *)args->output)[to] += ((const uint64_t *)args->updates)[from];
      }
    }
  }
  return NULL;
}

tk_error tk_scatter_nd_f32(const tk_scatter_nd_args *args) { return scatter_nd(args, true); }

tk_error tk_scatter_nd_i64(const tk_scatter_nd_args *args) { return scatter_nd(args, false); }
