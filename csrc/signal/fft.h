// Real FFTs of an even `length` from 4 up, with no prime factor above 5. They follow
// signal/src/rfft_*.cc and irfft_*.cc, and the order of operations and the rounding of kissfft 1.3
// (kiss_fft.c, kiss_fftr.c). Integer transforms divide by `length` in both directions, and wrap.
#ifndef TK_SIGNAL_FFT_H
#define TK_SIGNAL_FFT_H

#include "kernel.h"

// A spectrum is length / 2 + 1 pairs of a real and an imaginary part. The forward transform pads
// its input with zeros; the inverse reads one spectrum from the start of each input frame.
//
// The work is done by a complex FFT of length / 2 points. `places` says where each of them starts
// out, `twiddles` holds its roots of unity, and `split_twiddles` those that make it a real FFT.
#define TK_FFT_FIELDS(READ, WRITE, VALUE)        \
  READ(void, input, "frames * input_size")       \
  WRITE(void, output, "frames * output_size")    \
  READ(int32_t, places, "length // 2")           \
  READ(void, twiddles, "length")                 \
  READ(void, split_twiddles, "length // 4 * 2")  \
  READ(void, last_twiddles, "length // 16 * 15") \
  WRITE(void, work, "2 * (length + 2) * lanes")  \
  VALUE(tk_rows, frames)                         \
  VALUE(int32_t, length)                         \
  VALUE(int32_t, input_size)                     \
  VALUE(int32_t, output_size)                    \
  VALUE(int32_t, lanes)
typedef TK_STRUCT(TK_FFT_FIELDS) tk_fft_args;

void tk_rfft_i16(const tk_fft_args *args);
void tk_rfft_i32(const tk_fft_args *args);
void tk_rfft_f32(const tk_fft_args *args);
void tk_irfft_i16(const tk_fft_args *args);
void tk_irfft_i32(const tk_fft_args *args);
void tk_irfft_f32(const tk_fft_args *args);

// These exist only in tuned form, and need `lanes` to be 16, where the others need 1.
//
// With `last_twiddles` they can also spread one frame over the lanes, for which 2 `lanes` do. The
// length must then be a multiple of 32 from 512 up. That table has 15 rows of a root for each point
// of a block: three for the last stage but one, and three for each quarter of the last.
void tk_rfft_in_lanes_i16(const tk_fft_args *args);
void tk_rfft_in_lanes_i32(const tk_fft_args *args);
void tk_rfft_in_lanes_f32(const tk_fft_args *args);
void tk_irfft_in_lanes_i16(const tk_fft_args *args);
void tk_irfft_in_lanes_i32(const tk_fft_args *args);
void tk_irfft_in_lanes_f32(const tk_fft_args *args);

#endif
