# This file handles lists of paths, in which a path may contain any character.
include_guard(GLOBAL)

# Replaces square brackets with placeholders, because CMake does not split a list after an unmatched
# bracket. Lists of paths are kept in this form, and each item is unescaped when it is used.
function(_tag_escape_brackets out text)
  string(REPLACE "[" "%5B%" text "${text}")
  string(REPLACE "]" "%5D%" text "${text}")
  set(${out} "${text}" PARENT_SCOPE)
endfunction()

function(_tag_unescape_brackets out text)
  string(REPLACE "%5B%" "[" text "${text}")
  string(REPLACE "%5D%" "]" text "${text}")
  set(${out} "${text}" PARENT_SCOPE)
endfunction()

# Makes CMake configure again when one of these files changes.
function(_tag_watch files)
  _tag_escape_brackets(files "${files}")
  foreach(file IN LISTS files)
    _tag_unescape_brackets(file "${file}")
    _tag_fits_in_list(fits "${file}")
    if(fits AND IS_ABSOLUTE "${file}" AND EXISTS "${file}")
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
    endif()
  endforeach()
endfunction()

# Returns whether `text` can be one item of a list. A semicolon or an unmatched bracket prevents
# that.
function(_tag_fits_in_list out text)
  set(pair "${text};x")
  list(LENGTH pair length)
  string(COMPARE EQUAL ${length} 2 fits)
  set(${out} ${fits} PARENT_SCOPE)
endfunction()
