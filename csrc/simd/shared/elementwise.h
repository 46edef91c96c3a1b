// The loops of elementwise/unary.h and elementwise/broadcast.h, a vector at a time.
//
// A `Lanes` argument names how elements travel in a vector: one of the suffixes defined here.
#ifndef TK_SIMD_SHARED_ELEMENTWISE_H
#define TK_SIMD_SHARED_ELEMENTWISE_H

#include "elementwise/broadcast.h"
#include "elementwise/unary.h"
#include "simd/lanes/requantize.h"
#include "simd/lanes/vector.h"

// The element's type, the vector's type, its lanes, and how it is loaded and stored.
#define TK_LANES(Lanes, Element, Vector, count, load, store)                \
  typedef Element element_##Lanes;                                          \
  typedef Vector vector_##Lanes;                                            \
  enum { count_##Lanes = count };                                           \
  TK_INLINE Vector load_##Lanes(const Element *from) { return load(from); } \
  TK_INLINE void store_##Lanes(Element *to, Vector x) { store(to, x); }     \
  TK_INLINE void store_first_##Lanes(Element *to, Vector x, size_t n) {     \
    store##_first(to, x, (int32_t)n);                                       \
  }

// The int8 that has a lane's low bits, which narrowing then does not saturate.
TK_INLINE vi32 vi32_low_byte(vi32 x) { return vi32_shift_right(vi32_shift_left(x, 24), 24); }

TK_INLINE vi32 vi32_load_u8(const int8_t *from) {
  return vi32_and(vi32_load_i8(from), vi32_broadcast(UINT8_MAX));
}

TK_LANES(i8, int8_t, vi8, VI8_LANES, vi8_load, vi8_store)
TK_LANES(i16, int16_t, vi16, VI16_LANES, vi16_load, vi16_store)
TK_LANES(i32, int32_t, vi32, VI32_LANES, vi32_load, vi32_store)
TK_LANES(wide_i8, int8_t, vi32, VI32_LANES, vi32_load_i8, vi32_store_i8)
TK_LANES(wide_u8, int8_t, vi32, VI32_LANES, vi32_load_u8, vi32_store_i8)
TK_LANES(wide_i16, int16_t, vi32, VI32_LANES, vi32_load_i16, vi32_store_i16)
#ifdef TK_FLOAT_VECTORS
TK_LANES(f32, float, vf32, VF32_LANES, vf32_load, vf32_store)
#endif

// Fills `count` elements. For each vector, `loads` declares what `value` uses, from element `i` on.
#define TK_FILL(Lanes, output, count, loads, value)                        \
  for (size_t i = 0, end = (size_t)(count); i < end; i += count_##Lanes) { \
    loads;                                                                 \
    const vector_##Lanes result = value;                                   \
    if (end - i < count_##Lanes) {                                         \
      store_first_##Lanes(output + i, result, end - i);                    \
      break;                                                               \
    }                                                                      \
    store_##Lanes(output + i, result);                                     \
  }

// The body of a kernel: each output vector is `value`, an expression of the vector `x`.
#define TK_MAP_VECTORS(Input, Output, value)  \
  const element_##Input *input = args->input; \
  element_##Output *output = args->output;    \
  TK_FILL(Output, output, args->count, const vector_##Input x = load_##Input(input + i), value)

#define TK_LOAD_PAIR(Lanes) \
  const vector_##Lanes a = load_##Lanes(left + i), b = load_##Lanes(right + i)

// The same for an expression of the vectors `a` and `b`. The right operand may have other Lanes.
#define TK_MAP_MIXED_VECTOR_PAIRS(Lanes, Right, value)                                  \
  TK_FOR_EACH_RUN(runs, args, sizeof(element_##Lanes), sizeof(element_##Right)) {       \
    const element_##Lanes *left = runs.left.run;                                        \
    const element_##Right *right = runs.right.run;                                      \
    element_##Lanes *output = (element_##Lanes *)args->output + runs.first;             \
    TK_FILL(Lanes, output, runs.count, const vector_##Lanes a = load_##Lanes(left + i); \
            const vector_##Right b = load_##Right(right + i), value)                    \
  }
#define TK_MAP_VECTOR_PAIRS(Lanes, value) TK_MAP_MIXED_VECTOR_PAIRS(Lanes, Lanes, value)

// TK_TO_OUTPUT.
typedef struct {
  vi32 zero_point, low, high;
} voutput;

#define VOUTPUT_OF(q) \
  {vi32_broadcast((q)->output_zero_point), vi32_broadcast((q)->low), vi32_broadcast((q)->high)}

TK_INLINE vi32 vi32_to_output(vi32 x, const voutput *output) {
  return vi32_clamp(vi32_add(x, output->zero_point), output->low, output->high);
}

// Takes the zero point off, shifts left by a headroom, and requantizes.
typedef struct {
  vi32 zero_point;
  vrequantizer requantizer;
} vscaler;

TK_INLINE vscaler vscaler_of(int32_t zero_point, int32_t headroom, int32_t multiplier,
                             int32_t shift) {
  vscaler scaler = {vi32_broadcast(zero_point), vrequantizer_broadcast(multiplier, shift)};
  scaler.requantizer.left = vi32_broadcast(headroom + (shift > 0 ? shift & 31 : 0));
  return scaler;
}

TK_INLINE vi32 vi32_scale(vi32 x, const vscaler *scaler) {
  return vi32_requantize(vi32_sub(x, scaler->zero_point), &scaler->requantizer);
}

#endif
