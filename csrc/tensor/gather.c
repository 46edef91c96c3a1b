#include "tensor/gather.h"

#include "tensor/runs.h"

TK_INLINE void gather_runs(uint8_t *output, const uint8_t *input, const int32_t *indices,
                           tk_gather_args sizes, size_t bytes, size_t width) {
  for (int32_t table = 0; table < sizes.outer; table++, input += sizes.length * bytes) {
    for (int32_t i = 0; i < sizes.count; i++, output += bytes) {
      tk_copy_run(output, input + indices[i] * bytes, bytes, width);
    }
  }
}

tk_error tk_gather(const tk_gather_args *args) {
  const size_t run_bytes = args->run_bytes;
  for (int32_t row = 0; row < args->rows; row++) {
    const uint8_t *input = args->input + row * args->input_stride;
    const int32_t *indices = args->indices + row * (args->indices_stride / sizeof(int32_t));
    uint8_t *output = args->output + row * args->output_stride;
    for (int32_t batch = 0; batch < args->batches; batch++) {
      for (int32_t i = 0; i < args->count; i++) {
        if (indices[i] < 0 || indices[i] >= args->length) return TK_INDEX_OUT_OF_RANGE;
      }
#define GATHER_RUNS(bytes, width) gather_runs(output, input, indices, *args, bytes, width)
      TK_WITH_RUN_WIDTH(run_bytes, GATHER_RUNS);
      input += run_bytes * args->outer * args->length;
      output += run_bytes * args->outer * args->count;
      indices += args->count;
    }
  }
  return NULL;
}

tk_error tk_gather_nd(const tk_gather_nd_args *args) {
  const size_t run_bytes = args->run_bytes;
  for (size_t i = 0; i < (size_t)args->count; i++) {
    // Like TFLM, check only the position in the whole: a coordinate may reach into the next row.
    int64_t position = 0, runs = 1;
    for (int32_t axis = 0; axis < args->rank; axis++) {
      position = position * args->shape[axis] + args->indices[i * args->rank + axis];
      runs *= args->shape[axis];
    }
    if (position < 0 || position >= runs) return TK_INDEX_OUT_OF_RANGE;
    memcpy(args->output + i * run_bytes, args->input + (size_t)position * run_bytes, run_bytes);
  }
  return NULL;
}

void tk_scale_embeddings(const tk_scale_embeddings_args *args) {
  const int8_t *input = args->input;
  float *output = args->output;
  const float scale = args->scale;
  for (int32_t i = 0, count = args->count; i < count; i++) output[i] = input[i] * scale;
}
