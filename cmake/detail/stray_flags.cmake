# This file handles stray flags, which are arch flags in CMAKE_CUDA_FLAGS such as those that
# find_package(Torch) appends. They apply to every target in a directory. A target whose archs
# TorchArchGuard chooses must not get them, but all other targets must keep them.
include_guard(GLOBAL)

# Returns the arch flags in a command-line string, split into separate arguments.
function(_tag_arch_flags_in out flags)
  _tag_find_arch_flags(found "${flags}")
  list(JOIN found " " found)
  _tag_unescape_brackets(found "${found}")
  separate_arguments(found UNIX_COMMAND "${found}")
  set(${out} "${found}" PARENT_SCOPE)
endfunction()

# Returns the names of the variables that hold CUDA flags, and for each a generator expression that
# is true in the configurations where the variable applies.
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

# Moves the arch flags out of the current directory's CMAKE_CUDA_FLAGS variables, and onto those of
# its targets that have no plan. It runs at the end of the directory.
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

# Removes the arch flags of a target's directory from its nvcc commands, with a compiler launcher.
# This is needed for a linked library whose directory ended before the library was known to need a
# plan, because that directory's variables can no longer be changed.
function(_tag_filter_stray_flags target)
  _tag_flag_variables(variables applies)
  foreach(variable condition IN ZIP_LISTS variables applies)
    _tag_directory_variable(flags ${target} ${variable})
    _tag_arch_flags_in(stray "${flags}")
    if(stray)
      _tag_prepend_launcher(${target} CUDA without ${stray} -- @EXISTING@)
    endif()
  endforeach()
endfunction()
