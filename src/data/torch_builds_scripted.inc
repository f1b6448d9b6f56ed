// torch builds on download.pytorch.org, whose binaries were not read. The archs are the SASS lists
// in PyTorch's build scripts; where revisions differ, only the archs that all of them have.
// The columns are those of TorchBuildRow in src/advise/torch_builds.cpp.
// clang-format off
// Source: pytorch/pytorch, .ci/manywheel/build_env_setup.py
{"pytorch.org", "x86_64", "2.14.1", "12.6", "5.0 6.0 7.0 7.5 8.0 8.6 9.0", "", 10, 14, 28, "0.29.1", "2.11.0"},
{"pytorch.org", "aarch64", "2.14.1", "13.0", "8.0 9.0 10.0 11.0 12.0", "", 10, 14, 28, "", ""},
{"pytorch.org", "aarch64", "2.14.1", "12.6", "8.0 9.0", "", 10, 14, 28, "", ""},
// Source: pytorch/pytorch, .ci/manywheel/build_cuda.sh
{"pytorch.org", "x86_64", "2.11.0", "12.8", "7.5 8.0 8.6 9.0 10.0 12.0", "", 10, 14, 28, "0.26.0", "2.11.0"},
{"pytorch.org", "x86_64", "2.7.1", "11.8", "3.7 5.0 6.0 7.0 7.5 8.0 8.6 9.0", "", 9, 13, 28, "0.22.1", "2.7.1"},
// Source: pytorch/builder, manywheel/build_cuda.sh
{"pytorch.org", "x86_64", "2.4.1", "11.8", "3.7 5.0 6.0 7.0 7.5 8.0 8.6 9.0", "", 8, 12, 17, "0.19.1", "2.4.1"},
{"pytorch.org", "x86_64", "2.3.1", "11.8", "3.7 5.0 6.0 7.0 7.5 8.0 8.6 9.0", "", 8, 12, 17, "0.18.1", "2.3.1"},
