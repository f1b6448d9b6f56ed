# find_package(Torch) reads TorchConfigVersion.cmake only if this file lies beside it. That file
# always declines, so this one is never loaded.
