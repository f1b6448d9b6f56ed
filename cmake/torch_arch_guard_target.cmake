#[=[
torch_arch_guard_target(<target> [ARCHS <spec>] [MIN_ARCH <cc>] [POLICY error|warn|off] [LEGACY]
                        [STABLE_ABI [<oldest torch>]])

Chooses the GPU archs for a target that the project has already created, and for the static and
object libraries that the target links. Call it from the directory that defines the target. The
target does not have to use torch.

A module, shared library or program also gets a manifest, which is an embedded record of its archs.
After linking, the build fails if the file's GPU code differs from the manifest. A Python module
also gets the import guard, which checks on import that the module can run on the machine's GPUs.

  ARCHS <spec>    The default arch list, such as "8.0 9.0+PTX" or "torch". The user can override it.
                  If there is no list, the target is built for the GPUs in this machine.
  MIN_ARCH <cc>   The oldest compute capability that the sources support. Older archs are dropped.
  POLICY          What importing the module does if it cannot run on the GPU: raise ImportError
                  (error, the default), give a warning (warn), or skip the check (off).
  LEGACY          Adds shims, so that sources written for torch 1.x compile.
  STABLE_ABI      Builds one module that also works with later versions of torch and Python. The
                  optional value is the oldest torch to support, or ON or OFF.

Example:

  pybind11_add_module(fast_ops bindings.cpp kernels.cu)
  torch_arch_guard_target(fast_ops MIN_ARCH 7.0)

docs/cmake.md is the full reference, and docs/archs-and-toolkits.md explains how archs are chosen.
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
