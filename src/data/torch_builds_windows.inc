// torch builds for Windows, whose binaries were not read. Only download.pytorch.org is listed: the
// Windows wheels on PyPI are CPU-only. The releases are those that the Linux tables have for each
// CUDA; the archs are the SASS lists in PyTorch's Windows build scripts.
// The columns are those of TorchBuildRow in src/advise/torch_builds.cpp.
// clang-format off
// Source: pytorch/pytorch, .ci/pytorch/windows/build_env_setup.py
{"pytorch.org", "x86_64", "2.16.0", "13.2", "7.5 8.0 8.6 9.0 10.0 12.0", "", 11, 15, 0, "0.29.2", ""},
{"pytorch.org", "x86_64", "2.14.1", "13.0", "7.5 8.0 8.6 9.0 10.0 12.0", "", 10, 14, 0, "0.29.1", "2.11.0"},
{"pytorch.org", "x86_64", "2.14.1", "12.6", "5.0 6.0 6.1 7.0 7.5 8.0 8.6 9.0", "", 10, 14, 0, "0.29.1", "2.11.0"},
// Source: pytorch/pytorch, .ci/pytorch/windows/internal/cuda_config.bat
{"pytorch.org", "x86_64", "2.11.0", "12.8", "7.5 8.0 8.6 9.0 10.0 12.0", "", 10, 14, 0, "0.26.0", "2.11.0"},
// Source: pytorch/pytorch, .ci/pytorch/windows/cuda118.bat
{"pytorch.org", "x86_64", "2.7.1", "11.8", "3.7 5.0 6.0 6.1 7.0 7.5 8.0 8.6 9.0", "", 9, 13, 0, "0.22.1", "2.7.1"},
// Source: pytorch/builder, windows/cuda118.bat
{"pytorch.org", "x86_64", "2.3.1", "11.8", "3.7 5.0 6.0 6.1 7.0 7.5 8.0 8.6", "", 8, 12, 0, "0.18.1", "2.3.1"},
