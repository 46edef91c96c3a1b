// The loops that the tuned pooling kernels share. Lanes hold channels. Where a pixel has 32 bytes
// or more, they read nothing past the input.
#ifndef TK_SIMD_SHARED_POOLING_H
#define TK_SIMD_SHARED_POOLING_H

#include <string.h>

#include "nn/pooling.h"
#include "simd/lanes/vector.h"

// The part of a window that lies inside the input. Steps count bytes.
typedef struct {
  int32_t depth, height, width;
  size_t layer_step, row_step, pixel_step;
} pool_box;

// Runs the statement after it for each cell of a box, in memory order, `at` bytes past the first.
#define FOR_EACH_CELL(at, box)                                                                    \
  for (int32_t z = 0; z < (box).depth; z++)                                                       \
    for (int32_t y = 0; y < (box).height; y++)                                                    \
      for (size_t x = 0, at = z * (box).layer_step + y * (box).row_step; x < (size_t)(box).width; \
           x++, at += (box).pixel_step)

// The including file defines these and, first, pool_finish: what turns a box's sum into outputs.
// `size` is that of an element, and like `kind` a constant.
TK_INLINE pool_finish prepare_finish(const tk_pool_args *args, tk_pool_kind kind, size_t size,
                                     int32_t cells);
TK_INLINE vi8 pool_channels(tk_pool_kind kind, size_t size, const int8_t *corner, size_t bytes,
                            pool_box box, const pool_finish *finish);

// Neighbouring output pixels whose boxes have one shape.
typedef struct {
  const int8_t *input;
  int8_t *output;
  const int8_t *output_end;
  size_t input_step;
  int32_t pixels;
} pool_run;

TK_INLINE vi8 load_channels(const int8_t *from, size_t bytes) {
  return bytes == VI8_LANES ? vi8_load(from) : vi8_load_half(from);
}

TK_INLINE void store_channels(int8_t *to, vi8 x, size_t bytes) {
  int8_t lanes[VI8_LANES];
  vi8_store(bytes == VI8_LANES ? to : lanes, x);
  if (bytes != VI8_LANES) memcpy(to, lanes, bytes);
}

// Pools `chunk` bytes of channels at a time. A pixel's last chunk may overlap the one before it.
TK_INLINE void pool_pixels(tk_pool_kind kind, size_t size, size_t chunk, pool_run run, pool_box box,
                           const pool_finish *finish) {
  const size_t pixel_bytes = box.pixel_step, last = pixel_bytes > chunk ? pixel_bytes - chunk : 0;
  for (; run.pixels; run.pixels--, run.input += run.input_step, run.output += pixel_bytes) {
    for (size_t at = 0; at < last; at += chunk) {
      store_channels(run.output + at, pool_channels(kind, size, run.input + at, chunk, box, finish),
                     chunk);
    }
    const vi8 pooled = pool_channels(kind, size, run.input + last, chunk, box, finish);
    // Lanes past the last channel land on outputs that are still to be written.
    if ((size_t)(run.output_end - run.output) >= chunk) {
      store_channels(run.output + last, pooled, chunk);
    } else {
      vi8_store_first(run.output, pooled, (int32_t)pixel_bytes);
    }
  }
}

TK_INLINE pool_box square(pool_box box, int32_t side) {
  box.depth = 1;
  box.height = box.width = side;
  return box;
}

TK_INLINE pool_box column(pool_box box) {
  box.depth = box.width = 1;
  return box;
}

// The commonest windows get loops of their own, unrolled.
TK_INLINE void pool_any_box(tk_pool_kind kind, size_t size, size_t chunk, pool_run run,
                            pool_box box, const pool_finish *finish) {
  const int32_t side = box.depth == 1 && box.height == box.width ? box.width : 0;
  if (side == 2) {
    pool_pixels(kind, size, chunk, run, square(box, 2), finish);
  } else if (side == 3) {
    pool_pixels(kind, size, chunk, run, square(box, 3), finish);
  } else if (box.depth == 1 && box.width == 1) {  // along time, as wake words pool
    pool_pixels(kind, size, chunk, run, column(box), finish);
  } else {
    pool_pixels(kind, size, chunk, run, box, finish);
  }
}

TK_INLINE void pick_pixels(int8_t *to, const int8_t *from, size_t step, int32_t count,
                           size_t bytes) {
  for (int32_t i = 0; i < count; i++) memcpy(to + i * bytes, from + i * step, bytes);
}

// With few channels, lanes hold neighbouring pixels too. Every position is then pooled, as if the
// stride were 1, and the wanted ones are picked out. That takes one channel, or a stride of 1.
TK_INLINE void pool_narrow_pixels(tk_pool_kind kind, size_t size, size_t chunk, pool_run run,
                                  pool_box box, const pool_finish *finish) {
  enum { LINE_BYTES = 1024 };
  int8_t line[LINE_BYTES + VI8_LANES];
  const size_t bytes = box.pixel_step, step = run.input_step;
  while (run.pixels) {
    const int32_t count = tk_min(run.pixels, LINE_BYTES / (int32_t)step);
    for (size_t at = 0; at < (count - 1) * step + bytes; at += chunk) {
      vi8_store(line + at, pool_channels(kind, size, run.input + at, chunk, box, finish));
    }
    if (step == bytes) {
      memcpy(run.output, line, count * bytes);
    } else if (step == 2 * size) {  // constants let the compiler use vectors
      pick_pixels(run.output, line, 2 * size, count, size);
    } else {
      pick_pixels(run.output, line, step, count, size);
    }
    run.pixels -= count;
    run.input += count * step;
    run.output += count * bytes;
  }
}

// The first output column whose window passes the right edge.
TK_INLINE int32_t end_of_interior(const tk_pool_args *args) {
  const int32_t room = args->input_width + args->pad_left - args->filter_width;
  return room < 0 ? 0 : tk_min(room / args->stride_width + 1, args->output_width);
}

TK_INLINE void pool(const tk_pool_args *args, tk_pool_kind kind, size_t size) {
  pool_box box = {.pixel_step = args->channels * size};
  box.row_step = box.pixel_step * args->input_width;
  box.layer_step = box.row_step * args->input_height;
  pool_run run = {.output = args->output, .input_step = box.pixel_step * args->stride_width};
  run.output_end = run.output + box.pixel_step * args->output_width * args->output_height *
                                    args->output_depth * args->batches;
  // An int8 average widens its input, so it takes only half a vector.
  const size_t chunk = kind == TK_AVERAGE_POOL && size == 1 ? VI8_LANES / 2 : VI8_LANES;
  const int32_t interior_end = end_of_interior(args);
  int32_t cells = 1;
  pool_finish finish = prepare_finish(args, kind, size, cells);

  for (int32_t batch = 0; batch < args->batches; batch++) {
    for (int32_t z = 0; z < args->output_depth; z++) {
      const tk_taps layers = tk_pool_layers(args, z);
      const int8_t *layer = (const int8_t *)args->input + batch * args->input_stride +
                            (layers.origin + layers.first) * box.layer_step;
      box.depth = layers.end - layers.first;
      for (int32_t y = 0; y < args->output_height; y++) {
        const tk_taps rows = TK_ROW_TAPS(args, y);
        box.height = rows.end - rows.first;
        for (int32_t x = 0; x < args->output_width; x += run.pixels) {
          const tk_taps columns = TK_COLUMN_TAPS(args, x);
          box.width = columns.end - columns.first;
          run.pixels = box.width == args->filter_width ? interior_end - x : 1;
          run.input = layer + (rows.origin + rows.first) * box.row_step +
                      (columns.origin + columns.first) * box.pixel_step;
          if (cells != box.depth * box.height * box.width) {
            cells = box.depth * box.height * box.width;
            finish = prepare_finish(args, kind, size, cells);
          }
          const bool is_narrow = box.pixel_step == size || run.input_step == box.pixel_step;
          if (is_narrow && box.pixel_step < 32 && 2 * run.input_step <= chunk && run.pixels > 4) {
            pool_narrow_pixels(kind, size, chunk, run, box, &finish);
          } else if (VI8_LANES > 32 && box.pixel_step < chunk) {
            pool_any_box(kind, size, chunk / 2, run, box, &finish);
          } else {
            pool_any_box(kind, size, chunk, run, box, &finish);
          }
          run.output += run.pixels * box.pixel_step;
        }
      }
    }
  }
}

#endif
