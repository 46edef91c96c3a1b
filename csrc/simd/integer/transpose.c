// Transposes 32-bit elements, a square of vectors at a time.
#include "math/fixed_point.h"
#include "simd/lanes/vector.h"
#include "tensor/strided_copy.h"

// The last square of each axis overlaps its neighbour.
static void transpose(int8_t *output, size_t output_step, int32_t lines, const int8_t *input,
                      size_t input_step, int32_t length) {
  for (int32_t next_line = 0; next_line < lines; next_line += VI32_LANES) {
    const size_t line = (size_t)tk_min(next_line, lines - VI32_LANES);
    for (int32_t next = 0; next < length; next += VI32_LANES) {
      const size_t at = (size_t)tk_min(next, length - VI32_LANES);
      vi32 square[VI32_LANES];
      TK_UNROLL for (size_t i = 0; i < VI32_LANES; i++) {
        square[i] = vi8_as_vi32(vi8_load(input + (at + i) * input_step + 4 * line));
      }
      vi32_transpose(square);
      TK_UNROLL for (size_t i = 0; i < VI32_LANES; i++) {
        vi8_store(output + (line + i) * output_step + 4 * at, vi32_as_vi8(square[i]));
      }
    }
  }
}

void TK_TUNED(tk_transpose_words)(const tk_strided_copy_args *args) {
  for (size_t row = 0; row < (size_t)args->rows; row++) {
    for (size_t i = 0; i < (size_t)args->shape[0]; i++) {
      transpose((int8_t *)args->output + row * args->output_stride + i * args->output_steps[0],
                (size_t)args->output_steps[1], args->shape[1],
                (const int8_t *)args->input + row * args->input_stride + i * args->input_steps[0],
                (size_t)args->input_steps[2], args->shape[2]);
    }
  }
}
