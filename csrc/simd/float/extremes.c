// The largest and least floats along axes.
#include "simd/shared/extremes.h"

#include <float.h>

// The two zeros are equal, and the first of them wins.
TK_INLINE float first_equal(float found, const float *row) {
  if (found != 0) return found;
  while (*row != 0) row++;
  return *row;
}

DEFINE_EXTREME(reduce_max_f32, f32, -FLT_MAX, vf32_max, >, first_equal)
DEFINE_EXTREME(reduce_min_f32, f32, FLT_MAX, vf32_min, <, first_equal)

tk_error TK_TUNED(tk_reduce_max_f32)(const tk_reduce_args *args) { return reduce_max_f32(args); }
tk_error TK_TUNED(tk_reduce_min_f32)(const tk_reduce_args *args) { return reduce_min_f32(args); }
