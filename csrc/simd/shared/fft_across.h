// The FFT of one frame across the lanes, in the order of fft_stages.h.
//
// All stages but the last two work on 16 separate blocks of points, so each lane takes a block. A
// transpose then puts neighbouring points in the lanes, for those two stages and the real split.
#include "simd/lanes/words.h"

enum { BLOCKS = 16 };

typedef union {
  Complex point;
  vi32 words[WORDS_PER_POINT];
} point_words;

TK_INLINE vi32 picked(vi32 first, vi32 second, vi32 picks) {
  return vi8_as_vi32(
      vi8_pick_words(vi32_as_vi8(first), vi32_as_vi8(second), vi32_prepare_picks(picks)));
}

TK_INLINE vi32 in_order(vi32 numbers, bool is_reversed) {
  return is_reversed ? vi32_sub(vi32_broadcast(VI32_LANES - 1), numbers) : numbers;
}

// Puts the points from `at` on in the lanes.
TK_INLINE Complex load_points(const Sample *points, size_t at, bool is_reversed) {
  const int8_t *from = (const int8_t *)(points + 2 * at);
  const vi32 first = vi8_as_vi32(vi8_load(from));
  const vi32 last = vi8_as_vi32(vi8_load(from + (WORDS_PER_POINT - 1) * TK_VECTOR_BYTES));
  const vi32 starts =
      vi32_shift_left(in_order(vi32_lane_numbers(), is_reversed), WORDS_PER_POINT - 1);
  point_words x;
  TK_UNROLL for (int32_t i = 0; i < WORDS_PER_POINT; i++) {
    const bool is_moved = WORDS_PER_POINT > 1 || is_reversed;
    x.words[i] = is_moved ? picked(first, last, vi32_add(starts, vi32_broadcast(i))) : first;
  }
  return x.point;
}

TK_INLINE void store_points(Sample *points, size_t at, Complex point, bool is_reversed) {
  const point_words x = {point};
  TK_UNROLL for (int32_t i = 0; i < WORDS_PER_POINT; i++) {
    const vi32 numbers = vi32_add(vi32_lane_numbers(), vi32_broadcast(i * VI32_LANES));
    const vi32 lanes = in_order(vi32_shift_right(numbers, WORDS_PER_POINT - 1), is_reversed);
    const vi32 parts = vi32_and(numbers, vi32_broadcast(WORDS_PER_POINT - 1));
    const vi32 picks = vi32_add(lanes, vi32_mul(parts, vi32_broadcast(VI32_LANES)));
    const bool is_moved = WORDS_PER_POINT > 1 || is_reversed;
    const vi32 words =
        is_moved ? picked(x.words[0], x.words[WORDS_PER_POINT - 1], picks) : x.words[0];
    vi8_store((int8_t *)(points + 2 * at) + i * TK_VECTOR_BYTES, vi32_as_vi8(words));
  }
}

// Gives each block's points from `offset` on. `work` has `span` vectors for each VI32_LANES blocks.
TK_INLINE void load_blocks(point_words *x, const point_words *work, size_t span, size_t offset) {
  TK_UNROLL for (int32_t first = 0; first < BLOCKS; first += VI32_LANES, work += span) {
    TK_UNROLL for (int32_t word = 0; word < WORDS_PER_POINT; word++) {
      vi32 square[VI32_LANES];
      TK_UNROLL for (int32_t i = 0; i < VI32_LANES; i++) square[i] = work[offset + i].words[word];
      vi32_transpose(square);
      TK_UNROLL for (int32_t i = 0; i < VI32_LANES; i++) {
        x[(first + i) % 4 * 4 + (first + i) / 4].words[word] = square[i];
      }
    }
  }
}

// Transforms points from natural order to natural order. The output may be the input.
static void complex_fft_across(const tk_fft_args *args, const Sample *input, Sample *output,
                               Complex *work, bool is_inverse) {
  const size_t span = (size_t)args->length / 2 / BLOCKS;
  for (size_t first = 0; first < BLOCKS; first += VI32_LANES) {
    Complex *points = work + first / VI32_LANES * span;
    for (size_t at = 0; at < BLOCKS * span; at += BLOCKS) {
      points[args->places[at]] = load_points(input, at + first, false);
    }
    complex_fft(args, points, BLOCKS, is_inverse);
  }
  for (size_t next = 0; next < span; next += VI32_LANES) {
    const size_t offset = next + VI32_LANES > span ? span - VI32_LANES : next;
    point_words blocks[BLOCKS];
    load_blocks(blocks, (const point_words *)work, span, offset);
    Complex *x = &blocks[0].point;
    Twiddle w[4];
    for (size_t round = 0; round < 5; round++) {
      TK_UNROLL for (size_t i = 1; i < 4; i++) {
        w[i] = twiddle_of(
            load_points(args->last_twiddles, (3 * round + i - 1) * span + offset, false));
      }
      for (size_t first = 0; round == 0 && first < BLOCKS; first += 4) {
        butterfly_4(x + first, (Stage){.span = 1, .is_inverse = is_inverse}, w, false);
      }
      if (round) butterfly_4(x + round - 1, (Stage){.span = 4, .is_inverse = is_inverse}, w, false);
    }
    for (size_t i = 0; i < BLOCKS; i++) {
      store_points(output, i * span + offset, is_inverse ? normalized(x[i], args->length) : x[i],
                   false);
    }
  }
}

// Goes between a complex spectrum and a real one. Of the first two stores only lane 0 will remain.
TK_INLINE void split_across(const tk_fft_args *args, const Sample *from, Sample *to,
                            bool is_inverse) {
  const size_t count = (size_t)args->length / 2, last = count + 1 - VI32_LANES;
  const Complex first = load_points(from, 0, false);
  if (is_inverse) {
    store_points(to, 0, joined_ends(first, load_points(from, last, true)), false);
  } else {
    const Pair ends = split_ends(first);
    store_points(to, 0, ends.low, false);
    store_points(to, last, ends.high, true);
  }
  for (size_t next = 1; next <= count / 2; next += VI32_LANES) {
    const size_t bin = next + VI32_LANES > count / 2 ? count / 2 + 1 - VI32_LANES : next;
    const Pair given = {load_points(from, bin, false), load_points(from, last - bin, true)};
    const Pair bins =
        split(given, twiddle_of(load_points(args->split_twiddles, bin - 1, false)), is_inverse);
    store_points(to, bin, bins.low, false);
    store_points(to, last - bin, bins.high, true);
  }
}

// Takes the frames from `first` on, one at a time.
static void transform_across(const tk_fft_args *args, int32_t first, bool is_inverse) {
  const size_t length = (size_t)args->length, size = (size_t)args->input_size;
  Complex *work = (Complex *)aligned_vectors(args->work);
  Sample *line = (Sample *)work + length;
  for (size_t frame = (size_t)first; frame < (size_t)args->frames; frame++) {
    const Sample *input = (const Sample *)args->input + frame * size;
    Sample *output = (Sample *)args->output + frame * args->output_size;
    if (is_inverse) {
      split_across(args, input, line, true);
      complex_fft_across(args, line, output, work, true);
      continue;
    }
    if (size < length) {
      input = memcpy(line, input, size * sizeof(Sample));
      memset(line + size, 0, (length - size) * sizeof(Sample));
    }
    complex_fft_across(args, input, line, work, false);
    split_across(args, line, output, false);
  }
}

// Returns how many frames get a lane each. Too few would leave most lanes idle.
TK_INLINE int32_t frames_in_lanes(const tk_fft_args *args) {
  if (!args->last_twiddles) return args->frames;
  if (args->lanes < VI32_LANES) return 0;
  const int32_t rest = args->frames % VI32_LANES;
  return 2 * rest > VI32_LANES ? args->frames : args->frames - rest;
}
