// This table lists the properties of each arch: {arch, generation, traits, first toolkit, last
// CUDA}. Every arch that a toolkit from 9.0 on can build has a row, because the rows serve as
// nvcc's arch list when no nvcc can be queried.
//
// Generations are named as in arch_names.inc, or by the major version where that table lacks the
// arch.
// The first toolkit is given only where the ranges of toolkits.inc would wrongly include the arch
// in an older toolkit. The source is CUDA.jl's compatibility tables.
// The last CUDA is model-labelled, after the JetPack archive. JetPack 5 ships CUDA 11.4, and can be
// upgraded to 12.2.
// kTegra is set for 5.3, 6.2, 7.2 and 8.7 because of the exclusions in torch/cuda/__init__.py, and
// for 8.8 because nvJitLink 13.0 treats it like 8.7. For 3.2, the first Tegra with CUDA, it is
// model-labelled.
// kIntegrated is model-labelled: it marks the Jetsons and the GB10 of gpus.inc, which lists no
// product with 8.8.
// kCommon and kColumn are model-labelled choices among the desktop and data-centre archs.
// clang-format off
{30, "Kepler"},
{32, "Kepler", kTegra | kIntegrated, {}, {6, 5}},
{35, "Kepler", kCommon | kColumn},
{37, "Kepler"},
{50, "Maxwell", kCommon},
{52, "Maxwell", kCommon | kColumn},
{53, "Maxwell", kTegra | kIntegrated, {}, {10, 2}},
{60, "Pascal", kCommon},
{61, "Pascal", kCommon | kColumn},
{62, "Pascal", kTegra | kIntegrated, {}, {10, 2}},
{70, "Volta", kCommon | kColumn},
{72, "Volta", kTegra | kIntegrated, {}, {12, 2}},
{75, "Turing", kCommon | kColumn},
{80, "Ampere", kCommon | kColumn},
{86, "Ampere", kCommon | kColumn},
{87, "Ampere", kTegra | kIntegrated},
{88, "Ampere", kTegra, {13, 0}},
{89, "Ada", kCommon | kColumn},
{90, "Hopper", kCommon | kColumn},
{100, "Blackwell", kCommon | kColumn},
{101, "Blackwell", kIntegrated},
{103, "Blackwell", 0, {12, 9}},
{107, "Rubin", 0, {13, 4}},
{110, "Blackwell", kIntegrated, {13, 0}},
{120, "Blackwell", kCommon | kColumn},
{121, "Blackwell", kIntegrated},
