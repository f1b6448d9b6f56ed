// What sets archs apart: {arch, generation, traits, first toolkit, last CUDA}. Each arch that a
// toolkit from 9.0 on builds has a row, as the rows stand in for an nvcc that cannot be asked.
// Generations: as in arch_names.inc, by major where that lacks the arch.
// First toolkit: only for an arch inside a range of toolkits.inc that is older than it is. From
//   CUDA.jl's compatibility tables.
// Last CUDA: model-labelled, after the JetPack archive. JetPack 5 has 11.4, and upgrades to 12.2.
// kTegra: 5.3, 6.2, 7.2 and 8.7 from the exclusions in torch/cuda/__init__.py; 8.8 because
//   nvJitLink 13.0 treats it as it does 8.7; 3.2 model-labelled, as the first Tegra with CUDA.
// kIntegrated: model-labelled, as the Jetsons and the GB10 of gpus.inc. That has no 8.8 product.
// kCommon, kColumn: model-labelled choices among the desktop and data-centre archs.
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
