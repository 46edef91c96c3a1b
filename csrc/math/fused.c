#include "math/fused.h"

#include <math.h>

float tk_fused_dot_f32(float sum, const float *x, const float *w, int32_t count) {
  for (int32_t i = 0; i < count; i++) sum = fmaf(x[i], w[i], sum);
  return sum;
}
