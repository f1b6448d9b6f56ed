// This table lists the torch versions for which header pruning is validated, by
// tests/matrix/test_pruning_versions.py.
// clang-format off
{2, 5},
{2, 6},
{2, 16},
