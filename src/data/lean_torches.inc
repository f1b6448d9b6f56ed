// The torch releases whose lean headers are proved: tests/matrix/test_lean.py, or for the newest
// tests/python/test_lean.py, has passed with each.
// clang-format off
{2, 5},
{2, 6},
{2, 16},
