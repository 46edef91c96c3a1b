// The largest and least integers along axes.
#include "simd/shared/extremes.h"

#include "litert/reduce.h"

#define AS_IT_IS(found, row) found

DEFINE_EXTREME(reduce_max_i8, i8, INT8_MIN, vi8_max, >, AS_IT_IS)
DEFINE_EXTREME(reduce_min_i8, i8, INT8_MAX, vi8_min, <, AS_IT_IS)
DEFINE_EXTREME(reduce_max_i16, i16, INT16_MIN, vi16_max, >, AS_IT_IS)
DEFINE_EXTREME(reduce_min_i16, i16, INT16_MAX, vi16_min, <, AS_IT_IS)
DEFINE_EXTREME(reduce_max_i32, i32, INT32_MIN, vi32_max, >, AS_IT_IS)
DEFINE_EXTREME(reduce_min_i32, i32, INT32_MAX, vi32_min, <, AS_IT_IS)

tk_error TK_TUNED(tk_reduce_max_i8)(const tk_reduce_args *args) { return reduce_max_i8(args); }
tk_error TK_TUNED(tk_reduce_min_i8)(const tk_reduce_args *args) { return reduce_min_i8(args); }
tk_error TK_TUNED(tk_reduce_max_i16)(const tk_reduce_args *args) { return reduce_max_i16(args); }
tk_error TK_TUNED(tk_reduce_min_i16)(const tk_reduce_args *args) { return reduce_min_i16(args); }
tk_error TK_TUNED(tk_reduce_max_i32)(const tk_reduce_args *args) { return reduce_max_i32(args); }
tk_error TK_TUNED(tk_reduce_min_i32)(const tk_reduce_args *args) { return reduce_min_i32(args); }
