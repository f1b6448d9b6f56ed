# This file applies the build settings that the build helper computed to CMake targets. Its
# functions read the settings from the reply_<field> variables of their caller.
include_guard(GLOBAL)

function(_tag_add_cuda_options target)
  foreach(flag IN LISTS ARGN)
    set_property(
      TARGET ${target}
      APPEND
      PROPERTY COMPILE_OPTIONS "$<$<COMPILE_LANGUAGE:CUDA>:${flag}>"
    )
  endforeach()
endfunction()

function(_tag_add_device_link_flags target)
  foreach(flag IN LISTS ARGN)
    string(REPLACE "," "$<COMMA>" flag "${flag}")
    set_property(TARGET ${target} APPEND PROPERTY LINK_OPTIONS "$<DEVICE_LINK:${flag}>")
  endforeach()
endfunction()

# Adds compile flags to one source, for one target only. A source's options are shared by all
# targets in its directory, so the flags are stored in a target property, and the source's option is
# a generator expression that reads that property.
function(_tag_set_source_flags target source flags)
  _tag_unescape_brackets(source "${source}")
  string(MD5 key "${source}")
  set_property(TARGET ${target} PROPERTY _TAG_FLAGS_${key} "${flags}")
  set_property(
    SOURCE "${source}" TARGET_DIRECTORY ${target}
    APPEND
    PROPERTY COMPILE_OPTIONS "$<TARGET_PROPERTY:_TAG_FLAGS_${key}>"
  )
endfunction()

# Makes the plan the only source of a target's archs, by disabling CUDA_ARCHITECTURES and the arch
# flags of the target and its directory. `owner` is the target whose plan applies.
function(_tag_take_over_archs target owner)
  set_target_properties(
    ${target}
    PROPERTIES CUDA_ARCHITECTURES OFF _TAG_PLANNED ON _TAG_PLANNED_BY "${owner}"
  )
  set_property(TARGET ${target} PROPERTY _TAG_FLAGS "${reply_adopted_flags}")
  _tag_mask_own_flags(${target})
  _tag_filter_stray_flags(${target})
endfunction()

# Applies the plan of the target `owner` to a library that it links and that has no plan of its own.
# Fails if another target has already given the library different archs.
function(_tag_adopt library owner)
  get_property(previous_owner TARGET ${library} PROPERTY _TAG_PLANNED_BY)
  get_property(previous_flags TARGET ${library} PROPERTY _TAG_FLAGS)
  set_property(TARGET ${library} APPEND PROPERTY COMPILE_DEFINITIONS ${reply_adopted_definitions})
  if("${previous_owner}" STREQUAL "")
    _tag_take_over_archs(${library} ${owner})
    _tag_add_cuda_options(${library} ${reply_adopted_flags})
    _tag_add_device_link_flags(${library} ${reply_adopted_flags})
  elseif(NOT previous_flags STREQUAL reply_adopted_flags)
    _tag_fail(
      "${previous_owner} and ${owner} have different archs, and both link ${library}.\nFix: give it archs that cover both: torch_arch_guard_target(${library} ARCHS ...)"
    )
  endif()
endfunction()

# Gives each source its own flags, and removes from the target the sources whose group is left out.
function(_tag_apply_to_sources target sources)
  set(left_out "")
  foreach(source i IN ZIP_LISTS sources reply_sources)
    if(NOT reply_sources_${i}_built)
      list(APPEND left_out "${source}")
    elseif(NOT reply_sources_${i}_flags STREQUAL "")
      _tag_set_source_flags(${target} "${source}" "${reply_sources_${i}_flags}")
    endif()
  endforeach()
  if(left_out STREQUAL "")
    return()
  endif()
  _tag_get_lists(listed ${target} SOURCES)
  set(kept "")
  foreach(source IN LISTS listed)
    _tag_absolute_source(path ${target} "${source}")
    if(NOT path IN_LIST left_out)
      list(APPEND kept "${source}")
    endif()
  endforeach()
  set_property(TARGET ${target} PROPERTY SOURCES)
  _tag_add_sources(${target} "${kept}")
endfunction()

# Adds a list of sources, whose brackets are escaped, to a target. If any path has a bracket, the
# sources are added one at a time, because an unmatched bracket would join the items of a list.
function(_tag_add_sources target sources)
  if(NOT sources MATCHES "%5[BD]%")
    set_property(TARGET ${target} APPEND PROPERTY SOURCES ${sources})
    return()
  endif()
  foreach(source IN LISTS sources)
    _tag_unescape_brackets(source "${source}")
    set_property(TARGET ${target} APPEND PROPERTY SOURCES "${source}")
  endforeach()
endfunction()

function(_tag_add_generated_sources target)
  _tag_work_directory(work)
  foreach(name IN LISTS reply_generated)
    set(file "${work}/${target}/${name}")
    set_property(TARGET ${target} APPEND PROPERTY SOURCES "${file}")
    set_source_files_properties(
      "${file}"
      TARGET_DIRECTORY ${target}
      PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON SKIP_LINTING ON
    )
    set_property(
      SOURCE "${file}" TARGET_DIRECTORY ${target}
      APPEND
      PROPERTY COMPILE_OPTIONS ${reply_generated_flags}
    )
  endforeach()
endfunction()

# Applies the helper's reply to a target. `sources` is in the order of the request, `compiled` lists
# the static and object libraries that the target links, and `adopted` lists the linked libraries
# that get the target's plan.
function(_tag_apply_settings target sources compiled adopted)
  set_property(TARGET ${target} PROPERTY _TAG_MANIFEST "${reply_manifest}")
  if(reply_keeps)
    set(adopted "")
  else()
    _tag_take_over_archs(${target} ${target})
  endif()
  _tag_add_cuda_options(${target} ${reply_cuda_flags})
  target_compile_definitions(
    ${target}
    PRIVATE ${reply_definitions} ${reply_hook_definitions}
    PUBLIC ${reply_public_definitions}
  )
  _tag_apply_to_sources(${target} "${sources}")
  _tag_add_generated_sources(${target})
  _tag_watch("${reply_watched}")
  foreach(library IN LISTS adopted)
    _tag_adopt(${library} ${target})
  endforeach()

  get_property(type TARGET ${target} PROPERTY TYPE)
  set(link_flags "${reply_device_link_flags}")
  foreach(library IN LISTS compiled)
    # A target with no CUDA sources of its own still device-links those of its libraries.
    if("${link_flags}" STREQUAL "")
      get_property(link_flags TARGET ${library} PROPERTY _TAG_FLAGS)
    endif()
    set_property(TARGET ${library} APPEND PROPERTY COMPILE_DEFINITIONS ${reply_hook_definitions})
    if(type MATCHES "^(MODULE|SHARED)_LIBRARY$")
      set_property(TARGET ${library} PROPERTY POSITION_INDEPENDENT_CODE ON)
    endif()
  endforeach()
  _tag_add_device_link_flags(${target} ${link_flags})
endfunction()
