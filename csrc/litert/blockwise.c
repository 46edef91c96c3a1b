#include "litert/blockwise.h"

#include "math/fixed_point.h"

void tk_blockwise_sums(const tk_blockwise_args *args) {
  const size_t depth = 2 * (size_t)args->blocks * args->pairs;
  float *totals = args->output;
  for (size_t row = 0; row < (size_t)args->rows; row++) {
    const int8_t *weights = args->weights;
    const float *scales = args->scales;
    for (int32_t tile = 0; tile < args->tiles; tile++, totals += TK_BLOCKWISE_TILE) {
      const int16_t *x = args->input + row * depth;
      for (int32_t c = 0; c < TK_BLOCKWISE_TILE; c++) totals[c] = 0;
      for (int32_t block = 0; block < args->blocks; block++) {
        int32_t sums[TK_BLOCKWISE_TILE] = {0};
        for (int32_t pair = 0; pair < args->pairs; pair++, x += 2) {
          for (int32_t c = 0; c < TK_BLOCKWISE_TILE; c++, weights += 2) {
            sums[c] = tk_wrapping_add(sums[c], x[0] * weights[0] + x[1] * weights[1]);
          }
        }
        for (int32_t c = 0; c < TK_BLOCKWISE_TILE; c++) totals[c] += (float)sums[c] * *scales++;
      }
    }
  }
}
