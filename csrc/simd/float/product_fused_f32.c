#define TK_FUSES 1
#include "simd/product/floats.h"

void TK_TUNED(tk_product_fused_f32)(const tk_product_args *args) { multiply(args, sizeof(float)); }
