// The largest or least values along neighbouring axes, in any Lanes of elementwise.h.
#ifndef TK_SIMD_SHARED_EXTREMES_H
#define TK_SIMD_SHARED_EXTREMES_H

#include "nn/reduce.h"
#include "simd/shared/elementwise.h"

// Defines the tuned form of a kernel. `best` picks from two vectors, and `beats` compares elements.
// A lane meets its values in order. Across the lanes of one row, `settle` restores what order
// decides.
#define DEFINE_EXTREME(name, Lanes, initial, best, beats, settle)                                 \
  TK_INLINE element_##Lanes name##_of_row(const element_##Lanes *row, size_t length,              \
                                          const element_##Lanes *initials) {                      \
    element_##Lanes lanes[count_##Lanes], found = initial;                                        \
    vector_##Lanes so_far = load_##Lanes(initials);                                               \
    for (size_t i = 0; i + count_##Lanes < length; i += count_##Lanes) {                          \
      so_far = best(so_far, load_##Lanes(row + i));                                               \
    }                                                                                             \
    if (length >= count_##Lanes) {                                                                \
      store_##Lanes(lanes, best(so_far, load_##Lanes(row + length - count_##Lanes)));             \
      for (size_t i = 0; i < count_##Lanes; i++) found = lanes[i] beats found ? lanes[i] : found; \
      return settle(found, row);                                                                  \
    }                                                                                             \
    for (size_t i = 0; i < length; i++) found = row[i] beats found ? row[i] : found;              \
    return found;                                                                                 \
  }                                                                                               \
                                                                                                  \
  static tk_error name(const tk_reduce_args *args) {                                              \
    tk_reduction r;                                                                               \
    if (TK_PLAN_REDUCTION(&r, args) || r.leading || !r.inputs) return tk_##name(args);            \
    element_##Lanes initials[count_##Lanes], *output = args->output;                              \
    for (size_t i = 0; i < count_##Lanes; i++) initials[i] = initial;                             \
    const element_##Lanes *input = args->input;                                                   \
    const size_t length = r.slab.length, inner = r.slab.inner;                                    \
    for (size_t left = args->calls * r.slab.outer; left;                                          \
         left--, input += length * inner, output += inner) {                                      \
      if (inner == 1) {                                                                           \
        *output = name##_of_row(input, length, initials);                                         \
        continue;                                                                                 \
      }                                                                                           \
      TK_FILL(Lanes, output, inner, vector_##Lanes so_far = load_##Lanes(initials);               \
              for (size_t k = 0; k < length; k++) so_far =                                        \
                  best(so_far, load_##Lanes(input + k * inner + i)),                              \
              so_far)                                                                             \
    }                                                                                             \
    return NULL;                                                                                  \
  }

#endif
