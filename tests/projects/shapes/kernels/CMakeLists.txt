add_library(kernels STATIC ../../kernel.cu)
add_library(shapes::kernels ALIAS kernels)
