# Puts the helper in front of a target's compilers, ahead of any launcher of the project's.
include_guard(GLOBAL)

function(_tag_prepend_launcher target language)
  get_property(helper GLOBAL PROPERTY _TAG_HELPER)
  _tag_fits_in_list(fits "${helper}")
  if(NOT fits) # the launcher is a list
    _tag_work_folder(work)
    file(COPY "${helper}" DESTINATION "${work}")
    cmake_path(GET helper FILENAME name)
    set(helper "${work}/${name}")
  endif()
  get_property(theirs TARGET ${target} PROPERTY ${language}_COMPILER_LAUNCHER)
  string(REPLACE "@THEIRS@" "${theirs}" words "${ARGN}")
  set_property(TARGET ${target} PROPERTY ${language}_COMPILER_LAUNCHER "${helper}" ${words})
endfunction()

function(_tag_can_speed_up out target)
  _tag_work_folder(work)
  _tag_fits_in_list(can "${work}")
  # That kind of launcher would come before ours, and take ours for the compiler.
  get_property(directory TARGET ${target} PROPERTY BINARY_DIR)
  get_property(of_all GLOBAL PROPERTY RULE_LAUNCH_COMPILE)
  get_property(of_directory DIRECTORY "${directory}" PROPERTY RULE_LAUNCH_COMPILE)
  get_property(of_target TARGET ${target} PROPERTY RULE_LAUNCH_COMPILE)
  if(NOT CMAKE_HOST_SYSTEM_NAME STREQUAL "Linux" OR of_all OR of_directory OR of_target)
    set(can OFF)
  endif()
  set(${out} ${can} PARENT_SCOPE)
endfunction()

# src/compile/launcher.hpp describes the options. ARGN has more of them.
function(_tag_speed_up target)
  _tag_can_speed_up(can ${target})
  if(NOT can)
    return()
  endif()
  _tag_work_folder(work)
  get_property(torch GLOBAL PROPERTY _TAG_TORCH)
  set(options "--folder=${work}/${target}" "--fast=$ENV{TORCH_ARCH_GUARD_FAST}" ${ARGN})
  foreach(option "--torch=${torch}" "--project=${CMAKE_SOURCE_DIR}")
    _tag_fits_in_list(fits "${option}")
    if(fits)
      list(APPEND options "${option}")
    endif()
  endforeach()
  foreach(language CXX CUDA)
    _tag_prepend_launcher(${target} ${language} compile ${options} @THEIRS@ --)
  endforeach()
endfunction()

# Marks an extension, whose launchers are set when it is planned, and ends its build with a summary.
function(_tag_build_fast target)
  _tag_can_speed_up(can ${target})
  if(can)
    get_property(helper GLOBAL PROPERTY _TAG_HELPER)
    _tag_work_folder(work)
    set_property(TARGET ${target} PROPERTY _TAG_FAST ON)
    add_custom_command(
      TARGET ${target}
      POST_BUILD
      COMMAND "${helper}" tally "${work}/${target}" ${target}
      VERBATIM
    )
  endif()
endfunction()
