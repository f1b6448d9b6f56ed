# This file defines the library that holds the guard's runtime, which guarded targets link.
include_guard(GLOBAL)

# Defines TorchArchGuard::runtime. It is compiled only if something links it.
function(_tag_add_runtime)
  if(TARGET TorchArchGuard::runtime)
    return()
  endif()
  get_property(root GLOBAL PROPERTY _TAG_SOURCES)
  get_property(include GLOBAL PROPERTY _TAG_INCLUDE)
  get_property(unity GLOBAL PROPERTY _TAG_RUNTIME)
  get_property(flags GLOBAL PROPERTY _TAG_RUNTIME_FLAGS)
  cmake_path(NORMAL_PATH root)
  cmake_path(NORMAL_PATH include)
  cmake_path(NORMAL_PATH unity)

  set(runtime torch_arch_guard_runtime)
  # Each path is passed in a separate call, because an unmatched bracket would join two paths.
  add_library(${runtime} STATIC EXCLUDE_FROM_ALL "${unity}")
  target_sources(${runtime} PRIVATE "${root}/runtime/hook/no_manifest.cpp")
  target_include_directories(${runtime} PRIVATE "${root}")
  target_include_directories(${runtime} PRIVATE "${include}")
  target_compile_features(${runtime} PRIVATE cxx_std_17)
  target_compile_options(${runtime} PRIVATE ${flags})
  set_target_properties(
    ${runtime}
    PROPERTIES
      POSITION_INDEPENDENT_CODE ON
      CXX_VISIBILITY_PRESET hidden
      VISIBILITY_INLINES_HIDDEN ON
      INTERPROCEDURAL_OPTIMIZATION OFF
      UNITY_BUILD OFF
      CXX_SCAN_FOR_MODULES OFF
      CXX_CLANG_TIDY ""
      LINK_LIBRARIES ""
      INTERFACE_LINK_LIBRARIES ""
  )

  add_library(TorchArchGuard::runtime INTERFACE IMPORTED GLOBAL)
  target_include_directories(TorchArchGuard::runtime INTERFACE "${include}")
  target_link_libraries(TorchArchGuard::runtime INTERFACE ${runtime} ${CMAKE_DL_LIBS})
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    # pthread is a separate library before glibc 2.34.
    target_link_libraries(TorchArchGuard::runtime INTERFACE pthread)
  endif()
endfunction()
