#define TK_FUSES 1
#include "simd/depthwise/direct.h"

void TK_TUNED(tk_direct_depthwise_fused_f32)(const tk_direct_depthwise_args *args) {
  convolve_directly(args);
}
