// Steps over int16 taps and int8 weights that are packed as int16, for tile.h and packing.h.
#ifndef TK_SIMD_PRODUCT_WORDS_H
#define TK_SIMD_PRODUCT_WORDS_H

#include "simd/lanes/dot.h"

#define STEP_TAPS TK_WORDS_PER_STEP
#define TAP_BYTES 2

typedef vword_taps vtaps;
typedef vword_weights vweights;
#define load_taps vword_taps_load
#define load_weights vword_weights_load
#define multiply_add vsum_add_words
#ifdef TK_NARROW_WEIGHTS
#define load_narrow_weights vword_weights_load_narrow
#endif

TK_INLINE void put_weights(uint8_t *step, int32_t lane, const int8_t *weights, int32_t count,
                           int32_t zero_point) {
  for (int32_t i = 0; i < count; i++)
    ((int16_t *)step)[vword_weight_place(lane, i)] = (int16_t)(weights[i] - zero_point);
}

#endif
