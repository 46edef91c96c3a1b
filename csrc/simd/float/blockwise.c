// Output channels are in the lanes, and a few rows share each vector of weights.
#include "litert/blockwise.h"

#include "simd/lanes/dot.h"

#define VECTORS 4
#define MAX_ROWS (TK_VECTOR_REGISTERS / 8)

TK_INLINE void sum_rows(const tk_blockwise_args *args, size_t row, int32_t rows, size_t channel) {
  const size_t depth = 2 * (size_t)args->blocks * args->pairs;
  const size_t channels = (size_t)args->tiles * TK_BLOCKWISE_TILE;
  const size_t within = channel % TK_BLOCKWISE_TILE, tile_start = channel - within;
  const int8_t *weights = args->weights + tile_start * depth + 2 * within;
  const float *scales = args->scales + tile_start * args->blocks + within;
  const int16_t *x = args->input + row * depth;
  for (int32_t block = 0; block < args->blocks; block++, scales += TK_BLOCKWISE_TILE) {
    vi32 sums[MAX_ROWS][VECTORS];
    TK_UNROLL for (int32_t r = 0; r < rows; r++) {
      TK_UNROLL for (int32_t v = 0; v < VECTORS; v++) sums[r][v] = vi32_zero();
    }
    for (int32_t pair = 0; pair < args->pairs; pair++, x += 2, weights += 2 * TK_BLOCKWISE_TILE) {
      TK_UNROLL for (int32_t v = 0; v < VECTORS; v++) {
        const vi16 w = vi16_load_i8(weights + v * VI16_LANES);
        TK_UNROLL for (int32_t r = 0; r < rows; r++) {
          const vi16 taps = vi32_as_vi16(vi32_broadcast(tk_load_i32(x + r * depth)));
          sums[r][v] = vi32_add_pairs(sums[r][v], taps, w);
        }
      }
    }
    TK_UNROLL for (int32_t r = 0; r < rows; r++) {
      TK_UNROLL for (int32_t v = 0; v < VECTORS; v++) {
        float *total = args->output + (row + r) * channels + channel + v * VF32_LANES;
        const vf32 term = vf32_mul(vf32_from_vi32(sums[r][v]), vf32_load(scales + v * VF32_LANES));
        vf32_store(total, vf32_add(block ? vf32_load(total) : vf32_zero(), term));
      }
    }
  }
}

void TK_TUNED(tk_blockwise_sums)(const tk_blockwise_args *args) {
  const size_t channels = (size_t)args->tiles * TK_BLOCKWISE_TILE, rows = (size_t)args->rows;
  for (size_t channel = 0; channel < channels; channel += VECTORS * VI32_LANES) {
    size_t row = 0;
    for (; row + MAX_ROWS <= rows; row += MAX_ROWS) sum_rows(args, row, MAX_ROWS, channel);
    for (; row < rows; row++) sum_rows(args, row, 1, channel);
  }
}
