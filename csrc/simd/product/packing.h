// Packs the weights of a product into panels (nn/packed_product.h).
//
// Besides what tile.h asks for, the including file defines:
//   weight                                   the type of an unpacked weight
//   put_weights(step, lane, weights, ...)    one lane's weights for a step
#ifndef TK_SIMD_PRODUCT_PACKING_H
#define TK_SIMD_PRODUCT_PACKING_H

#include "math/fixed_point.h"
#include "simd/product/tile.h"

// Fills the header of a panel for `count` output channels from `first`.
typedef void header_packer(const tk_pack_product_args *args, int32_t *header, int32_t first,
                           int32_t count);

TK_INLINE int32_t depth_of(const tk_pack_product_args *args) {
  return args->runs_down * args->runs_across * args->run_taps;
}

// The taps of each run that are packed in groups, or else the others.
TK_INLINE tk_share run_part(const tk_pack_product_args *args, bool is_grouped) {
  const int32_t grouped = tk_min(args->grouped_run_steps * STEP_TAPS, args->run_taps);
  return is_grouped ? (tk_share){0, grouped} : (tk_share){grouped, args->run_taps - grouped};
}

static int32_t *pack_offsets(const tk_pack_product_args *args, int32_t *offsets, tk_share taps) {
  for (int32_t y = 0; y < args->runs_down; y++) {
    for (int32_t x = 0; x < args->runs_across; x++) {
      for (int32_t tap = taps.first; tap < taps.first + taps.count; tap += STEP_TAPS) {
        *offsets++ = y * args->bytes_down + x * args->bytes_across + tap * TAP_BYTES;
      }
    }
  }
  return offsets;
}

// Returns the next step.
TK_INLINE uint8_t *pack_taps(uint8_t *step, int32_t lane, const weight *from, int32_t count,
                             bool is_grouped, int32_t zero_point) {
#ifdef REORDERS_WEIGHTS
  enum { GROUP_TAPS = GROUP_STEPS * STEP_TAPS };
  for (; is_grouped && count > 0; count -= GROUP_TAPS, step += GROUP_STEPS * STEP_BYTES) {
    for (int32_t tap = 0; tap < tk_min(count, GROUP_TAPS); tap++) {
      step[grouped_weight_place(lane, tap)] = (uint8_t)*from++;
    }
  }
#endif
  (void)is_grouped;
  for (; count >= STEP_TAPS; count -= STEP_TAPS, from += STEP_TAPS, step += STEP_BYTES) {
    put_weights(step, lane, from, STEP_TAPS, zero_point);
  }
  if (count <= 0) return step;
  put_weights(step, lane, from, count, zero_point);
  return step + STEP_BYTES;
}

static void pack_channel(const tk_pack_product_args *args, uint8_t *step, int32_t lane,
                         int32_t channel) {
  const int32_t runs = args->runs_down * args->runs_across, run_taps = args->run_taps;
  for (int32_t is_grouped = 1; is_grouped >= 0; is_grouped--) {
    const tk_share taps = run_part(args, is_grouped);
    const weight *from = (const weight *)args->weights + (size_t)channel * depth_of(args);
    for (int32_t run = 0; run < runs; run++, from += run_taps) {
      step =
          pack_taps(step, lane, from + taps.first, taps.count, is_grouped, args->weight_zero_point);
    }
  }
}

static inline void pack(const tk_pack_product_args *args, header_packer *pack_header) {
  const int32_t channels = args->output_channels / args->groups;
  uint8_t *header = args->tables, *panel = args->packed;
  for (int32_t group = 0; group < args->groups; group++) {
    for (int32_t done = 0; done < channels; done += VI32_LANES, header += HEADER_BYTES) {
      const int32_t first = group * channels + done, count = tk_min(channels - done, VI32_LANES);
      pack_header(args, (int32_t *)header, first, count);
      if (!panel) continue;
      for (int32_t lane = 0; lane < count; lane++) pack_channel(args, panel, lane, first + lane);
      panel += args->panel_bytes;
    }
  }
  pack_offsets(args, pack_offsets(args, (int32_t *)header, run_part(args, true)),
               run_part(args, false));
}

#endif
