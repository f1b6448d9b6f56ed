# Lists of paths, which may hold any character.
include_guard(GLOBAL)

# A list does not split after an unmatched bracket. So lists that may hold paths are kept with
# stand-ins for their brackets, and each item gets its own back as it is used.
function(_tag_hide_brackets out text)
  string(REPLACE "[" "%5B%" text "${text}")
  string(REPLACE "]" "%5D%" text "${text}")
  set(${out} "${text}" PARENT_SCOPE)
endfunction()

function(_tag_show_brackets out text)
  string(REPLACE "%5B%" "[" text "${text}")
  string(REPLACE "%5D%" "]" text "${text}")
  set(${out} "${text}" PARENT_SCOPE)
endfunction()

# Configures again when one of these files changes.
function(_tag_watch files)
  _tag_hide_brackets(files "${files}")
  foreach(file IN LISTS files)
    _tag_show_brackets(file "${file}")
    _tag_fits_in_list(fits "${file}")
    if(fits AND IS_ABSOLUTE "${file}" AND EXISTS "${file}")
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
    endif()
  endforeach()
endfunction()

function(_tag_fits_in_list out text)
  set(pair "${text};x")
  list(LENGTH pair length)
  string(COMPARE EQUAL ${length} 2 fits)
  set(${out} ${fits} PARENT_SCOPE)
endfunction()
