#include "elementwise/tables.h"

#include <string.h>

#include "elementwise/arithmetic.h"
#include "elementwise/quantized_functions.h"

void tk_wide_lookup(const tk_wide_lookup_args *args) {
  const uint16_t *table = (const uint16_t *)args->table;
  TK_MAP(uint16_t, uint16_t, table[x]);
}

void tk_pair_lookup(const tk_pair_lookup_args *args) {
  const uint8_t *table = args->table;
  TK_MAP_PAIRS(uint8_t, table[b << 8 | a]);
}

tk_error tk_check_divisors_i8(const tk_check_args *args) {
  return memchr(args->input, args->zero_point, (size_t)args->count) ? TK_DIVISION_BY_ZERO : NULL;
}

#define CHECK_RADICANDS(Type)                                                            \
  const Type *input = args->input;                                                       \
  Type least = (Type)args->zero_point;                                                   \
  for (int32_t i = 0; i < args->count; i++) least = input[i] < least ? input[i] : least; \
  return least < args->zero_point ? TK_NEGATIVE_RADICAND : NULL

tk_error tk_check_radicands_i8(const tk_check_args *args) { CHECK_RADICANDS(int8_t); }

tk_error tk_check_radicands_i16(const tk_check_args *args) { CHECK_RADICANDS(int16_t); }
