# This file defers the planning of targets to the end of the top directory, because only then are
# their sources, libraries and names final.
include_guard(GLOBAL)
include("${CMAKE_CURRENT_LIST_DIR}/plan_target.cmake")

function(_tag_plan_all)
  get_property(unmodified GLOBAL PROPERTY _TAG_UNMODIFIED)
  if(NOT unmodified)
    _tag_warn_of_unset_variables()
  endif()
  if(DEFINED ENV{TORCH_ARCH_GUARD_RUN})
    _tag_require_gpu_code()
  endif()
  get_property(targets GLOBAL PROPERTY _TAG_TARGETS)
  foreach(target IN LISTS targets)
    _tag_plan_target(${target})
  endforeach()
  _tag_add_compiler_launcher(torch_arch_guard_runtime torch_arch_guard_runtime --runtime)
  get_property(torch GLOBAL PROPERTY _TAG_TORCH)
  _tag_watch("${torch}/version.py")
endfunction()

# Runs at the end of a directory, and queues the final steps after any calls that the project has
# deferred. Deferred calls run in order, so the directory's arch flags are moved before any plan is
# applied.
function(_tag_end_of_directory)
  cmake_language(DEFER CALL _tag_move_stray_flags)
  if(CMAKE_CURRENT_BINARY_DIR STREQUAL CMAKE_BINARY_DIR)
    cmake_language(DEFER CALL _tag_plan_all)
  endif()
endfunction()

# Marks a target for planning, links the runtime into it, and adds the check after linking. Calling
# it again for the same target does nothing.
function(_tag_guard target)
  get_property(guarded TARGET ${target} PROPERTY _TAG_GUARDED)
  get_property(rocm GLOBAL PROPERTY _TAG_TORCH_ROCM)
  if(guarded)
    return()
  endif()
  set_property(TARGET ${target} PROPERTY _TAG_GUARDED ON)
  # The property is set directly, because calling target_link_libraries() would force the project to
  # use the same signature, with or without keywords, for this target.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES TorchArchGuard::runtime)
  if(rocm)
    return()
  endif()
  set_property(GLOBAL APPEND PROPERTY _TAG_TARGETS ${target})

  get_property(type TARGET ${target} PROPERTY TYPE)
  if(NOT type MATCHES "^(STATIC|OBJECT)_LIBRARY$")
    get_property(helper GLOBAL PROPERTY _TAG_HELPER)
    _tag_work_directory(work)
    add_custom_command(
      TARGET ${target}
      POST_BUILD
      COMMAND "${helper}" verify "$<TARGET_FILE:${target}>" "${work}/${target}"
      VERBATIM
    )
  endif()

  set(directory "${CMAKE_CURRENT_BINARY_DIR}")
  while(NOT "${directory}" STREQUAL "")
    get_property(scheduled DIRECTORY "${directory}" PROPERTY _TAG_SCHEDULED)
    if(NOT scheduled)
      set_property(DIRECTORY "${directory}" PROPERTY _TAG_SCHEDULED ON)
      cmake_language(DEFER DIRECTORY "${directory}" CALL _tag_end_of_directory)
    endif()
    get_property(directory DIRECTORY "${directory}" PROPERTY PARENT_DIRECTORY)
  endwhile()
endfunction()

# Fails unless `target` is one that this project compiles, and that can be guarded from the current
# directory. `command` is the public function's name, for the error message.
function(_tag_require_own_target command target)
  if(NOT TARGET "${target}")
    _tag_fail("${command}: there is no target \"${target}\".\nFix: call it after add_library().")
  endif()
  get_property(type TARGET ${target} PROPERTY TYPE)
  get_property(imported TARGET ${target} PROPERTY IMPORTED)
  get_property(real TARGET ${target} PROPERTY ALIASED_TARGET)
  get_property(directory TARGET ${target} PROPERTY BINARY_DIR)
  if(imported OR NOT "${real}" STREQUAL "" OR type MATCHES "INTERFACE|UTILITY")
    _tag_fail("${command}: ${target} compiles nothing.\nFix: name the library or program itself.")
  elseif(NOT directory STREQUAL CMAKE_CURRENT_BINARY_DIR AND NOT type MATCHES "STATIC|OBJECT")
    _tag_fail("${command}: ${target} is from another directory.\nFix: call it where that is defined.")
  endif()
endfunction()
