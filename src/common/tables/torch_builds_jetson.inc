// This table lists NVIDIA's last torch wheel for each JetPack up to 6. From JetPack 7 on, a Jetson
// runs the ordinary builds for Arm servers.
// The rows are model-labelled, after the wheels' public URLs and the JetPack archive; no wheel was
// inspected.
// The columns are those of JetsonRow in src/cli/advice/torch_builds.cpp.
// clang-format off
{"6.1 or 6.2", {12, 6}, "8.7", 10, "2.5.0a0", "0.20.0", "v61/pytorch/torch-2.5.0a0+872d972e41.nv24.08.17622132-cp310-cp310-linux_aarch64.whl", "OpenBLAS and cuSPARSELt"},
{"6.0", {12, 2}, "8.7", 10, "2.4.0a0", "0.19.0", "v60/pytorch/torch-2.4.0a0+07cecf4168.nv24.05.14710581-cp310-cp310-linux_aarch64.whl", "OpenBLAS"},
{"5.1", {11, 4}, "7.2 8.7", 8, "2.1.0a0", "0.16.1", "v512/pytorch/torch-2.1.0a0+41361538.nv23.06-cp38-cp38-linux_aarch64.whl", "OpenBLAS"},
{"4.6", {10, 2}, "5.3 6.2 7.2", 6, "1.11.0a0", "0.11.3", "v461/pytorch/torch-1.11.0a0+17540c5+nv22.01-cp36-cp36m-linux_aarch64.whl", "OpenBLAS and Open MPI"},
