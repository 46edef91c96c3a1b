// Tables for ops that are slow to compute, and the checks of their inputs that a table cannot make.
#ifndef TK_ELEMENTWISE_TABLES_H
#define TK_ELEMENTWISE_TABLES_H

#include "elementwise/broadcast.h"
#include "elementwise/unary.h"

#define TK_WIDE_LOOKUP_FIELDS(READ, WRITE, VALUE) \
  TK_UNARY_FIELDS(READ, WRITE, VALUE)             \
  READ(uint8_t, table, "2 * 65536")
typedef TK_STRUCT(TK_WIDE_LOOKUP_FIELDS) tk_wide_lookup_args;

void tk_wide_lookup(const tk_wide_lookup_args *args);  // from 16 bits to 16 bits

// The table has a row for each byte on the right.
#define TK_PAIR_LOOKUP_FIELDS(READ, WRITE, VALUE) \
  TK_BINARY_FIELDS(READ, WRITE, VALUE)            \
  READ(uint8_t, table, "65536")
typedef TK_STRUCT(TK_PAIR_LOOKUP_FIELDS) tk_pair_lookup_args;

void tk_pair_lookup(const tk_pair_lookup_args *args);

#define TK_CHECK_FIELDS(READ, WRITE, VALUE) \
  READ(void, input, "count")                \
  VALUE(tk_rows, count)                     \
  VALUE(int32_t, zero_point)
typedef TK_STRUCT(TK_CHECK_FIELDS) tk_check_args;

tk_error tk_check_divisors_i8(const tk_check_args *args);
tk_error tk_check_radicands_i8(const tk_check_args *args);
tk_error tk_check_radicands_i16(const tk_check_args *args);

#endif
