# This file installs the CMake package, the programs and the runtime's sources. Every path in the
# package is relative, so the install prefix can be moved.
include(CMakePackageConfigHelpers)

set(package lib/cmake/TorchArchGuard)
set(helper libexec/torch-arch-guard/torch-arch-guard-configure${CMAKE_EXECUTABLE_SUFFIX})
set(sources share/torch-arch-guard/src)
set(include include)
foreach(part helper sources include)
  cmake_path(RELATIVE_PATH ${part} BASE_DIRECTORY ${package} OUTPUT_VARIABLE ${part}_from_package)
endforeach()

set(generated "${PROJECT_BINARY_DIR}/package")
configure_file(cmake/TorchArchGuardConfig.cmake.in "${generated}/TorchArchGuardConfig.cmake" @ONLY)
configure_file(cmake/detail/locations.cmake.in "${generated}/detail/locations.cmake" @ONLY)
# Any newer version is accepted because releases stay backward compatible. The package is
# independent of the architecture because the runtime is shipped as source.
write_basic_package_version_file(
  "${generated}/TorchArchGuardConfigVersion.cmake"
  COMPATIBILITY AnyNewerVersion
  ARCH_INDEPENDENT
)

install(DIRECTORY "${generated}/" DESTINATION ${package})
install(
  DIRECTORY cmake/
  DESTINATION ${package}
  FILES_MATCHING
  PATTERN "*.cmake"
  PATTERN project EXCLUDE
  PATTERN intercept EXCLUDE
)
# Build directories that were configured under `run` refer to these files by this path.
install(DIRECTORY cmake/intercept/ DESTINATION ${package}/run PATTERN bin EXCLUDE)
install(PROGRAMS cmake/intercept/bin/cmake DESTINATION ${package}/run/bin)
install(DIRECTORY src/include/ DESTINATION ${include})
install(DIRECTORY src/runtime DESTINATION ${sources})
cmake_path(GET helper PARENT_PATH helper_directory)
install(TARGETS torch-arch-guard-configure DESTINATION ${helper_directory})

_tag_write_runtime("${PROJECT_BINARY_DIR}/runtime.cpp")
install(FILES "${PROJECT_BINARY_DIR}/runtime.cpp" DESTINATION ${sources})

if(TORCH_ARCH_GUARD_CLI)
  install(TARGETS torch-arch-guard DESTINATION bin)
endif()
# In a wheel the install prefix is the Python package's directory, so only the .pth file is left to
# install.
if(SKBUILD)
  install(FILES src/python/torch_arch_guard.pth DESTINATION "${SKBUILD_PLATLIB_DIR}")
else()
  install(
    DIRECTORY src/python/torch_arch_guard
    DESTINATION share/torch-arch-guard/python
    PATTERN __pycache__ EXCLUDE
  )
endif()
