// The staged depthwise convolution of floats. Taps in the padding add a zero, which is harmless
// since the weights are finite and since tk_add_bias drops the sign of a zero.
#ifndef TK_SIMD_DEPTHWISE_FLOATS_H
#define TK_SIMD_DEPTHWISE_FLOATS_H

#include "simd/shared/products.h"

typedef float element;
typedef struct {
  vf32 bias, low, high;
} slot_finish;
#define ROWS_PER_WORD 1

#include "simd/depthwise/driver.h"

TK_INLINE int32_t padding_word(int32_t zero_point) { return zero_point; }

TK_INLINE void stage_run(int32_t *to, const element *const *rows, size_t at, size_t count) {
  for (size_t i = 0; i < count; i += VI32_LANES)
    vi32_store(to + i, vf32_as_vi32(vf32_load(rows[0] + at + i)));
}

TK_INLINE vf32 load_floats(const int32_t *words) { return vi32_as_vf32(vi32_load(words)); }

TK_INLINE slot_finish load_finish(const tk_staged_depthwise_args *args, const int32_t *header) {
  return (slot_finish){load_floats(header), vf32_broadcast(args->low), vf32_broadcast(args->high)};
}

TK_INLINE void add_tap(vf32 *sums, const int32_t *const *from, int32_t count, size_t offset,
                       vi32 weights) {
  TK_UNROLL for (int32_t i = 0; i < count; i++) {
    sums[i] = add_product(sums[i], load_floats(from[i] + offset), vi32_as_vf32(weights));
  }
}

TK_INLINE void compute_tile(const pass *p, const slot_finish *finish, const place *places,
                            int32_t count, bool is_common) {
  vf32 sums[TILE];
  const int32_t *from[TILE];
  TK_UNROLL for (int32_t i = 0; i < count; i++) {
    sums[i] = vf32_zero();
    from[i] = p->staged + places[i].from;
  }
  FOR_TAPS(p, is_common, tap, offset,
           add_tap(sums, from, count, offset, weights_of(p, tap, is_common)));
  TK_UNROLL for (int32_t i = 0; i < count; i++) {
    const vf32 result = vf32_clamp(add_bias(sums[i], finish->bias), finish->low, finish->high);
    vf32_store_first(p->output + places[i].to, result, p->width);
  }
}

#endif
