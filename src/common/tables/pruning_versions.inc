// The torch releases whose lean headers are proved, by tests/matrix/test_lean_torches.py.
// clang-format off
{2, 5},
{2, 6},
{2, 16},
