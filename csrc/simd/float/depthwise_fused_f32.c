#define TK_FUSES 1
#include "simd/depthwise/floats.h"

void TK_TUNED(tk_staged_depthwise_fused_f32)(const tk_staged_depthwise_args *args) {
  convolve(args);
}
