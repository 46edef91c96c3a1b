#include "litert/unpooling.h"

#include <float.h>
#include <string.h>

#include "math/floating.h"

static void pool_window(const tk_argmax_pool_args *args, const float *image, tk_taps rows,
                        tk_taps columns, float *maxima, float *places) {
  const size_t channels = (size_t)args->channels;
  for (size_t c = 0; c < channels; c++) maxima[c] = -FLT_MAX, places[c] = 0.1f;
  for (int32_t y = rows.first; y < rows.end; y++) {
    for (int32_t x = columns.first; x < columns.end; x++) {
      const size_t pixel = (size_t)(rows.origin + y) * args->input_width + (columns.origin + x);
      const float *cell = image + pixel * channels;
      const float place = (float)((int64_t)y * args->filter_width + x) + 0.1f;
      for (size_t c = 0; c < channels; c++) {
        const float value = cell[c], best = maxima[c], best_place = places[c];
        maxima[c] = value > best ? value : best;
        places[c] = value > best ? place : best_place;
      }
    }
  }
  const float low = args->low, high = args->high;
  for (size_t c = 0; c < channels; c++) maxima[c] = tk_min_f32(tk_max_f32(maxima[c], low), high);
}

void tk_argmax_pool(const tk_argmax_pool_args *args) {
  const size_t image_size = (size_t)args->input_height * args->input_width * args->channels;
  size_t at = 0;
  for (size_t batch = 0; batch < (size_t)args->batches; batch++) {
    for (int32_t y = 0; y < args->output_height; y++) {
      for (int32_t x = 0; x < args->output_width; x++, at += args->channels) {
        pool_window(args, args->input + batch * image_size, TK_ROW_TAPS(args, y),
                    TK_COLUMN_TAPS(args, x), args->output + at, args->places + at);
      }
    }
  }
}

tk_error tk_unpool(const tk_unpool_args *args) {
  const size_t channels = (size_t)args->channels;
  const size_t image_size = (size_t)args->input_height * args->input_width * channels;
  const int32_t width = args->filter_width;
  const float cells = (float)(args->filter_height * width);
  size_t at = 0;
  for (size_t batch = 0; batch < (size_t)args->batches; batch++) {
    float *image = args->image + batch * image_size;
    memset(image, 0, image_size * sizeof(float));
    for (int32_t y = 0; y < args->output_height; y++) {
      for (int32_t x = 0; x < args->output_width; x++) {
        const tk_taps rows = TK_ROW_TAPS(args, y), columns = TK_COLUMN_TAPS(args, x);
        for (size_t c = 0; c < channels; c++, at++) {
          const float place = args->places[at];
          const int32_t cell = place >= 0 && place < cells ? (int32_t)place : -1;
          const int32_t row = cell / width, column = cell % width;
          if (cell < 0 || row < rows.first || row >= rows.end || column < columns.first ||
              column >= columns.end) {
            return TK_INDEX_OUT_OF_RANGE;
          }
          const size_t pixel =
              (size_t)(rows.origin + row) * args->input_width + (columns.origin + column);
          image[pixel * channels + c] = args->maxima[at];
        }
      }
    }
  }
  return NULL;
}
