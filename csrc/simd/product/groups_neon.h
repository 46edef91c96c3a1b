// A group of four steps on NEON, for tile.h: one load fetches all of a row's taps.
//
// Small cores run instructions in order, so the compiler gets several sums at a time to interleave:
// those of a panel's rows, or those of all panels if there is one row.
#ifndef TK_SIMD_PRODUCT_GROUPS_NEON_H
#define TK_SIMD_PRODUCT_GROUPS_NEON_H

#define LOAD_TAPS(taps)                                          \
  vi8 taps[MAX_WINDOWS];                                         \
  TK_UNROLL for (int32_t row = 0; row < shape.rows; row++) {     \
    taps[row] = vi8_load((const int8_t *)windows[row] + offset); \
  }

#if PAIRS_BYTES

// In each step a lane meets one pair among the first eight taps, and one among the last eight.
#define REORDERS_WEIGHTS
TK_INLINE int32_t grouped_weight_place(int32_t lane, int32_t tap) {
  static const int32_t steps[4] = {0, 1, 3, 2};  // by the bits in which pair and lane differ
  return steps[tap % 8 / 2 ^ lane] * STEP_BYTES + tap / 8 * 8 + 2 * lane + tap % 2;
}

TK_INLINE vi8 pairs_for(int32_t step, vi8 before) {
  const vi16 pairs = vi8_as_vi16(before);
  if (step == 2) return vi32_as_vi8(vrev64q_s32(vi16_as_vi32(pairs)));
  return step ? vi16_as_vi8(vrev32q_s16(pairs)) : before;
}

TK_INLINE void add_group(const tile *t, vsum *sums, tile_shape shape, const uint8_t *const *panels,
                         const uint8_t *const *windows, ptrdiff_t offset) {
  (void)t;
  LOAD_TAPS(taps)
  TK_UNROLL for (int32_t step = 0; step < GROUP_STEPS; step++) {
    TK_UNROLL for (int32_t row = 0; row < shape.rows; row++) taps[row] = pairs_for(step, taps[row]);
    TK_UNROLL for (int32_t i = 0; i < shape.panels; i++) {
      const vi8 weights = load_weights(panels[i] + step * STEP_BYTES);
      vi16 products[MAX_WINDOWS];
      TK_UNROLL for (int32_t row = 0; row < shape.rows; row++) {
        products[row] =
            tk_add_high_products(tk_low_products(weights, taps[row]), weights, taps[row]);
      }
      TK_UNROLL for (int32_t row = 0; row < shape.rows; row++) {
        vsum *sum = sums + row * shape.panels + i;
        *sum = vpadalq_s16(*sum, products[row]);
        if (shape.rows > 1) TK_SETTLE(*sum);
      }
    }
  }
}

#elif defined(TK_ISA_NEON_I8MM) && TAP_BYTES == 1

// An instruction multiplies eight taps of two rows by the weights of two channels.
#define REORDERS_WEIGHTS
TK_INLINE int32_t grouped_weight_place(int32_t lane, int32_t tap) {
  return tap / 8 * 2 * STEP_BYTES + lane * 8 + tap % 8;
}

TK_INLINE vi32 low_halves(vi32 a, vi32 b) {
  return vreinterpretq_s32_s64(vzip1q_s64(vreinterpretq_s64_s32(a), vreinterpretq_s64_s32(b)));
}

TK_INLINE vi32 high_halves(vi32 a, vi32 b) {
  return vreinterpretq_s32_s64(vzip2q_s64(vreinterpretq_s64_s32(a), vreinterpretq_s64_s32(b)));
}

// From the sums of two rows to those of two pairs of channels, or back. A single row is taken
// twice, in the sums that a second would have.
#define REARRANGES_GROUPS
TK_INLINE void rearrange_sums(vsum *sums, tile_shape shape) {
  TK_UNROLL for (int32_t row = 0; row < shape.rows; row += 2) {
    TK_UNROLL for (int32_t i = 0; i < shape.panels; i++) {
      vsum *upper = sums + row * shape.panels + i, *lower = upper + shape.panels;
      const vi32 first = low_halves(*upper, *lower);
      *lower = high_halves(*upper, *lower);
      *upper = first;
    }
  }
}

TK_INLINE void add_group(const tile *t, vsum *sums, tile_shape shape, const uint8_t *const *panels,
                         const uint8_t *const *windows, ptrdiff_t offset) {
  (void)t;
  LOAD_TAPS(taps)
  TK_UNROLL for (int32_t row = 0; row < shape.rows; row += 2) {
    const vi32 upper = vi8_as_vi32(taps[row]), lower = vi8_as_vi32(taps[row + (shape.rows > 1)]);
    taps[row] = vi32_as_vi8(low_halves(upper, lower));
    taps[row + 1] = vi32_as_vi8(high_halves(upper, lower));
  }
  TK_UNROLL for (int32_t i = 0; i < shape.panels; i++) {
    const int8x16x4_t weights = vld1q_s8_x4((const int8_t *)panels[i]);
    TK_UNROLL for (int32_t step = 0; step < GROUP_STEPS; step++) {
      TK_UNROLL for (int32_t row = 0; row < shape.rows; row += 2) {
        vsum *sum = sums + (row + step % 2) * shape.panels + i;
        *sum = vmmlaq_s32(*sum, taps[row + step / 2], weights.val[step]);
        if (shape.rows > 1) TK_SETTLE(*sum);
      }
    }
  }
}

#else

#if TAP_BYTES == 1
#define load_four_steps(from) vld1q_s8_x4((const int8_t *)(from))
#define multiply_add_lane(sum, taps, weights, lane) vdotq_laneq_s32(sum, weights, taps, lane)
typedef int8x16x4_t vfour_steps;
#else
#define load_four_steps(from) vld1q_f32_x4((const float *)(from))
#define multiply_add_lane(sum, taps, weights, lane)                           \
  (TK_FUSES ? vfmaq_laneq_f32(sum, weights, vreinterpretq_f32_s8(taps), lane) \
            : vf32_add(sum, vmulq_laneq_f32(weights, vreinterpretq_f32_s8(taps), lane)))
typedef float32x4x4_t vfour_steps;
#endif

// A macro, since the lane must be a literal.
#define ADD_LANE(lane)                                                  \
  TK_UNROLL for (int32_t row = 0; row < shape.rows; row++) {            \
    vtotal *sum = sums + row * shape.panels + i;                        \
    *sum = multiply_add_lane(*sum, taps[row], weights.val[lane], lane); \
  }                                                                     \
  TK_UNROLL for (int32_t row = 0; row < shape.rows; row++) {            \
    if (shape.rows > 1) TK_SETTLE(sums[row * shape.panels + i]);        \
  }

TK_INLINE void add_group(const tile *t, vtotal *sums, tile_shape shape,
                         const uint8_t *const *panels, const uint8_t *const *windows,
                         ptrdiff_t offset) {
  (void)t;
  LOAD_TAPS(taps)
  TK_UNROLL for (int32_t i = 0; i < shape.panels; i++) {
    // Or GCC would spread each float over a register of its own.
    TK_UNROLL for (int32_t row = 0; row < shape.rows; row++) {
      if (shape.rows > 1) TK_SETTLE(taps[row]);
    }
    const vfour_steps weights = load_four_steps(panels[i]);
    ADD_LANE(0)
    ADD_LANE(1)
    ADD_LANE(2)
    ADD_LANE(3)
  }
}

#endif
#endif
