# Puts a plan's flags, manifest and import hook on targets.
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

# A source's options are shared by all targets of its directory, so they only point at a property of
# whichever target is compiling it.
function(_tag_set_source_flags target source flags)
  string(MD5 key "${source}")
  set_property(TARGET ${target} PROPERTY _TAG_FLAGS_${key} "${flags}")
  set_property(
    SOURCE "${source}" TARGET_DIRECTORY ${target}
    APPEND
    PROPERTY COMPILE_OPTIONS "$<TARGET_PROPERTY:_TAG_FLAGS_${key}>"
  )
endfunction()

# Takes a target's archs out of CMake's hands and the directory's.
function(_tag_take_over target owner)
  set_target_properties(${target} PROPERTIES CUDA_ARCHITECTURES OFF _TAG_PLANNED_BY "${owner}")
  _tag_filter_stray_flags(${target})
endfunction()

# Gives the plan to a linked static or object library that has none of its own.
function(_tag_adopt library owner flags other_flags)
  get_property(previous_owner TARGET ${library} PROPERTY _TAG_PLANNED_BY)
  get_property(previous_flags TARGET ${library} PROPERTY _TAG_FLAGS)
  if(NOT previous_owner)
    _tag_take_over(${library} ${owner})
    set_property(TARGET ${library} PROPERTY _TAG_FLAGS "${flags}")
    _tag_add_cuda_options(${library} ${flags} ${other_flags})
    _tag_add_device_link_flags(${library} ${flags})
  elseif(NOT previous_flags STREQUAL flags)
    _tag_fail(
      "${previous_owner} and ${owner} have different archs, and both link ${library}.\nFix: give it archs that serve both: torch_arch_guard_target(${library} ARCHS ...)"
    )
  endif()
endfunction()

# Builds a group's sources with its flags, or leaves them out if it has none.
function(_tag_apply_group target group flags)
  get_property(members TARGET ${target} PROPERTY _TAG_GROUP_SOURCES_${group})
  get_property(sources TARGET ${target} PROPERTY SOURCES)
  set(kept "")
  foreach(source IN LISTS sources)
    _tag_absolute_source(path ${target} "${source}")
    if(NOT path IN_LIST members)
      list(APPEND kept "${source}")
    endif()
  endforeach()
  if(flags)
    list(APPEND kept ${members})
    string(TOUPPER "${group}" upper)
    target_compile_definitions(${target} PUBLIC TORCH_ARCH_GUARD_HAS_${upper}=1)
  endif()
  set_property(TARGET ${target} PROPERTY SOURCES "${kept}")
  _tag_cuda_sources(cuda_sources ${target})
  foreach(source IN LISTS members)
    if(source IN_LIST cuda_sources)
      _tag_set_source_flags(${target} "${source}" "${flags}")
    endif()
  endforeach()
endfunction()

# Adds a generated source. It is rewritten only if it changes, so nothing recompiles for nothing.
function(_tag_generate target name)
  get_property(sources GLOBAL PROPERTY _TAG_SOURCES)
  _tag_work_folder(work)
  set(file "${work}/${target}/${name}")
  configure_file("${sources}/runtime/hook/${name}.in" "${file}" @ONLY)
  set_property(TARGET ${target} APPEND PROPERTY SOURCES "${file}")
  set_source_files_properties(
    "${file}"
    TARGET_DIRECTORY ${target}
    PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON SKIP_LINTING ON
  )
  # After the project's own options, which may include -fno-exceptions or -Werror.
  set(options -fexceptions -w)
  if(MSVC)
    set(options /EHsc /WX-)
  endif()
  set_property(
    SOURCE "${file}" TARGET_DIRECTORY ${target}
    APPEND
    PROPERTY COMPILE_OPTIONS ${options}
  )
endfunction()

# The name under which Python would import the target.
function(_tag_module_name out target)
  get_property(prefix TARGET ${target} PROPERTY PREFIX)
  set(name "")
  foreach(property LIBRARY_OUTPUT_NAME OUTPUT_NAME NAME)
    if(name STREQUAL "")
      get_property(value TARGET ${target} PROPERTY ${property})
      set(name "${value}")
    endif()
  endforeach()
  string(REGEX REPLACE "^.*/" "" name "${prefix}${name}")
  string(REGEX REPLACE "\\..*" "" name "${name}")
  set(${out} "${name}" PARENT_SCOPE)
endfunction()

# Renames the project's PyInit_<module>, wherever it is compiled, and generates the real one.
function(_tag_hook_import target module libraries)
  get_property(type TARGET ${target} PROPERTY TYPE)
  get_property(has_prefix TARGET ${target} PROPERTY PREFIX SET)
  if(NOT type STREQUAL "MODULE_LIBRARY" AND NOT (type STREQUAL "SHARED_LIBRARY" AND has_prefix))
    return()
  endif()
  if(NOT module MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
    message(
      WARNING
      "TorchArchGuard: importing ${target} is not guarded, as its output name \"${module}\" is not "
      "a plain identifier. Fix: set its OUTPUT_NAME to the module's name."
    )
    return()
  endif()
  foreach(part IN LISTS target libraries)
    set_property(
      TARGET ${part}
      APPEND
      PROPERTY COMPILE_DEFINITIONS PyInit_${module}=PyInit_${module}_unguarded
    )
  endforeach()
  _tag_generate(${target} import_hook.cpp)
endfunction()
