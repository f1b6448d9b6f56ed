// This table lists torch builds that are known from their publishers' build scripts; their binaries
// were not inspected. A row covers a range of releases, whose patch versions, Python versions,
// torchvision and torchaudio are taken from PyPI's builds. The archs are the SASS lists in the
// scripts; where revisions of a script differ, only the archs common to all are listed. Which
// releases were published for which CUDA, and the oldest GPU that their cuDNN supports, are
// model-labelled.
// The columns are those of ScriptedRow in src/cli/advice/torch_builds.cpp.
// clang-format off
// Sources: pytorch/pytorch, .ci/manywheel; pytorch/builder, manywheel/build_cuda.sh
{"pytorch.org", kLinux, "x86_64", {2, 7}, {2, 11}, {12, 8}, "7.5 8.0 8.6 9.0 10.0 12.0", 75},
{"pytorch.org", kLinux, "x86_64", {2, 8}, {2, 8}, {12, 9}, "7.5 8.0 8.6 9.0 10.0 12.0", 75},
{"pytorch.org", kLinux, "x86_64", {2, 6}, {2, 14}, {12, 6}, "5.0 6.0 7.0 7.5 8.0 8.6 9.0", 50},
{"pytorch.org", kLinux, "x86_64", {2, 4}, {2, 6}, {12, 4}, "5.0 6.0 7.0 7.5 8.0 8.6 9.0", 50},
{"pytorch.org", kLinux, "x86_64", {2, 1}, {2, 5}, {12, 1}, "5.0 6.0 7.0 7.5 8.0 8.6 9.0", 50},
{"pytorch.org", kLinux, "x86_64", {2, 4}, {2, 7}, {11, 8}, "3.7 5.0 6.0 7.0 7.5 8.0 8.6 9.0", 50},
{"pytorch.org", kLinux, "x86_64", {2, 0}, {2, 3}, {11, 8}, "3.7 5.0 6.0 7.0 7.5 8.0 8.6 9.0", 35},
{"pytorch.org", kLinux, "x86_64", {1, 12}, {1, 13}, {11, 6}, "3.7 5.0 6.0 7.0 7.5 8.0 8.6", 35},
{"pytorch.org", kLinux, "x86_64", {1, 10}, {1, 12}, {11, 3}, "3.7 5.0 6.0 7.0 7.5 8.0 8.6", 35},
{"pytorch.org", kLinux, "x86_64", {1, 8}, {1, 9}, {11, 1}, "3.7 5.0 6.0 7.0 7.5 8.0 8.6", 35},
{"pytorch.org", kLinux, "x86_64", {1, 7}, {1, 7}, {11, 0}, "3.7 5.0 6.0 7.0 7.5 8.0", 35},
// Sources: pytorch/pytorch, .ci/aarch64_linux/aarch64_ci_build.sh and .ci/manywheel
{"pytorch.org", kLinux, "aarch64", {2, 9}, {2, 14}, {13, 0}, "8.0 9.0 10.0 11.0 12.0", 75},
{"pytorch.org", kLinux, "aarch64", {2, 8}, {2, 9}, {12, 9}, "8.0 9.0 10.0 12.0", 75},
{"pytorch.org", kLinux, "aarch64", {2, 9}, {2, 11}, {12, 8}, "8.0 9.0 10.0 12.0", 75},
{"pytorch.org", kLinux, "aarch64", {2, 7}, {2, 7}, {12, 8}, "9.0 10.0 12.0", 75},
{"pytorch.org", kLinux, "aarch64", {2, 9}, {2, 14}, {12, 6}, "8.0 9.0", 75},
// PyPI's Windows wheels are CPU-only.
// Sources: pytorch/pytorch, .ci/pytorch/windows; pytorch/builder, windows/cuda*.bat
{"pytorch.org", kWindows, "x86_64", {2, 15}, {2, 16}, {13, 2}, "7.5 8.0 8.6 9.0 10.0 12.0", 75},
{"pytorch.org", kWindows, "x86_64", {2, 9}, {2, 14}, {13, 0}, "7.5 8.0 8.6 9.0 10.0 12.0", 75},
{"pytorch.org", kWindows, "x86_64", {2, 7}, {2, 11}, {12, 8}, "7.5 8.0 8.6 9.0 10.0 12.0", 75},
{"pytorch.org", kWindows, "x86_64", {2, 8}, {2, 8}, {12, 9}, "7.5 8.0 8.6 9.0 10.0 12.0", 75},
// cuda126.bat dropped 5.0 and 6.0 for torch 2.8, and they are back in 2.10. No copy of 2.9's script
// could be read, so that release gets the shorter list.
{"pytorch.org", kWindows, "x86_64", {2, 10}, {2, 14}, {12, 6}, "5.0 6.0 6.1 7.0 7.5 8.0 8.6 9.0", 50},
{"pytorch.org", kWindows, "x86_64", {2, 8}, {2, 9}, {12, 6}, "6.1 7.0 7.5 8.0 8.6 9.0", 50},
{"pytorch.org", kWindows, "x86_64", {2, 6}, {2, 7}, {12, 6}, "5.0 6.0 6.1 7.0 7.5 8.0 8.6 9.0", 50},
{"pytorch.org", kWindows, "x86_64", {2, 4}, {2, 6}, {12, 4}, "5.0 6.0 6.1 7.0 7.5 8.0 8.6 9.0", 50},
{"pytorch.org", kWindows, "x86_64", {2, 1}, {2, 5}, {12, 1}, "5.0 6.0 6.1 7.0 7.5 8.0 8.6 9.0", 50},
{"pytorch.org", kWindows, "x86_64", {2, 4}, {2, 7}, {11, 8}, "3.7 5.0 6.0 6.1 7.0 7.5 8.0 8.6 9.0", 50},
{"pytorch.org", kWindows, "x86_64", {2, 0}, {2, 3}, {11, 8}, "3.7 5.0 6.0 6.1 7.0 7.5 8.0 8.6 9.0", 35},
{"pytorch.org", kWindows, "x86_64", {1, 13}, {1, 13}, {11, 7}, "3.7 5.0 6.0 6.1 7.0 7.5 8.0 8.6", 35},
{"pytorch.org", kWindows, "x86_64", {1, 10}, {1, 12}, {11, 3}, "3.7 5.0 6.0 6.1 7.0 7.5 8.0 8.6", 35},
{"pytorch.org", kWindows, "x86_64", {1, 8}, {1, 9}, {11, 1}, "3.7 5.0 6.0 6.1 7.0 7.5 8.0 8.6", 35},
{"pytorch.org", kWindows, "x86_64", {1, 7}, {1, 7}, {11, 0}, "3.7 5.0 6.0 6.1 7.0 7.5 8.0", 35},
// Source: pytorch/builder, conda/pytorch-nightly/bld.bat. That script still listed 3.5 when torch
// 1.3 was built, but users with a GT 730 report that 1.2 is the last release that runs on it.
{"pytorch channel", kWindows, "x86_64", {1, 2}, {1, 2}, {10, 0}, "3.5 5.0 6.0 6.1 7.0 7.5", 35},
// Source: conda-forge/pytorch-cpu-feedstock, recipe/bld.bat. Its first Windows builds were for
// CUDA 12, so none has Kepler code.
{"conda-forge", kWindows, "x86_64", {2, 10}, {2, 10}, {12, 8}, "5.0 6.0 7.0 7.5 8.0 8.6 9.0 10.0 12.0", 50},
