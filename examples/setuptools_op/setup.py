from setuptools import setup

# This line replaces: from torch.utils.cpp_extension import BuildExtension, CUDAExtension
from torch_arch_guard.setuptools import BuildExtension, CUDAExtension

setup(
    name="row-sum",
    version="0.1.0",
    packages=["row_sum"],
    install_requires=["torch"],
    ext_modules=[
        CUDAExtension(
            "row_sum._C",
            ["csrc/module.cpp", "csrc/shuffle.cu", "csrc/redux.cu"],
            depends=["csrc/row_sum.hpp"],
            # source_archs is optional. redux.cu uses an instruction that GPUs below 8.0 lack.
            source_archs={"csrc/redux.cu": "8.0+PTX"},
        )
    ],
    cmdclass={"build_ext": BuildExtension},
)
