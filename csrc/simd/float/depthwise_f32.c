#define TK_FUSES 0
#include <string.h>

#include "simd/depthwise/floats.h"

static void gather(int32_t *to, const float *from, const int32_t *channels) {
  for (int32_t lane = 0; lane < VF32_LANES; lane++)
    memcpy(to + lane, from + channels[lane], sizeof *to);
}

static void pack_slot(const tk_pack_depthwise_args *args, int32_t *slot, const int32_t *channels) {
  if (args->bias) gather(slot, args->bias, channels);
  for (size_t tap = 0; tap < (size_t)args->filter_height * args->filter_width; tap++) {
    gather(slot + (TK_DEPTHWISE_HEADER_VECTORS + tap) * VF32_LANES,
           (const float *)args->weights + tap * args->channels, channels);
  }
}

void TK_TUNED(tk_pack_depthwise_f32)(const tk_pack_depthwise_args *args) { pack(args, pack_slot); }

void TK_TUNED(tk_staged_depthwise_f32)(const tk_staged_depthwise_args *args) { convolve(args); }
