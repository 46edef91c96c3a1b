#define TK_FUSES 0
#include "simd/depthwise/direct.h"

void TK_TUNED(tk_direct_depthwise_f32)(const tk_direct_depthwise_args *args) {
  convolve_directly(args);
}
