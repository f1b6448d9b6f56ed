# This file finds the torch extensions of an unmodified project at the end of its top directory, and
# guards them.

# Returns whether a target is a module or a shared library that links torch.
function(_tag_is_torch_extension out target)
  get_property(type TARGET ${target} PROPERTY TYPE)
  set(${out} OFF PARENT_SCOPE)
  if(NOT type MATCHES "^(MODULE|SHARED)_LIBRARY$")
    return()
  endif()
  _tag_link_closure(closure ${target})
  _tag_link_arguments(arguments ${target} "${closure}")
  set(request "")
  _tag_request_each(link "${arguments}")
  _tag_request_each(link "${closure}")
  _tag_send_request(reply "${target}: " links)
  include("${reply}")
  set(${out} "${reply_has_torch}" PARENT_SCOPE)
endfunction()

# Makes the build helper verify a target after linking, by running as its link launcher. A
# POST_BUILD command can be added only from the target's own directory, but a launcher can be set
# from any.
function(_tag_verify_by_launcher target)
  get_property(helper GLOBAL PROPERTY _TAG_HELPER)
  get_property(directory TARGET ${target} PROPERTY BINARY_DIR)
  set(existing "")
  foreach(scope "GLOBAL" "DIRECTORY;${directory}" "TARGET;${target}")
    get_property(launcher ${scope} PROPERTY RULE_LAUNCH_LINK)
    if(launcher)
      set(existing "${launcher}")
    endif()
  endforeach()
  _tag_work_directory(work)
  set(line "")
  foreach(
    word
    "${helper}"
    link
    "${work}/${target}"
    ${target}
    --
  )
    string(REPLACE "'" "'\\''" word "${word}")
    string(REPLACE "$" "$$" word "${word}")
    string(APPEND line "'${word}' ")
  endforeach()
  set_property(TARGET ${target} PROPERTY RULE_LAUNCH_LINK "${line}${existing}")
endfunction()

function(_tag_torch_extensions out)
  _tag_targets_below(targets "${CMAKE_SOURCE_DIR}")
  set(extensions "")
  foreach(target IN LISTS targets)
    _tag_is_torch_extension(is_extension ${target})
    if(is_extension)
      list(APPEND extensions ${target})
    endif()
  endforeach()
  set(${out} "${extensions}" PARENT_SCOPE)
endfunction()

# Updates the torch in use if the project has found a different libtorch from the detected one.
function(_tag_detect_project_torch)
  get_property(expected GLOBAL PROPERTY _TAG_TORCH)
  _tag_find_torch(found)
  if(NOT found STREQUAL expected)
    set_property(GLOBAL PROPERTY _TAG_TORCH)
    _tag_detect()
  endif()
endfunction()

function(_tag_guard_unmodified_targets)
  _tag_torch_extensions(extensions)
  if(extensions STREQUAL "")
    return()
  endif()
  _tag_detect_project_torch()
  get_property(plan_error GLOBAL PROPERTY _TAG_PLAN_ERROR)
  get_property(refusal GLOBAL PROPERTY _TAG_REFUSAL)
  if(NOT "${refusal}" STREQUAL "")
    _tag_fail("${refusal}")
  elseif(NOT "${plan_error}" STREQUAL "")
    _tag_require_gpu_code()
    _tag_note(notice "${CMAKE_SOURCE_DIR} is built as it would be without run: ${plan_error}")
    return()
  elseif(NOT CMAKE_CXX_COMPILER_LOADED OR NOT CMAKE_GENERATOR MATCHES "Ninja|Makefiles")
    _tag_note(notice "${CMAKE_SOURCE_DIR} is built as it would be without run, which needs Ninja or Make, and C++ in the top directory")
    return()
  endif()

  _tag_add_runtime()
  foreach(target IN LISTS extensions)
    set_target_properties(
      ${target}
      PROPERTIES _TAG_GUARDED ON _TAG_FAST ON _TAG_LEGACY if-needed
    )
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES TorchArchGuard::runtime)
    set_property(GLOBAL APPEND PROPERTY _TAG_TARGETS ${target})
    _tag_verify_by_launcher(${target})
  endforeach()
  _tag_plan_all()
endfunction()
