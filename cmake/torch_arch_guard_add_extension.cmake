#[=[
torch_arch_guard_add_extension(<name> SOURCES <file>...
                               [ARCHS <spec>] [MIN_ARCH <cc>] [POLICY error|warn|off] [LEGACY]
                               [STABLE_ABI [<oldest torch>]])

Creates the target <name>, a Python extension module that is built from the given sources and links
libtorch. The module is compiled with the settings that torch.utils.cpp_extension would use.

The function then calls torch_arch_guard_target() on the module, which chooses its GPU archs and
adds a check of the GPUs to its import. The options after SOURCES are the same as that function's,
and are described in torch_arch_guard_target.cmake.

Example:

  torch_arch_guard_add_extension(nms_ext SOURCES nms.cpp nms_cuda.cu)

docs/cmake.md is the full reference.
]=]
include_guard(GLOBAL)
include("${CMAKE_CURRENT_LIST_DIR}/detail/python_module.cmake")

function(torch_arch_guard_add_extension name)
  set(usage "torch_arch_guard_add_extension(<name> SOURCES <file>... [ARCHS <spec>] ")
  string(
    APPEND usage
    "[MIN_ARCH <cc>] [POLICY error|warn|off] [LEGACY] [STABLE_ABI [<oldest torch>]])"
  )
  cmake_parse_arguments(PARSE_ARGV 1 arg "LEGACY" "MIN_ARCH;POLICY;STABLE_ABI" "SOURCES;ARCHS")
  _tag_reject_unknown_arguments("${usage}")
  if("${arg_SOURCES}" STREQUAL "")
    _tag_fail("${name} has no SOURCES.\nUsage: ${usage}")
  endif()

  _tag_find_python(python)
  get_property(isolation GLOBAL PROPERTY _TAG_ISOLATION)
  if(NOT TARGET TorchArchGuard::torch_python AND isolation)
    _tag_fail("${name} needs torch, but ${isolation}")
  elseif(NOT TARGET TorchArchGuard::torch_python)
    _tag_fail(
      "${name} needs the torch Python package, which \"${python}\" does not have.\nFix: pip install torch, or name another Python with -DPython_EXECUTABLE, or a torch with -DTorch_DIR."
    )
  endif()
  get_property(torch GLOBAL PROPERTY _TAG_TORCH)
  _tag_fits_in_list(fits "${torch}")
  if(NOT fits)
    _tag_fail(
      "torch is in ${torch}, and CMake cannot list paths with an unmatched bracket.\nFix: rename that directory, or use a symbolic link to it."
    )
  endif()
  _tag_read_stable_abi(stable)
  _tag_add_module(${name} "${python}" "${stable}" ${arg_SOURCES})
  set(output_name "$<TARGET_PROPERTY:OUTPUT_NAME>")
  target_compile_definitions(
    ${name}
    PRIVATE
      TORCH_API_INCLUDE_EXTENSION_H
      "TORCH_EXTENSION_NAME=$<IF:$<STREQUAL:${output_name},>,${name},${output_name}>"
  )
  # With no build type CMake would not optimise at all.
  target_compile_options(${name} PRIVATE "$<$<AND:$<CONFIG:>,$<COMPILE_LANGUAGE:C,CXX>>:-O2>")
  if(MSVC)
    # Incremental linking would pad the sections of the fatbins and the manifest.
    target_link_options(${name} PRIVATE "$<HOST_LINK:/OPT:REF>" "$<HOST_LINK:/INCREMENTAL:NO>")
  else()
    target_link_options(${name} PRIVATE "$<HOST_LINK:LINKER:--gc-sections>")
  endif()
  set_target_properties(
    ${name}
    PROPERTIES CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden
  )
  if(NOT DEFINED CMAKE_INSTALL_RPATH)
    _tag_set_install_rpath(${name})
  endif()

  _tag_enable_fast_build(${name})
  set_property(TARGET ${name} PROPERTY _TAG_LEGACY ${arg_LEGACY})
  torch_arch_guard_target(
    ${name}
    ARCHS ${arg_ARCHS}
    MIN_ARCH ${arg_MIN_ARCH}
    POLICY ${arg_POLICY}
    STABLE_ABI "${stable}"
  )
endfunction()
