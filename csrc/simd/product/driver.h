// The loops of a packed product, around its tiles.
//
// Images are staged once: padded, and converted to what the multiply instruction takes. Windows are
// then read where they lie, through two tables of offsets, so that no tap is copied twice and one
// inner loop serves every filter shape, stride and dilation.
//
// Besides what tile.h asks for, the including file defines:
//   INPUT_BYTES, CONVERTS                an input's size, and whether staging changes it
//   staged_vector(from)                  a vector of staged inputs
//   padding_vector(zero_point)           a vector of staged padding
//   ADDS_RESIDUALS, add_residual(...)    if it can
//   TAKES_NOTES(args), take_notes(...)   if it has some on each pixel of a chunk
//   compute_tile(t, shape)               from the headers to the stored outputs
#ifndef TK_SIMD_PRODUCT_DRIVER_H
#define TK_SIMD_PRODUCT_DRIVER_H

#include <string.h>

#include "math/fixed_point.h"
#include "math/floating.h"
#include "simd/product/parts.h"
#include "simd/product/tile.h"

static inline void describe_layout(const tk_product_layout_args *args) {
  const tk_product_layout layout = {VI32_LANES,   STEP_TAPS, GROUP_STEPS, TAP_BYTES,
                                    HEADER_BYTES, CONVERTS,  PAIRS_BYTES};
  memcpy(args->layout, &layout, sizeof layout);
}

// Staging writes whole vectors from left to right, each over the excess of the one before.

TK_INLINE uint8_t *stage_inputs(uint8_t *to, const uint8_t *from, size_t count) {
  for (size_t i = 0; i < count; i += TK_VECTOR_BYTES / TAP_BYTES) {
    vi8_store((int8_t *)to + i * TAP_BYTES, staged_vector(from + i * INPUT_BYTES));
  }
  return to + count * TAP_BYTES;
}

TK_INLINE uint8_t *stage_padding(uint8_t *to, vi8 padding, size_t bytes) {
  for (size_t i = 0; i < bytes; i += TK_VECTOR_BYTES) vi8_store((int8_t *)to + i, padding);
  return to + bytes;
}

// Returns the bytes from one staged image to the next.
static size_t stage(const tk_product_args *args, int32_t first, int32_t images) {
  const uint8_t *input = (const uint8_t *)args->input + first * args->input_stride;
  const size_t pixel = (size_t)args->pixel_bytes, line = args->staged_width * pixel;
  const size_t image = args->staged_height * line, gap = line - args->input_width * pixel;
  const size_t line_inputs = args->input_width * pixel / TAP_BYTES;
  const size_t image_inputs = args->input_height * line_inputs;
  const size_t stride = args->input_stride / INPUT_BYTES;
  if (image_inputs * TAP_BYTES == image && stride <= image_inputs) {
    stage_inputs(args->staged, input, (images - 1) * stride + image_inputs);  // they may overlap
    return stride * TAP_BYTES;
  }
  const int32_t lines = gap ? args->input_height : 1;
  const size_t run = gap ? line_inputs : image_inputs;
  const size_t before = args->pad_top * line + args->pad_left * pixel;
  for (int32_t i = 0; i < images; i++) {
    const vi8 padding = padding_vector(args->image_zero_points ? args->image_zero_points[first + i]
                                                               : args->input_zero_point);
    const uint8_t *from = input + i * args->input_stride;
    uint8_t *const start = args->staged + i * image, *to = start;
    for (int32_t y = 0; y < lines; y++, from += run * INPUT_BYTES) {
      to = stage_inputs(stage_padding(to, padding, y ? gap : before), from, run);
    }
    stage_padding(to, padding, (size_t)(start + image - to));
  }
  return image;
}

// A sweep takes tiles of one shape down the rows, until at most `spare` are left.
#define DEFINE_SWEEP(name, height, panels)                     \
  TK_NO_INLINE void name(tile *t, int32_t spare) {             \
    for (; t->rows > spare; t->rows -= (height)) {             \
      compute_tile(t, (tile_shape){height, panels, 1, false}); \
      if (t->rows <= (height)) continue;                       \
      t->origins += (height);                                  \
      t->output += (height) * t->output_stride;                \
    }                                                          \
  }

// Tiles are as large as the registers allow, beside a step's weights and products, and on NEON the
// taps of all rows. Most come in half their height too, for the last rows.
#define IS_CRAMPED (TK_VECTOR_BYTES == 16)
#define WIDEST_TILE (TK_VECTOR_REGISTERS / 8)
#define WIDE_TILE_ROWS (IS_CRAMPED ? 4 : 6)
#define THREE_PANEL_ROWS (IS_CRAMPED ? 4 : 8)
#define TALL_TILE (IS_CRAMPED && (TK_VECTOR_REGISTERS == 16 || PAIRS_BYTES) ? 4 : 8)

DEFINE_SWEEP(sweep_widest, WIDE_TILE_ROWS, WIDEST_TILE)
DEFINE_SWEEP(sweep_widest_half, WIDE_TILE_ROWS / 2, WIDEST_TILE)
#if WIDEST_TILE == 4
DEFINE_SWEEP(sweep_three, THREE_PANEL_ROWS, 3)
DEFINE_SWEEP(sweep_three_half, THREE_PANEL_ROWS / 2, 3)
DEFINE_SWEEP(sweep_two, TALL_TILE, 2)
DEFINE_SWEEP(sweep_two_half, TALL_TILE / 2, 2)
#endif
#if !IS_CRAMPED
#define TWIN_ROWS (TK_VECTOR_REGISTERS == 32 ? 16 : 12)
DEFINE_SWEEP(sweep_twins, TWIN_ROWS, 1)
#endif
DEFINE_SWEEP(sweep_one, TALL_TILE, 1)

TK_NO_INLINE void row_of_four(tile *t) {
  const size_t number = (size_t)(t->header - t->args->tables) / HEADER_BYTES;
  if (!IS_CRAMPED && t->args->streamed && number % 4 == 0) {
    t->stream =
        t->args->streamed + number / 4 * (t->grouped_steps / GROUP_STEPS) * STREAMED_GROUP_BYTES;
    compute_tile(t, (tile_shape){1, 4, 1, true});
  } else {
    compute_tile(t, (tile_shape){1, 4, 1, false});
  }
}

TK_NO_INLINE void row_of_two(tile *t) { compute_tile(t, (tile_shape){1, 2, 1, false}); }
TK_NO_INLINE void row_of_one(tile *t) { compute_tile(t, (tile_shape){1, 1, 1, false}); }

// How many of the panels that are left to take next.
TK_INLINE int32_t panels_to_take(int32_t left, int32_t rows) {
  if (rows == 1) return left >= 4 ? 4 : tk_min(left, 2);
  return WIDEST_TILE == 4 && left == 5 ? 3 : tk_min(left, WIDEST_TILE);
}

TK_INLINE void sweep(tile *t, int32_t panels) {
  if (t->rows == 1) {
    (panels == 4 ? row_of_four : panels == 2 ? row_of_two : row_of_one)(t);
  } else if (panels == WIDEST_TILE) {
    sweep_widest(t, WIDE_TILE_ROWS / 2);
    if (t->rows > 0) sweep_widest_half(t, 0);
#if WIDEST_TILE == 4
  } else if (panels == 3) {
    sweep_three(t, THREE_PANEL_ROWS / 2);
    if (t->rows > 0) sweep_three_half(t, 0);
  } else if (panels == 2) {
    sweep_two(t, TALL_TILE / 2);
    if (t->rows > 0) sweep_two_half(t, 0);
#endif
  } else {
#ifdef TWIN_ROWS
    if (t->twin_bytes) sweep_twins(t, TWIN_ROWS - 1);
#endif
    if (t->rows > 0) sweep_one(t, 0);
  }
}

#ifdef ADDS_RESIDUALS
// A last, partial vector is read whole. If another thread writes behind it, a copy stands in.
static void add_to_runs(const tile *t, uint8_t *output, int32_t runs, size_t count) {
  const uint8_t *residual = (const uint8_t *)t->args->residual + (output - t->first_output);
  const size_t rest = t->is_shared ? count * t->output_size % TK_VECTOR_BYTES : 0;
  const size_t copied = rest ? rest / t->output_size : 0;
  add_residual(t->args, residual, output, runs, count - copied);
  for (size_t at = count * t->output_size - rest; rest && runs--; at += t->output_stride) {
    float last[TK_VECTOR_BYTES / sizeof(float)] = {0};
    memcpy(last, output + at, rest);
    add_residual(t->args, residual + at, last, 1, copied);
    memcpy(output + at, last, rest);
  }
}

// The channels of a thread's own panels.
static void add_residuals(const tile *t, uint8_t *output, int32_t pixels, tk_share own) {
  const int32_t all = t->args->output_channels, first = own.first * VI32_LANES;
  const int32_t channels = tk_min(own.count * VI32_LANES, all - first);
  output += first * t->output_size;
  if (channels == all) {
    add_to_runs(t, output, 1, (size_t)pixels * all);
  } else {
    add_to_runs(t, output, pixels, (size_t)channels);
  }
}
#else
#define add_residuals(t, output, pixels, own) (void)0
#endif

// All the channels of a chunk of pixels. Returns the end of their outputs.
TK_NO_INLINE uint8_t *multiply_chunk(tile *t, const uint8_t *images, int32_t *origins,
                                     int32_t pixels, uint8_t *output) {
  const tk_product_args *args = t->args;
  for (int32_t i = 0; i < MAX_WINDOWS; i++) origins[pixels + i] = origins[0];
  const int32_t channels =
      args->groups == 1 ? args->output_channels : args->output_channels / args->groups;
  const tk_share own = tk_share_of(args->part, args->panels);
  for (int32_t group = 0; group < args->groups; group++) {
    const size_t first = (size_t)group * args->panels + own.first;
    t->header = args->tables + first * HEADER_BYTES;
    t->panel = args->packed + first * t->panel_bytes;
    t->images = images + (size_t)group * args->depth * TAP_BYTES;
#ifdef TAKES_NOTES
    if (TAKES_NOTES(args)) take_notes(t, origins, pixels, output);
#endif
    for (int32_t done = own.first, end = done + own.count, panels; done < end; done += panels) {
      panels = panels_to_take(end - done, pixels);
      t->origins = origins;
      t->rows = pixels;
      t->channels = tk_min(channels - done * VI32_LANES, panels * VI32_LANES);
      t->output = output + (group * channels + done * VI32_LANES) * t->output_size;
      sweep(t, panels);
      t->header += panels * HEADER_BYTES;
      t->panel += panels * t->panel_bytes;
    }
  }
  if (args->residual) add_residuals(t, output, pixels, own);
  return output + pixels * t->output_stride;
}

typedef struct {
  int32_t count, bytes;
} axis;

// Of several staged images, only the first's top and the last's bottom are found.
static void find_inner_origins(tile *t, axis batch) {
  const tk_product_args *args = t->args;
  const int32_t line = args->staged_width * args->pixel_bytes;
  t->inner_origins[0] = args->pad_top * line;
  t->inner_origins[1] = (batch.count - 1) * batch.bytes +
                        (args->pad_top + args->input_height) * line -
                        t->offsets[args->steps - args->row_steps];
}

static uint8_t *multiply_images(tile *t, const uint8_t *images, axis batch, uint8_t *output) {
  const tk_product_args *args = t->args;
  int32_t origins[(1 + NOTES) * CHUNK_PITCH], pixels = 0;
  if (args->row_steps) find_inner_origins(t, batch);
  if (batch.count == 1 && args->output_height == 1 && args->output_width == 1) {
    origins[0] = 0;
    return multiply_chunk(t, images, origins, 1, output);
  }
  // Origins are filled in along the innermost axis that has more than one pixel.
  axis inner = {args->output_width, args->stride_width * args->pixel_bytes};
  axis middle = {args->output_height, args->stride_height * args->staged_width * args->pixel_bytes};
  for (int32_t i = 0; i < 2 && inner.count == 1; i++) {
    inner = middle;
    middle = batch;
    batch.count = 1;
  }
  t->twin_bytes = inner.count % 2 == 0 || middle.count * batch.count == 1 ? inner.bytes : 0;
  const vi32 ramp = vi32_mul(vi32_lane_numbers(), vi32_broadcast(inner.bytes));
  for (int32_t image = 0; image < batch.count; image++) {
    for (int32_t y = 0; y < middle.count; y++) {
      for (int32_t x = 0, count; x < inner.count; x += count) {
        const int32_t first = image * batch.bytes + y * middle.bytes + x * inner.bytes;
        vi32_store(origins + pixels, vi32_add(ramp, vi32_broadcast(first)));
        count = tk_min(tk_min(inner.count - x, VI32_LANES), CHUNK_PIXELS - pixels);
        pixels += count;
        if (pixels == CHUNK_PIXELS) {
          output = multiply_chunk(t, images, origins, pixels, output);
          pixels = 0;
        }
      }
    }
  }
  return pixels ? multiply_chunk(t, images, origins, pixels, output) : output;
}

TK_INLINE void start_tiles(tile *t, const tk_product_args *args, size_t output_size) {
  t->args = args;
  t->range = vrange_of(args->output_zero_point, tk_truncate_f32(args->low),
                       tk_truncate_f32(args->high), args->output_offset);
  t->offsets = (const int32_t *)(args->tables + (size_t)HEADER_BYTES * args->panels * args->groups);
  t->twin_bytes = 0;
  t->panel_bytes = (size_t)args->panel_bytes;
  t->steps = args->steps;
  t->grouped_steps = args->grouped_steps;
  t->row_steps = args->row_steps;
  t->inner_origins[0] = t->inner_origins[1] = 0;
  t->first_output = args->output;
  t->output_size = output_size;
  t->output_stride = args->output_channels * output_size;
  t->rectifies = args->rectifies;
  t->is_shared = args->part.count > 1;
}

static void multiply(const tk_product_args *args, size_t output_size) {
  tile t;
  start_tiles(&t, args, output_size);
  tk_product_args narrowed;
  if (args->part.count > 1) {
    if (!narrow_to_part(args, &narrowed, output_size)) return;
    t.args = args = &narrowed;
  }
  uint8_t *output = args->output;
  for (int32_t done = 0; done < args->batches;) {
    const uint8_t *images = (const uint8_t *)args->input + done * args->input_stride;
    axis batch = {args->batches - done, (int32_t)args->input_stride};
    if (args->staged) {
      batch.count = tk_min(batch.count, args->staged_images);
      batch.bytes = (int32_t)stage(args, done, batch.count);
      images = args->staged;
    }
    output = multiply_images(&t, images, batch, output);
    done += batch.count;
  }
}

// The widest tile, round and round, with nothing before or after its inner loop.
TK_INLINE void run_at_limit(const tk_product_limit_args *args) {
  enum { STEPS = 128, SUMS = WIDE_TILE_ROWS * WIDEST_TILE };
  const int32_t *zeros = (const int32_t *)args->zeros;
  const tile t = {.images = args->zeros,
                  .origins = zeros,
                  .offsets = zeros,
                  .panel = args->zeros,
                  .panel_bytes = STEP_BYTES * 8,
                  .grouped_steps = STEPS};
  vtotal sums[SUMS];
  TK_UNROLL for (int32_t i = 0; i < SUMS; i++) {
    memcpy(sums + i, args->zeros + i * sizeof *sums, sizeof *sums);
  }
  for (int32_t i = 0; i < args->rounds; i++) {
    accumulate(&t, sums, (tile_shape){WIDE_TILE_ROWS, WIDEST_TILE, 1, false}, 0, STEPS);
  }
  TK_UNROLL for (int32_t i = 0; i < SUMS; i++) {
    memcpy(args->sums + i * sizeof *sums, sums + i, sizeof *sums);
  }
  *args->macs = (int64_t)args->rounds * STEPS * SUMS * VI32_LANES * STEP_TAPS;
}

#endif
