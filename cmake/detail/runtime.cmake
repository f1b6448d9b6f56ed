include_guard(GLOBAL)

# Defines TorchArchGuard::runtime. It is compiled only if something links it.
function(_tag_add_runtime)
  if(TARGET TorchArchGuard::runtime)
    return()
  endif()
  get_property(root GLOBAL PROPERTY _TAG_SOURCES)
  get_property(include GLOBAL PROPERTY _TAG_INCLUDE)
  get_property(unity GLOBAL PROPERTY _TAG_RUNTIME)
  cmake_path(NORMAL_PATH root)
  cmake_path(NORMAL_PATH include)
  cmake_path(NORMAL_PATH unity)

  set(runtime torch_arch_guard_runtime)
  add_library(${runtime} STATIC EXCLUDE_FROM_ALL "${unity}" "${root}/runtime/hook/no_manifest.cpp")
  target_include_directories(${runtime} PRIVATE "${root}" "${include}")
  target_compile_features(${runtime} PRIVATE cxx_std_17)
  # These follow the project's flags, and so win over its -fno-exceptions, -Werror or -O0.
  if(MSVC)
    # /O1 would clash with the /RTC1 of a debug build.
    target_compile_options(
      ${runtime}
      PRIVATE /w /WX- /EHsc /utf-8 /Gy /Gw /bigobj
    )
  else()
    target_compile_options(
      ${runtime}
      PRIVATE -Os -w -fexceptions -ffunction-sections -fdata-sections
    )
  endif()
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
endfunction()
