#[=[
torch_arch_guard_target(<target> [ARCHS <spec>] [MIN_ARCH <cc>] [POLICY error|warn|off] [LEGACY]
                        [STABLE_ABI [<oldest torch>]])

Plans the archs of a target that the project made itself, and of the static and object libraries
that it links. A module, shared library or program also gets the manifest, which is verified after
linking. A Python module gets the import guard. It needs no torch.

  pybind11_add_module(fast_ops bindings.cpp kernels.cu)
  torch_arch_guard_target(fast_ops MIN_ARCH 7.0)
]=]
include_guard(GLOBAL)
include("${CMAKE_CURRENT_LIST_DIR}/detail/schedule.cmake")

function(torch_arch_guard_target target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "LEGACY" "MIN_ARCH;POLICY;STABLE_ABI" "ARCHS")
  _tag_reject_unknown_arguments(
    "torch_arch_guard_target(<target> [ARCHS <spec>] [MIN_ARCH <cc>] [POLICY error|warn|off] [LEGACY] [STABLE_ABI [<oldest torch>]])"
  )
  _tag_require_own_target(torch_arch_guard_target "${target}")
  foreach(option ARCHS MIN_ARCH POLICY)
    if(DEFINED arg_${option})
      set_property(TARGET ${target} PROPERTY _TAG_${option} ${arg_${option}})
    endif()
  endforeach()
  if(arg_LEGACY)
    set_property(TARGET ${target} PROPERTY _TAG_LEGACY ON)
  endif()
  _tag_read_stable_abi(stable)
  if(stable)
    set_property(TARGET ${target} PROPERTY _TAG_STABLE_ABI "${stable}")
  endif()
  _tag_guard(${target})
endfunction()
