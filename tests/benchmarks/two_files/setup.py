"""This script builds a typical two-file extension with torch's own builder."""

from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

setup(
    name="op",
    ext_modules=[CUDAExtension("op", ["op.cpp", "op_cuda.cu"])],
    cmdclass={"build_ext": BuildExtension},
)
