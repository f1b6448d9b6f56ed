# find_package(Torch) reads TorchConfigVersion.cmake only if this file exists beside it. The version
# file always reports that the package is unsuitable, so this file is never loaded.
