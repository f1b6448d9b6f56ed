#[=[
torch_arch_guard_source_archs(<target> SOURCES <file>... ARCHS <spec> [NAME <group>])

Builds the sources for those of the target's planned GPUs that <spec> supports, and defines
TORCH_ARCH_GUARD_HAS_<GROUP>=1 for the whole target. Where there are none, it leaves both out. The
group is named after its first file unless NAME is given.

  torch_arch_guard_source_archs(fast_ops SOURCES wgmma.cu ARCHS 9.0a)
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
