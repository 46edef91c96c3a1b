// A tile of a product: the sums of a few pixels and a few panels, which stay in registers.
//
// The including file first says how it multiplies:
//   STEP_TAPS, TAP_BYTES, HEADER_BYTES      as in tk_product_layout
//   vtotal, vtaps, vweights                 types
//   load_taps, load_weights, multiply_add   one step
//   load_narrow_weights                     if its weights are int16, for `streamed`
#ifndef TK_SIMD_PRODUCT_TILE_H
#define TK_SIMD_PRODUCT_TILE_H

#include <string.h>

#include "nn/packed_product.h"
#include "simd/shared/rescale.h"

#define STEP_BYTES (VI32_LANES * STEP_TAPS * TAP_BYTES)
#define MAX_WINDOWS 8  // as many pointers as x86 has registers for
#define MAX_TILE_ROWS 16
#define MAX_TILE_PANELS 4
#define MAX_TILE_SUMS 24
// The pixels that meet one set of panels before the next set comes. A multiple of all tile heights.
#define CHUNK_PIXELS 192
// Behind a chunk's origins, a kernel may keep this many further lists with a note on each pixel.
#define NOTES 2
#define CHUNK_PITCH (CHUNK_PIXELS + 16)

#if defined(TK_PAIRED_BYTES) && TAP_BYTES == 1
#define PAIRS_BYTES 1
#else
#define PAIRS_BYTES 0
#endif

// A NEON step over words already fills a register with taps.
#define GROUP_STEPS (STEP_BYTES > TK_VECTOR_BYTES ? 1 : 4)

// The sums of a tile of `rows` by `panels` lie row after row. Both are compile-time constants.
typedef struct {
  vrange range;  // of int8 outputs
  const tk_product_args *args;
  const uint8_t *images;
  const int32_t *origins;  // the bytes from `images` to each row's window
  const int32_t *offsets;  // the bytes from a window to each step's taps
  // If not 0, the bytes from each even row's window to the next row's. Tiles that are taller than
  // MAX_WINDOWS need it.
  ptrdiff_t twin_bytes;
  const uint8_t *header;  // of the first panel
  const uint8_t *panel, *stream;
  size_t panel_bytes;
  int32_t steps, grouped_steps;
  // A window that starts before the first of these has only padding in its first `row_steps`, and
  // one that starts from the second has only padding in its last.
  int32_t row_steps, inner_origins[2];
  uint8_t *output, *first_output;  // of the tile, and of the whole product
  size_t output_stride;
  size_t output_size;  // of an element
  int32_t rows;        // that have an output; any further rows of the tile repeat a window
  int32_t channels;    // that have an output
  bool rectifies;
  bool is_shared;  // among threads
} tile;

// What a tile's loops know at compile time.
typedef struct {
  int32_t rows, panels;
  int32_t turns;     // the sets of sums among which a group's steps take turns
  bool is_streamed;  // whether groups take their weights from `streamed`
} tile_shape;

TK_INLINE const int32_t *header_of(const tile *t, int32_t panel) {
  return (const int32_t *)(t->header + panel * HEADER_BYTES);
}

TK_INLINE int32_t *notes_of(int32_t *origins, int32_t list) {
  return origins + (list + 1) * CHUNK_PITCH;
}

TK_INLINE int32_t note_of(const tile *t, int32_t list, int32_t row) {
  return t->origins[(list + 1) * CHUNK_PITCH + row];
}

#ifdef load_narrow_weights
#define STREAMED_STEPS 2  // in a vector
#else
#define STREAMED_STEPS 1
#endif
#define STREAMED_GROUP_BYTES (GROUP_STEPS / STREAMED_STEPS * MAX_TILE_PANELS * STEP_BYTES)
#define PREFETCHED_BYTES 1536

TK_INLINE vweights weights_at(const uint8_t *const *panels, int32_t panel, int32_t step,
                              tile_shape shape) {
  if (!shape.is_streamed) return load_weights(panels[panel] + step * STEP_BYTES);
  const int32_t at = (step / STREAMED_STEPS * MAX_TILE_PANELS + panel) * STEP_BYTES;
#ifdef TK_SIMD_ISA_X86_H
  if (at % 64 == 0 && step % STREAMED_STEPS == 0) {
    _mm_prefetch((const char *)((uintptr_t)panels[0] + at + PREFETCHED_BYTES), _MM_HINT_T0);
  }
#endif
#ifdef load_narrow_weights
  return load_narrow_weights(panels[0] + at, step % 2);
#else
  return load_weights(panels[0] + at);
#endif
}

// `panels` and `windows` point at the operands of the first step, and this one is `step` later.
TK_INLINE void add_step(const tile *t, vtotal *sums, tile_shape shape, const uint8_t *const *panels,
                        const uint8_t *const *windows, ptrdiff_t offset, int32_t step) {
  vweights weights[MAX_TILE_PANELS];
  TK_UNROLL for (int32_t i = 0; i < shape.panels; i++) {
    weights[i] = weights_at(panels, i, step, shape);
  }
  const ptrdiff_t offsets[2] = {offset, offset + t->twin_bytes};
  TK_UNROLL for (int32_t row = 0; row < shape.rows; row++) {
    const uint8_t *first =
        shape.rows > MAX_WINDOWS ? windows[row / 2] + offsets[row % 2] : windows[row] + offset;
    const vtaps taps = load_taps(first + step * STEP_TAPS * TAP_BYTES);
    TK_UNROLL for (int32_t i = 0; i < shape.panels; i++) {
      vtotal *sum = sums + row * shape.panels + i;
      *sum = multiply_add(*sum, taps, weights[i]);
      if (TK_SETTLES_EACH_SUM) TK_SETTLE(*sum);
    }
    if (!TK_SETTLES_EACH_SUM && (row + 1) * shape.panels % 4 == 0) {
      TK_UNROLL for (int32_t i = 1; i <= 4; i++) TK_SETTLE(sums[(row + 1) * shape.panels - i]);
    }
  }
}

#if defined(TK_SIMD_ISA_NEON_H) && GROUP_STEPS > 1
#include "simd/product/groups_neon.h"
#else
TK_INLINE void add_group(const tile *t, vtotal *sums, tile_shape shape,
                         const uint8_t *const *panels, const uint8_t *const *windows,
                         ptrdiff_t offset) {
  TK_UNROLL for (int32_t step = 0; step < GROUP_STEPS; step++) {
    vtotal *turn = sums + step % shape.turns * shape.rows * shape.panels;
    add_step(t, turn, shape, panels, windows, offset, step);
  }
}
#endif

#ifndef REARRANGES_GROUPS
#define rearrange_sums(sums, shape)
#endif

// On x86 a group is its steps unrolled, which a tile that fills the registers has no room for.
TK_INLINE bool takes_groups(tile_shape shape) {
  const int32_t spare = TK_VECTOR_REGISTERS - shape.rows * shape.panels;
  const int32_t products =
      TAP_BYTES > 1 ? shape.panels : 0;  // bytes are added in the same instruction
  return GROUP_STEPS > 1 && (TK_VECTOR_BYTES == 16 || spare > shape.panels + tk_max(products, 2));
}

TK_INLINE void find_panels(const tile *t, const uint8_t **panels, tile_shape shape, size_t step) {
  TK_UNROLL for (int32_t i = 0; i < shape.panels; i++) {
    panels[i] = shape.is_streamed ? t->stream + step / GROUP_STEPS * STREAMED_GROUP_BYTES
                                  : t->panel + i * t->panel_bytes + step * STEP_BYTES;
  }
}

// Adds the steps from `first` up to `end`, in order. Neither lies inside a group.
TK_INLINE void accumulate(const tile *t, vtotal *sums, tile_shape shape, int32_t first,
                          int32_t end) {
  const int32_t share = shape.rows > MAX_WINDOWS ? 2 : 1;
  const uint8_t *windows[MAX_WINDOWS], *panels[MAX_TILE_PANELS];
  TK_UNROLL for (int32_t i = 0; i < shape.rows / share; i++) {
    windows[i] = t->images + t->origins[i * share];
  }
  find_panels(t, panels, shape, (size_t)first);
  const int32_t *offset = t->offsets + first, *const last = t->offsets + end;
  const int32_t *const last_grouped = t->offsets + tk_min(t->grouped_steps, end);
  if (takes_groups(shape) && offset < last_grouped) {
    rearrange_sums(sums, shape);
    do {
      add_group(t, sums, shape, panels, windows, *offset);
      TK_UNROLL for (int32_t i = 0; i < shape.panels; i++) {
        panels[i] += shape.is_streamed ? STREAMED_GROUP_BYTES : GROUP_STEPS * STEP_BYTES;
      }
    } while ((offset += GROUP_STEPS) != last_grouped);
    rearrange_sums(sums, shape);
  }
  if (shape.is_streamed) {
    shape.is_streamed = false;
    find_panels(t, panels, shape, (size_t)(offset - t->offsets));
  }
  for (; offset != last; offset++) {
    add_step(t, sums, shape, panels, windows, *offset, 0);
    TK_UNROLL for (int32_t i = 0; i < shape.panels; i++) panels[i] += STEP_BYTES;
  }
}

#endif
