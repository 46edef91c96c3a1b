// How a kernel is declared.
//
// A kernel is a plain C function that takes one struct. A field list beside it is the only
// description of that struct: it expands to the struct here, and to the table from which Python
// fills and checks it.
//
//   #define TK_NEGATE_FIELDS(READ, WRITE, VALUE)  READ(float, input, "count")  ...
//   typedef TK_STRUCT(TK_NEGATE_FIELDS) tk_negate_args;
//   void tk_negate_f32(const tk_negate_args *args);
//
// READ and WRITE declare a pointer and its extent: how many elements the kernel may touch, as a
// Python expression over the VALUE fields (with min, max, prod and span). The elements of a `void`
// pointer are those of the tensor passed; a `uint8_t` pointer takes the bytes of any tensor.
//
// The build registers every function of this form that a header declares.
#ifndef TK_KERNEL_H
#define TK_KERNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(_MSC_VER) && !defined(__clang__)
#pragma fp_contract(off)
#endif

// A build that would give other bits than TFLM's must not succeed.
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || __FINITE_MATH_ONLY__ || \
    defined(_M_FP_FAST)
#error "fast math reorders sums and drops NaN"
#endif
#if defined(__FLT_EVAL_METHOD__) && (__FLT_EVAL_METHOD__ == 1 || __FLT_EVAL_METHOD__ == 2)
#error "floats would carry excess precision; on 32-bit x86, use -msse2 -mfpmath=sse"
#endif
#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "models and saved states are read in place, which needs a little-endian CPU"
#endif

#define TK_MAX_RANK 8

// A shape, or strides. Entries beyond those that the caller gives are zero.
typedef int32_t tk_dims[TK_MAX_RANK];

// Marks the count of batches, frames or elements that a kernel works through, with this promise:
// one call with k times the count equals k calls, in order, on consecutive data. The pointers whose
// extent names the count advance; the others (weights, state) stay. The executor then hands the
// kernel a whole block of time at once.
typedef int32_t tk_rows;

// A field `NAME_stride` of this type holds the bytes from one row of NAME to the next. The builder
// fills it in. With it a kernel can take a block whose rows overlap, as windows on a history do.
typedef size_t tk_stride;

// Lets threads share one call: each passes its own `index`, and the kernel computes that share of
// `output` and writes no other byte of it. Whatever else it writes is working memory, of which each
// thread has its own. The executor fills this in; zeros ask for the whole.
typedef struct {
  int32_t index, count;
} tk_part;

typedef struct {
  int32_t first, count;
} tk_share;

// A part's even share of `total` items, which may be none.
static inline tk_share tk_share_of(tk_part part, int32_t total) {
  tk_share share = {0, total};
  if (part.count > 1) {
    share.first = (int32_t)((int64_t)total * part.index / part.count);
    share.count = (int32_t)((int64_t)total * (part.index + 1) / part.count) - share.first;
  }
  return share;
}

// The result of a kernel that checks run-time values: NULL, or what is wrong.
typedef const char *tk_error;

#define TK_READ_MEMBER(type, name, extent) const type *name;
#define TK_WRITE_MEMBER(type, name, extent) type *name;
#define TK_VALUE_MEMBER(type, name) type name;
#define TK_STRUCT(FIELDS)                                    \
  struct {                                                   \
    FIELDS(TK_READ_MEMBER, TK_WRITE_MEMBER, TK_VALUE_MEMBER) \
  }

// What a kernel returns for an index that has arrived at run time, and lies outside its tensor.
#define TK_INDEX_OUT_OF_RANGE "an index is out of range"

#endif
