// This table lists standard names that sources often use without including their header: {prefix of
// the name, header}.
// Sources: GCC's notes on porting to 11, 12, 13 and 15; the C++ standard.
// clang-format off
{"uint", "cstdint"}, {"int8_t", "cstdint"}, {"int16_t", "cstdint"}, {"int32_t", "cstdint"},
{"int64_t", "cstdint"}, {"intptr_t", "cstdint"}, {"UINT", "cstdint"},
{"FLT_", "cfloat"}, {"DBL_", "cfloat"}, {"INT_M", "climits"}, {"numeric_limits", "limits"},
{"runtime_error", "stdexcept"}, {"cout", "iostream"}, {"cerr", "iostream"}, {"optional", "optional"},
{"unique_ptr", "memory"}, {"shared_ptr", "memory"}, {"memcpy", "cstring"}, {"assert", "cassert"},
