#[=[
torch_arch_guard_source_archs(<target> SOURCES <file>... ARCHS <spec> [NAME <group>])

Adds a source group to a target. A source group is a set of CUDA sources that compile only for some
GPUs. The group is compiled for those archs of the target that its sources support, and the macro
TORCH_ARCH_GUARD_HAS_<GROUP>=1 is defined for the whole target. If the sources support none of the
target's archs, they are left out of the build and the macro is not defined.

  SOURCES <file>...   The group's source files.
  ARCHS <spec>        The archs that the sources support. For example, 9.0a means only 9.0, and
                      8.0+PTX means 8.0 and everything newer.
  NAME <group>        The group's name, which the macro has in upper case. The default is the name
                      of the first source file without its extension.

Example, which defines TORCH_ARCH_GUARD_HAS_WGMMA if fast_ops is built for an H100:

  torch_arch_guard_source_archs(fast_ops SOURCES wgmma.cu ARCHS 9.0a)

docs/cmake.md#source-groups is the full reference.
]=]
include_guard(GLOBAL)
include("${CMAKE_CURRENT_LIST_DIR}/detail/schedule.cmake")

function(torch_arch_guard_source_archs target)
  set(usage "torch_arch_guard_source_archs(<target> SOURCES <file>... ARCHS <spec> [NAME <group>])")
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAME" "SOURCES;ARCHS")
  _tag_reject_unknown_arguments("${usage}")
  _tag_require_own_target(torch_arch_guard_source_archs "${target}")
  if("${arg_SOURCES}" STREQUAL "" OR "${arg_ARCHS}" STREQUAL "")
    _tag_fail("${target}: a source group needs both SOURCES and ARCHS.\nUsage: ${usage}")
  endif()

  get_property(request TARGET ${target} PROPERTY _TAG_GROUPS)
  _tag_request(group "${arg_NAME}")
  _tag_request(group_archs "${arg_ARCHS}")
  foreach(source IN ITEMS ${arg_SOURCES})
    get_filename_component(source "${source}" ABSOLUTE)
    target_sources(${target} PRIVATE "${source}")
    _tag_request(group_source "${source}")
  endforeach()
  set_property(TARGET ${target} PROPERTY _TAG_GROUPS "${request}")
  _tag_guard(${target})
endfunction()
