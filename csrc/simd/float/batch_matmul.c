#include "nn/batch_matmul.h"

#include "math/fixed_point.h"
#include "simd/lanes/vector.h"

#define TILE_ROWS (TK_VECTOR_REGISTERS > 16 ? 8 : 4)
#define TILE_VECTORS 2
#define WIDTH (TILE_VECTORS * VF32_LANES)
#define CACHED_VALUES 4096

// A tile that hangs over the last row repeats that row.
TK_INLINE void tile(const tk_batch_matmul_float_args *args, const float *left, const float *right,
                    float *output, int32_t row, int32_t column, int32_t vectors) {
  size_t rows[TILE_ROWS];
  vf32 sums[TILE_ROWS][TILE_VECTORS];
  TK_UNROLL
  for (int r = 0; r < TILE_ROWS; r++) {
    rows[r] = tk_min(row + r, args->rows - 1);
    sums[r][0] = sums[r][1] = vf32_zero();
  }
  for (size_t k = 0; k < (size_t)args->depth; k++) {
    TK_UNROLL
    for (int r = 0; r < TILE_ROWS; r++) {
      const vf32 value =
          vf32_broadcast(left[rows[r] * args->left_strides[3] + k * args->left_strides[4]]);
      TK_UNROLL
      for (int v = 0; v < vectors; v++) {
        const vf32 others = vf32_load(right + k * args->columns + column + v * VF32_LANES);
        sums[r][v] = vf32_add(sums[r][v], vf32_mul(value, others));
      }
    }
  }
  TK_UNROLL
  for (int v = 0; v < vectors; v++, column += VF32_LANES) {
    const int32_t count = tk_min(args->columns - column, VF32_LANES);
    TK_UNROLL
    for (int r = 0; r < TILE_ROWS; r++) {
      vf32_store_first(output + rows[r] * args->columns + column, sums[r][v], count);
    }
  }
}

void TK_TUNED(tk_batch_matmul_f32)(const tk_batch_matmul_float_args *given) {
  const tk_batch_matmul_float_args args = *given;  // which the stores cannot alias
  for (size_t matrix = 0; matrix < tk_matrix_count(args.stack); matrix++) {
    const float *left = args.left, *right = args.right;
    left += tk_matrix_offset(args.stack, args.left_strides, matrix);
    right += tk_matrix_offset(args.stack, args.right_strides, matrix);
    float *output = (float *)args.output + matrix * args.rows * args.columns;
    // A stretch of columns stays in the L1 cache, while the outputs are written nearly in order.
    const int32_t stretch = WIDTH * tk_max(CACHED_VALUES / WIDTH / tk_max(args.depth, 1), 1);
    for (int32_t first = 0; first < args.columns; first += stretch) {
      for (int32_t row = 0; row < args.rows; row += TILE_ROWS) {
        for (int32_t at = first; at < tk_min(first + stretch, args.columns); at += WIDTH) {
          if (args.columns - at > VF32_LANES) {
            tile(&args, left, right, output, row, at, TILE_VECTORS);
          } else {
            tile(&args, left, right, output, row, at, 1);
          }
        }
      }
    }
  }
}
