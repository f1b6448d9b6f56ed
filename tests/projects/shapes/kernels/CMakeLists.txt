# This subdirectory has an unguarded static library of kernels, which guarded modules link.
add_library(kernels STATIC ../../kernel.cu)
add_library(shapes::kernels ALIAS kernels)
