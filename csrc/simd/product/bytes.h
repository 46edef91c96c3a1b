// Steps over int8 inputs and weights, for tile.h, packing.h and driver.h: over bytes where the ISA
// can, else over words.
#ifndef TK_SIMD_PRODUCT_BYTES_H
#define TK_SIMD_PRODUCT_BYTES_H

#include "simd/lanes/dot.h"

#define INPUT_BYTES 1

#if defined(TK_BYTE_DOTS) || defined(TK_PAIRED_BYTES)

#define STEP_TAPS TK_BYTES_PER_STEP
#define TAP_BYTES 1
#define TAP_OFFSET TK_BYTE_TAP_OFFSET
#define CONVERTS (TAP_OFFSET != 0)

typedef vbyte_taps vtaps;
typedef vi8 vweights;
#define load_taps vbyte_taps_load
#define load_weights(from) vi8_load((const int8_t *)(from))
#define multiply_add vsum_add_bytes

TK_INLINE void put_weights(uint8_t *step, int32_t lane, const int8_t *weights, int32_t count,
                           int32_t zero_point) {
  (void)zero_point;  // a byte has no room for it
#ifdef TK_PAIRED_BYTES
  for (int32_t i = 0; i < count; i++) step[vbyte_weight_place(lane, i)] = (uint8_t)weights[i];
#else
  memcpy(step + lane * STEP_TAPS, weights, (size_t)count);
#endif
}

TK_INLINE vi8 staged_vector(const void *from) {
  return vi8_add(vi8_load(from), vi8_broadcast(-TAP_OFFSET));
}
#define padding_vector(zero_point) vi8_broadcast((int8_t)((zero_point) + TAP_OFFSET))

#else

#include "simd/product/words.h"
#define TAP_OFFSET 0
#define CONVERTS true

TK_INLINE vi8 staged_vector(const void *from) { return vi16_as_vi8(vi16_load_i8(from)); }
#define padding_vector(zero_point) vi16_as_vi8(vi16_broadcast((int16_t)(zero_point)))

#endif

#endif
