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

  set(members "")
  foreach(source IN ITEMS ${arg_SOURCES})
    get_filename_component(source "${source}" ABSOLUTE)
    list(APPEND members "${source}")
  endforeach()
  set(group "${arg_NAME}")
  if(group STREQUAL "")
    list(GET members 0 first)
    get_filename_component(first "${first}" NAME_WE)
    string(MAKE_C_IDENTIFIER "${first}" group)
  elseif(NOT group MATCHES "^[A-Za-z0-9_]+$")
    _tag_fail("${target}: NAME is \"${group}\".\nFix: use only letters, digits and underscores.")
  endif()

  get_property(groups TARGET ${target} PROPERTY _TAG_GROUPS)
  if(group IN_LIST groups)
    _tag_fail("${target} already has a source group \"${group}\".\nFix: give this one a NAME.")
  endif()
  get_property(grouped TARGET ${target} PROPERTY _TAG_GROUPED_SOURCES)
  foreach(source IN LISTS members)
    if(source IN_LIST grouped)
      _tag_fail("${target}: ${source} is in two groups.\nFix: list all of its archs in one.")
    endif()
  endforeach()

  target_sources(${target} PRIVATE ${members})
  set_property(TARGET ${target} APPEND PROPERTY _TAG_GROUPS "${group}")
  set_property(TARGET ${target} APPEND PROPERTY _TAG_GROUPED_SOURCES ${members})
  set_property(TARGET ${target} PROPERTY _TAG_GROUP_SOURCES_${group} ${members})
  set_property(TARGET ${target} PROPERTY _TAG_GROUP_ARCHS_${group} ${arg_ARCHS})
  _tag_guard(${target})
endfunction()
