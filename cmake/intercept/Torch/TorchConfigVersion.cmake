# This file lets `torch-arch-guard run` notice a project's find_package(Torch). `run` puts this
# directory in Torch_ROOT, so CMake looks here first. The file reports an unsuitable version, and
# the search continues with the project's own arguments. The build is intercepted only if the search
# then finds a real torch, whose package begins by setting TORCH_INSTALL_PREFIX.
set(PACKAGE_VERSION "none: torch-arch-guard run only watches this search")
set(PACKAGE_VERSION_UNSUITABLE TRUE)
if(DEFINED ENV{TORCH_ARCH_GUARD_RUN_CMAKE} AND NOT CMAKE_VERSION VERSION_LESS 3.24)
  function(_tag_on_torch_package variable access)
    if(access STREQUAL "MODIFIED_ACCESS")
      include("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../enter.cmake")
      _tag_enter_build()
    endif()
  endfunction()
  variable_watch(TORCH_INSTALL_PREFIX _tag_on_torch_package)
endif()
