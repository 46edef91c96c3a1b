#define TK_FUSES 0
#include "simd/product/floats.h"

void TK_TUNED(tk_product_layout_f32)(const tk_product_layout_args *args) { describe_layout(args); }

void TK_TUNED(tk_pack_product_f32)(const tk_pack_product_args *args) { pack(args, pack_header); }

void TK_TUNED(tk_product_f32)(const tk_product_args *args) { multiply(args, sizeof(float)); }

void TK_TUNED(tk_product_limit_f32)(const tk_product_limit_args *args) { run_at_limit(args); }
