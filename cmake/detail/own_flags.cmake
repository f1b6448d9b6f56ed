# This file handles the arch flags that a project sets on its own targets and sources. A target's
# flags are read as a requested arch list, and are then replaced by the plan. A source's flags are
# left unchanged.
include_guard(GLOBAL)

# Returns a regular expression that matches one arch flag, in a command line or in a list of options
# with generator expressions. Group 2 is the flag with its value, and group 1 is the separator
# before it.
function(_tag_arch_flag_pattern out)
  get_property(names GLOBAL PROPERTY _TAG_ARCH_OPTIONS)
  set(${out} "(^|[ \t;:])((${names})[= \t;]+([^ \t;>$]|\\$<COMMA>)+)" PARENT_SCOPE)
endfunction()

# Returns the arch flags that occur in `text`, each followed by its value.
function(_tag_find_arch_flags out text)
  _tag_arch_flag_pattern(pattern)
  _tag_escape_brackets(text "${text}")
  string(REGEX MATCHALL "${pattern}" found "${text}")
  list(TRANSFORM found REPLACE "^[ \t:]" "")
  set(${out} "${found}" PARENT_SCOPE)
endfunction()

# Returns compile options as nvcc will receive them, after evaluating the generator expressions
# whose values are already known.
function(_tag_options_for_nvcc out text)
  string(REPLACE ";" " " text "${text}")
  string(REPLACE "$<COMMA>" "," text "${text}")
  set(language "\\$<COMPILE_LANG(UAGE|_AND_ID):")
  string(REGEX REPLACE "${language}([^<>]*,)?CUDA(,[^<>]*)?>" 1 text "${text}")
  string(REGEX REPLACE "${language}[^<>]*>" 0 text "${text}")
  set(before "")
  while(NOT text STREQUAL before)
    set(before "${text}")
    _tag_evaluate_bools(text "${text}")
    string(REGEX REPLACE "\\$<(NOT:0|AND:[1,]*|OR:[01,]*1[01,]*)>" 1 text "${text}")
    string(REGEX REPLACE "\\$<(NOT:1|OR:[0,]*|AND:[01,]*0[01,]*)>" 0 text "${text}")
    string(REGEX REPLACE "\\$<0:[^<>]*>" "" text "${text}")
    string(REGEX REPLACE "\\$<(1|BUILD_INTERFACE):([^<>]*)>" "\\2" text "${text}")
  endwhile()
  set(${out} "${text}" PARENT_SCOPE)
endfunction()

# Returns the arch flags in some compile options. Returns UNKNOWN if a flag depends on a generator
# expression that cannot be evaluated until the build system is generated.
function(_tag_read_arch_flags out text)
  _tag_options_for_nvcc(text "${text}")
  _tag_find_arch_flags(flags "${text}")
  while(text MATCHES "\\$<[^<>]*>")
    string(REGEX REPLACE "\\$<[^<>]*>" "?" text "${text}")
    _tag_find_arch_flags(outside "${text}")
    if(NOT flags STREQUAL outside)
      set(flags UNKNOWN)
    endif()
  endwhile()
  set(${out} "${flags}" PARENT_SCOPE)
endfunction()

# Returns the targets that `target` links, whose interface options apply to its sources.
function(_tag_linked_targets out target)
  _tag_link_closure(closure ${target})
  set(targets "")
  foreach(item IN LISTS closure)
    if(TARGET "${item}")
      list(APPEND targets "${item}")
    endif()
  endforeach()
  set(${out} "${targets}" PARENT_SCOPE)
endfunction()

# Saves a target's own compile options, before its directory's arch flags are added to them. The
# directory's flags must not be read as archs that the target requests.
function(_tag_remember_own_options target)
  get_property(known TARGET ${target} PROPERTY _TAG_OWN_OPTIONS SET)
  if(NOT known)
    _tag_get_lists(options ${target} COMPILE_OPTIONS COMPILE_FLAGS)
    set_property(TARGET ${target} PROPERTY _TAG_OWN_OPTIONS ";${options}")
  endif()
endfunction()

# Adds the arch flags of a target, and of the libraries in ARGN, to the caller's variable `request`.
function(_tag_request_own_flags target)
  set(text "")
  foreach(one ${target} ${ARGN})
    _tag_remember_own_options(${one})
    get_property(options TARGET ${one} PROPERTY _TAG_OWN_OPTIONS)
    string(APPEND text "${options}")
  endforeach()
  _tag_linked_targets(libraries ${target})
  foreach(library IN LISTS libraries)
    _tag_get_lists(options ${library} INTERFACE_COMPILE_OPTIONS)
    string(APPEND text ";${options}")
  endforeach()
  _tag_read_arch_flags(flags "${text}")
  if(flags STREQUAL "UNKNOWN")
    _tag_request(unread_flags ${target})
    set_property(TARGET ${target} ${ARGN} PROPERTY _TAG_UNREAD_FLAGS ON)
  else()
    _tag_request_each(nvcc_flag "${flags}")
  endif()
  set(request "${request}" PARENT_SCOPE)
endfunction()

# Returns the arch flags that are set on one source, or UNKNOWN if they cannot be evaluated yet.
function(_tag_flags_of_source out target source)
  _tag_unescape_brackets(source "${source}")
  set(text "")
  foreach(property COMPILE_OPTIONS COMPILE_FLAGS)
    if(NOT source MATCHES "\\$<")
      get_property(options SOURCE "${source}" TARGET_DIRECTORY ${target} PROPERTY ${property})
      string(APPEND text ";${options}")
    endif()
  endforeach()
  _tag_read_arch_flags(flags "${text}")
  set(${out} "${flags}" PARENT_SCOPE)
endfunction()

# Wraps the arch flags in a target's property in a condition, so that they apply only to targets
# without a plan.
function(_tag_mask_arch_flags target property)
  _tag_arch_flag_pattern(pattern)
  get_property(text TARGET ${target} PROPERTY ${property})
  get_property(done TARGET ${target} PROPERTY _TAG_MASKED_${property})
  if(done OR NOT text MATCHES "${pattern}")
    return()
  endif()
  set(masked "\\1$<$<NOT:$<BOOL:$<TARGET_PROPERTY:_TAG_PLANNED>>>:\\2>")
  # COMPILE_FLAGS does not support generator expressions, so its arch flags are removed instead.
  if(property STREQUAL "COMPILE_FLAGS")
    set(masked "")
  endif()
  string(REGEX REPLACE "${pattern}" "${masked}" text "${text}")
  set_property(TARGET ${target} PROPERTY ${property} "${text}")
  set_property(TARGET ${target} PROPERTY _TAG_MASKED_${property} ON)
endfunction()

# Disables the arch flags that a target with a plan sets itself, or inherits from its libraries.
# Flags that could not be evaluated are left in effect.
function(_tag_mask_own_flags target)
  get_property(unread TARGET ${target} PROPERTY _TAG_UNREAD_FLAGS)
  if(unread)
    return()
  endif()
  foreach(property COMPILE_OPTIONS COMPILE_FLAGS LINK_OPTIONS)
    _tag_mask_arch_flags(${target} ${property})
  endforeach()
  _tag_linked_targets(libraries ${target})
  foreach(library IN LISTS libraries)
    _tag_mask_arch_flags(${library} INTERFACE_COMPILE_OPTIONS)
  endforeach()
endfunction()
