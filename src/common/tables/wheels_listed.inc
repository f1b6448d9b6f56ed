// This table lists extensions whose authors publish wheels for each torch and CUDA version on a
// separate package index.
// The rows are model-labelled, after the installation guides. No wheel was inspected, so only
// common archs are claimed.
// The columns are those of WheelRow in src/cli/advice/published_wheels.cpp.
// clang-format off
#define MMCV "", "7.0 7.5 8.0 8.6", "https://download.openmmlab.com/mmcv/dist/cu{cuda}/torch{torch}/index.html"
{"mmcv", "2.2.0", "2.1", "2.4", "11.8 12.1", MMCV},
{"mmcv", "2.1.0", "2.1", "2.1", "11.8 12.1", MMCV},
{"mmcv", "2.1.0", "1.13", "2.0", "11.7", MMCV},
{"mmcv-full", "1.7.2", "2.1", "2.1", "11.8 12.1", MMCV},
{"mmcv-full", "1.7.2", "1.13", "2.0", "11.7", MMCV},
#undef MMCV
#define PYG "2.1", "2.8", "11.8 12.1 12.4 12.6 12.8", "", "7.0 7.5 8.0 8.6 9.0", "https://data.pyg.org/whl/torch-{torch}.0+cu{cuda}.html"
{"torch-scatter", "2.1.2", PYG},
{"torch-sparse", "0.6.18", PYG},
{"torch-cluster", "1.6.3", PYG},
{"torch-spline-conv", "1.2.2", PYG},
#undef PYG
