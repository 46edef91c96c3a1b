// The packed product of floats. A lane adds its products one by one in TFLM's order, then the bias.
//
// TFLM skips taps in the padding. Here most add a zero, which tk_add_bias makes harmless.
#ifndef TK_SIMD_PRODUCT_FLOATS_H
#define TK_SIMD_PRODUCT_FLOATS_H

#include <string.h>

#include "elementwise/arithmetic.h"
#include "simd/shared/elementwise.h"
#include "simd/shared/products.h"

#define INPUT_BYTES 4
#define STEP_TAPS 1
#define TAP_BYTES 4
#define HEADER_BYTES TK_VECTOR_BYTES  // the biases
#define CONVERTS false

typedef float weight;
typedef vf32 vtotal, vtaps, vweights;

TK_INLINE vtaps load_taps(const void *from) { return vf32_broadcast(*(const float *)from); }
TK_INLINE vweights load_weights(const void *from) { return vf32_load(from); }
#define multiply_add add_product

TK_INLINE void put_weights(uint8_t *step, int32_t lane, const float *weights, int32_t count,
                           int32_t zero_point) {
  (void)zero_point;
  memcpy((float *)step + lane, weights, count * sizeof(float));
}

TK_INLINE vi8 staged_vector(const void *from) { return vi8_load(from); }
#define padding_vector(zero_point) vi8_broadcast(0)

#include "simd/product/packing.h"
#include "simd/product/ragged.h"

static inline void pack_header(const tk_pack_product_args *args, int32_t *header, int32_t first,
                               int32_t count) {
  if (args->bias) memcpy(header, (const float *)args->bias + first, count * sizeof(float));
}

TK_INLINE void compute_tile(const tile *t, tile_shape shape) {
  const int32_t panels = shape.panels, count = shape.rows * panels;
  vf32 sums[MAX_TILE_SUMS];
  TK_UNROLL for (int32_t i = 0; i < count; i++) sums[i] = vf32_zero();
  const bool skips_top = t->origins[tk_min(shape.rows, t->rows) - 1] < t->inner_origins[0];
  const bool skips_bottom = t->origins[0] >= t->inner_origins[1];
  accumulate(t, sums, shape, skips_top ? t->row_steps : 0,
             skips_bottom ? t->steps - t->row_steps : t->steps);
  const vf32 low = vf32_broadcast(t->args->low), high = vf32_broadcast(t->args->high);
  TK_UNROLL for (int32_t i = 0; i < count; i++) {
    sums[i] = vf32_clamp(add_bias(sums[i], load_weights(header_of(t, i % panels))), low, high);
  }
  if (!is_whole(t, shape)) {
    vi8 vectors[MAX_TILE_SUMS];
    TK_UNROLL for (int32_t i = 0; i < count; i++) vectors[i] = vi32_as_vi8(vf32_as_vi32(sums[i]));
    store_ragged(t, vectors, shape.rows, panels);
    return;
  }
  const size_t stride = t->output_stride;
  uint8_t *to = t->output;
  TK_UNROLL for (int32_t row = 0; row < shape.rows; row++, to += stride) {
    TK_UNROLL for (int32_t i = 0; i < panels; i++) {
      vf32_store((float *)to + i * VF32_LANES, sums[row * panels + i]);
    }
  }
}

// To `runs` of `count` outputs, which start a pixel apart.
#define ADDS_RESIDUALS
TK_NO_INLINE void add_residual(const tk_product_args *args, const void *residual, void *output,
                               int32_t runs, size_t count) {
  const tk_arithmetic_f32_args *adder = (const void *)args->adder;
  const vf32 low = vf32_broadcast(adder->low), high = vf32_broadcast(adder->high);
  for (size_t at = 0; runs > 0; runs--, at += args->output_channels) {
    float *const sums = (float *)output + at;
    const float *left = args->residual_is_left ? (const float *)residual + at : sums;
    const float *right = args->residual_is_left ? sums : (const float *)residual + at;
    TK_FILL(f32, sums, count, TK_LOAD_PAIR(f32), vf32_clamp(vf32_add(a, b), low, high))
  }
}

#include "simd/product/driver.h"

#endif
