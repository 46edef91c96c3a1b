// The loops of a scalar reduction.
#ifndef TK_NN_FOLD_H
#define TK_NN_FOLD_H

#include "nn/reduce.h"

// The first output of the input's slab number `index`.
static inline size_t first_output(const tk_reduction *r, size_t index) {
  size_t offset = 0, stride = r->slab.outer * r->slab.inner;
  for (int32_t axis = r->leading - 1; axis >= 0; axis--) {
    const size_t length = (size_t)r->shape[axis];
    if (!r->is_reduced[axis]) {
      offset += index % length * stride;
      stride *= length;
    }
    index /= length;
  }
  return offset;
}

// Defines `name`, which starts each total at `initial` and combines one call's inputs into them.
#define DEFINE_FOLD(name, Input, Total, initial, combine)                                        \
  static void name(const tk_reduction *r, const Input *input, Total *totals) {                   \
    const tk_slab slab = r->slab;                                                                \
    const Input *end = input + r->inputs;                                                        \
    for (size_t i = 0; i < r->outputs; i++) totals[i] = initial;                                 \
    for (size_t index = 0; input < end; index++) {                                               \
      Total *total = totals + first_output(r, index);                                            \
      for (size_t outer = 0; outer < slab.outer; outer++, total += slab.inner) {                 \
        if (slab.inner == 1) {                                                                   \
          Total running = *total;                                                                \
          for (size_t k = 0; k < slab.length; k++) running = (Total)combine(running, input[k]);  \
          input += slab.length;                                                                  \
          *total = running;                                                                      \
          continue;                                                                              \
        }                                                                                        \
        for (size_t k = 0; k < slab.length; k++, input += slab.inner) {                          \
          for (size_t i = 0; i < slab.inner; i++) total[i] = (Total)combine(total[i], input[i]); \
        }                                                                                        \
      }                                                                                          \
    }                                                                                            \
  }

// The body of a kernel whose outputs are the totals themselves.
#define FOLD_EACH_CALL(fold, Type)                               \
  tk_reduction r;                                                \
  const tk_error error = TK_PLAN_REDUCTION(&r, args);            \
  for (int32_t call = 0; !error && call < args->calls; call++) { \
    fold(&r, (const Type *)args->input + call * r.inputs,        \
         (Type *)args->output + call * r.outputs);               \
  }                                                              \
  return error

#endif
