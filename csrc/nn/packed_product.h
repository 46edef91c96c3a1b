// The tuned form of fully_connected.h and conv.h: one product, with weights packed at load time.
// These kernels exist only for vector ISAs; csrc/simd/product/driver.h tells how they work.
//
// A matrix is a batch of images of one pixel. `packed` has a panel of weights for each vector of
// output channels in each group. `tables` has a header for each panel, with its biases and scaling,
// then for each step an int32: the bytes from the start of a window to the step's taps.
#ifndef TK_NN_PACKED_PRODUCT_H
#define TK_NN_PACKED_PRODUCT_H

#include "kernel.h"

// How a kernel lays out its data on this ISA: the fields of tk_product_layout, in order.
#define TK_PRODUCT_LAYOUT_FIELDS(READ, WRITE, VALUE) WRITE(int32_t, layout, "7")
typedef TK_STRUCT(TK_PRODUCT_LAYOUT_FIELDS) tk_product_layout_args;

typedef struct {
  int32_t lanes;         // the output channels of a panel
  int32_t step_taps;     // the inputs that one step takes
  int32_t group_steps;   // the neighbouring steps that are quickest when taken together
  int32_t tap_bytes;     // of a staged input, and of a packed weight
  int32_t header_bytes;  // of each panel
  int32_t converts;      // whether the input must be staged even if it needs no padding
  int32_t pairs_bytes;   // whether weights 2 or 8 taps apart must not both be -128
} tk_product_layout;

void tk_product_layout_i8(const tk_product_layout_args *args);
void tk_product_layout_i16(const tk_product_layout_args *args);
void tk_product_layout_f32(const tk_product_layout_args *args);

// A window is read as `runs_down` by `runs_across` runs of `run_taps` neighbouring inputs. Each run
// takes a whole number of steps, with weights of zero where it falls short. The first
// `grouped_run_steps` of every run come first, in groups, and then what is left of every run.
#define TK_PACKING_FIELDS(READ, WRITE, VALUE)                                 \
  READ(void, weights, "output_channels * runs_down * runs_across * run_taps") \
  WRITE(uint8_t, packed, "groups * panels * panel_bytes")                     \
  WRITE(uint8_t, tables, "groups * panels * header_bytes + 4 * steps")        \
  VALUE(int32_t, output_channels)                                             \
  VALUE(int32_t, groups)                                                      \
  VALUE(int32_t, panels)                                                      \
  VALUE(int32_t, header_bytes)                                                \
  VALUE(int32_t, panel_bytes)                                                 \
  VALUE(int32_t, steps)                                                       \
  VALUE(int32_t, runs_down)                                                   \
  VALUE(int32_t, runs_across)                                                 \
  VALUE(int32_t, run_taps)                                                    \
  VALUE(int32_t, grouped_run_steps)                                           \
  VALUE(int32_t, bytes_down)                                                  \
  VALUE(int32_t, bytes_across)

// `tables` and `packed` start as zeros. `packed` is NULL where another layer has packed the
// weights.
#define TK_PACK_PRODUCT_FIELDS(READ, WRITE, VALUE) \
  TK_PACKING_FIELDS(READ, WRITE, VALUE)            \
  READ(void, bias, "output_channels")              \
  READ(int32_t, multipliers, "output_channels")    \
  READ(int32_t, shifts, "output_channels")         \
  VALUE(int32_t, input_zero_point)                 \
  VALUE(int32_t, weight_zero_point)                \
  VALUE(bool, wide)                                \
  VALUE(bool, rectifies)
typedef TK_STRUCT(TK_PACK_PRODUCT_FIELDS) tk_pack_product_args;

void tk_pack_product_i8(const tk_pack_product_args *args);
// The bias is float32, and `multipliers` holds the bits of each channel's float32 scale.
void tk_pack_product_hybrid(const tk_pack_product_args *args);
void tk_pack_product_i16(const tk_pack_product_args *args);
void tk_pack_product_f32(const tk_pack_product_args *args);  // takes no multipliers or shifts

// Up to `staged_images` images at a time are converted and padded into `staged`, which has room
// for a vector beyond them. Where it is NULL, the input is read in place.
//
// A single row waits on memory, which x86 reads fastest in order. So `streamed` may have the
// grouped steps again, of each four panels in turn and step by step. Where weights are int16, it
// has two steps in each vector: in the low and the high bytes.
//
// A product of one group to int8 or float32 may add a `residual` to its outputs while they are in
// the cache. `adder` is then the struct of that tk_add_i8 or tk_add_f32, without its pointers.
//
// Weights that are packed as bytes cannot have their zero point taken off. `ones` is then a panel
// of ones, which sums each window, and `weight_zero_point` times that sum is taken off instead.
#define TK_PRODUCT_FIELDS(READ, WRITE, VALUE)                                                \
  READ(void, input, "batches * input_height * input_width * groups * depth")                 \
  READ(uint8_t, packed, "groups * panels * panel_bytes")                                     \
  READ(uint8_t, tables, "groups * panels * header_bytes + 4 * steps")                        \
  READ(uint8_t, streamed, "streamed_bytes")                                                  \
  READ(void, residual, "batches * output_height * output_width * output_channels")           \
  READ(uint8_t, ones, "panel_bytes")                                                         \
  READ(float, image_scales, "batches")                                                       \
  READ(int32_t, image_zero_points, "batches")                                                \
  READ(uint8_t, adder, "adder_bytes")                                                        \
  WRITE(void, output, "batches * output_height * output_width * output_channels")            \
  WRITE(uint8_t, staged, "staged_images * staged_height * staged_width * pixel_bytes + 128") \
  VALUE(tk_stride, input_stride)                                                             \
  VALUE(tk_part, part)                                                                       \
  VALUE(tk_rows, batches)                                                                    \
  VALUE(int32_t, groups)                                                                     \
  VALUE(int32_t, depth)                                                                      \
  VALUE(int32_t, output_channels)                                                            \
  VALUE(int32_t, panels)                                                                     \
  VALUE(int32_t, header_bytes)                                                               \
  VALUE(int32_t, panel_bytes)                                                                \
  VALUE(int32_t, steps)                                                                      \
  VALUE(int32_t, grouped_steps)                                                              \
  VALUE(int32_t, streamed_bytes)                                                             \
  VALUE(int32_t, adder_bytes)                                                                \
  VALUE(int32_t, row_steps)                                                                  \
  VALUE(int32_t, input_height)                                                               \
  VALUE(int32_t, input_width)                                                                \
  VALUE(int32_t, output_height)                                                              \
  VALUE(int32_t, output_width)                                                               \
  VALUE(int32_t, stride_height)                                                              \
  VALUE(int32_t, stride_width)                                                               \
  VALUE(int32_t, pad_top)                                                                    \
  VALUE(int32_t, pad_left)                                                                   \
  VALUE(int32_t, staged_images)                                                              \
  VALUE(int32_t, staged_height)                                                              \
  VALUE(int32_t, staged_width)                                                               \
  VALUE(int32_t, pixel_bytes)                                                                \
  VALUE(int32_t, input_zero_point)                                                           \
  VALUE(int32_t, output_offset)                                                              \
  VALUE(int32_t, weight_zero_point)                                                          \
  VALUE(int32_t, output_zero_point)                                                          \
  VALUE(float, low)                                                                          \
  VALUE(float, high)                                                                         \
  VALUE(bool, scales_in_turn)                                                                \
  VALUE(bool, residual_is_left)                                                              \
  VALUE(bool, wide)                                                                          \
  VALUE(bool, rectifies)
typedef TK_STRUCT(TK_PRODUCT_FIELDS) tk_product_args;

// `wide` asks for int64 sums of int16 inputs. `rectifies` promises int8 outputs, and what
// simd/shared/rescale.h asks.
void tk_product_i8(const tk_product_args *args);
void tk_product_i8_to_i16(const tk_product_args *args);
void tk_product_i8_to_i32(const tk_product_args *args);  // the sums, with the bias
// From int8 images with their own scales and zero points to float32, as in litert/hybrid.h.
void tk_product_hybrid(const tk_product_args *args);
void tk_product_i16(const tk_product_args *args);
// The padding is zeros, so the weights must be finite if there is any. If the filter has several
// rows whose steps follow one another, `row_steps` counts those of one; otherwise it is 0.
void tk_product_f32(const tk_product_args *args);
void tk_product_fused_f32(const tk_product_args *args);  // rounds each multiply-add once

// The innermost loop alone, over `zeros` in the L1 cache: the limit for benchmarks to compare with.
#define TK_PRODUCT_LIMIT_FIELDS(READ, WRITE, VALUE) \
  READ(uint8_t, zeros, "16384")                     \
  WRITE(uint8_t, sums, "2048")                      \
  WRITE(int64_t, macs, "1")                         \
  VALUE(int32_t, rounds)
typedef TK_STRUCT(TK_PRODUCT_LIMIT_FIELDS) tk_product_limit_args;

void tk_product_limit_i8(const tk_product_limit_args *args);
void tk_product_limit_f32(const tk_product_limit_args *args);

#endif
