// Multiply-adds that round once. They stand in a file of their own, so that an audit can show that
// no other scalar code fuses.
#ifndef TK_MATH_FUSED_H
#define TK_MATH_FUSED_H

#include <stdint.h>

// Adds the products onto `sum` one by one, in order.
float tk_fused_dot_f32(float sum, const float *x, const float *w, int32_t count);

#endif
