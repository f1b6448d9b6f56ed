// This table lists the extensions on PyPI whose binaries were downloaded and inspected.
// Written by tools/torch_builds.py; do not edit.
// The columns are those of WheelRow in src/cli/advice/published_wheels.cpp.
// clang-format off
{"xformers", "0.0.34", "2.10.0", "2.10.0", "12", "0 1", "7.5 8.0+PTX 9.0a"},
{"xformers", "0.0.33.post2", "2.9.1", "2.9.1", "12", "1", "7.5 8.0+PTX 9.0a"},
{"xformers", "0.0.32.post2", "2.8.0", "2.8.0", "12", "1", "7.5 8.0+PTX 9.0a"},
{"xformers", "0.0.31.post1", "2.7.1", "2.7.1", "12", "1", "7.5 8.0+PTX 9.0a"},
{"xformers", "0.0.29.post3", "2.6.0", "2.6.0", "12", "0", "6.0+PTX 7.0 7.5 8.0+PTX 9.0a"},
{"xformers", "0.0.28.post3", "2.5.1", "2.5.1", "12", "0", "6.0+PTX 7.0 7.5 8.0+PTX 9.0a"},
{"xformers", "0.0.28.post1", "2.4.1", "2.4.1", "12", "0", "6.0+PTX 7.0 7.5 8.0+PTX 9.0a"},
{"xformers", "0.0.27", "2.3.1", "2.3.1", "12", "0", "6.0+PTX 7.0 7.5 8.0+PTX"},
{"xformers", "0.0.25.post1", "2.2.2", "2.2.2", "12", "0", "5.0+PTX 6.0 6.1 7.0 7.5 8.0+PTX 9.0"},
{"xformers", "0.0.23.post1", "2.1.2", "2.1.2", "12", "0", "5.0+PTX 6.0 6.1 7.0 7.5 8.0+PTX 9.0"},
{"xformers", "0.0.22", "2.0.1", "2.0.1", "11", "0", "5.0+PTX 6.0 6.1 7.0 7.5 8.0+PTX 9.0"},
