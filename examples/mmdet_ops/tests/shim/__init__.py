"""Runs the package's CUDA sources on the CPU, under ASan and UBSan."""
