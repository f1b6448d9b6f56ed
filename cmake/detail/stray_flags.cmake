# Arch flags in CMAKE_CUDA_FLAGS, such as those that find_package(Torch) appends, reach every target
# of a directory. Planned targets must not get them, and the others must keep them.
include_guard(GLOBAL)

function(_tag_arch_flags_in out flags)
  _tag_find_arch_flags(found "${flags}")
  list(JOIN found " " found)
  _tag_show_brackets(found "${found}")
  separate_arguments(found UNIX_COMMAND "${found}")
  set(${out} "${found}" PARENT_SCOPE)
endfunction()

# The variables that hold CUDA flags, each with the condition under which it applies.
function(_tag_flag_variables names conditions)
  set(${names} CMAKE_CUDA_FLAGS)
  set(${conditions} 1)
  foreach(config IN LISTS CMAKE_CONFIGURATION_TYPES CMAKE_BUILD_TYPE)
    string(TOUPPER "${config}" upper)
    list(APPEND ${names} CMAKE_CUDA_FLAGS_${upper})
    list(APPEND ${conditions} "$<CONFIG:${config}>")
  endforeach()
  set(${names} "${${names}}" PARENT_SCOPE)
  set(${conditions} "${${conditions}}" PARENT_SCOPE)
endfunction()

# Runs as a directory ends. Moves the flags from its variables to its targets that have no plan.
function(_tag_move_stray_flags)
  _tag_arch_flag_pattern(pattern)
  get_property(targets DIRECTORY PROPERTY BUILDSYSTEM_TARGETS)
  _tag_flag_variables(variables applies)
  foreach(variable condition IN ZIP_LISTS variables applies)
    _tag_arch_flags_in(stray "${${variable}}")
    if(NOT stray)
      continue()
    endif()
    string(REGEX REPLACE "${pattern}" "" rest "${${variable}}")
    set(${variable} "${rest}" PARENT_SCOPE)
    list(JOIN stray " " stray)
    string(REPLACE "," "$<COMMA>" stray "SHELL:${stray}")
    set(unplanned "$<AND:${condition},$<NOT:$<BOOL:$<TARGET_PROPERTY:_TAG_PLANNED>>>>")
    foreach(target IN LISTS targets)
      _tag_remember_own_options(${target})
      set_property(
        TARGET ${target}
        APPEND
        PROPERTY COMPILE_OPTIONS "$<${unplanned}:$<$<COMPILE_LANGUAGE:CUDA>:${stray}>>"
      )
      set_property(
        TARGET ${target}
        APPEND
        PROPERTY LINK_OPTIONS "$<${unplanned}:$<DEVICE_LINK:${stray}>>"
      )
    endforeach()
  endforeach()
endfunction()

# A linked library's directory may have ended before anyone knew that it needed a plan. Its
# variables are then out of reach, so a launcher takes the flags off the command line.
function(_tag_filter_stray_flags target)
  _tag_flag_variables(variables applies)
  foreach(variable condition IN ZIP_LISTS variables applies)
    _tag_directory_variable(flags ${target} ${variable})
    _tag_arch_flags_in(stray "${flags}")
    if(stray)
      _tag_prepend_launcher(${target} CUDA without ${stray} -- @THEIRS@)
    endif()
  endforeach()
endfunction()
