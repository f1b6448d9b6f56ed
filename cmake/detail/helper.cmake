include_guard(GLOBAL)

# Stops the configure. Indented lines keep CMake from reflowing commands that people will paste.
function(_tag_fail text)
  string(STRIP "${text}" text)
  string(REPLACE "\n" "\n " text "${text}")
  message(FATAL_ERROR " TorchArchGuard: ${text}")
endfunction()

# Rejects what cmake_parse_arguments(... arg ...) did not recognise in the calling function.
function(_tag_reject_unknown_arguments usage)
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    list(JOIN arg_UNPARSED_ARGUMENTS " " words)
    _tag_fail("unknown arguments: ${words}\nUsage: ${usage}")
  endif()
endfunction()

# Appends key=value to a list of helper arguments. A list value becomes one argument.
function(_tag_argument list key value)
  string(REGEX REPLACE "[][;]" " " value "${value}")
  if(NOT value STREQUAL "")
    set(${list} "${${list}};${key}=${value}" PARENT_SCOPE)
  endif()
endfunction()

function(_tag_work_folder out)
  set(${out} "${CMAKE_BINARY_DIR}/CMakeFiles/TorchArchGuard" PARENT_SCOPE)
endfunction()

# Runs the helper, and returns a file of set() commands for the caller to include. `subject` starts
# the message if the helper fails.
function(_tag_ask out subject command)
  get_property(helper GLOBAL PROPERTY _TAG_HELPER)
  get_property(sites GLOBAL PROPERTY _TAG_SITES)
  list(TRANSFORM sites PREPEND "site=")
  _tag_work_folder(work)
  file(MAKE_DIRECTORY "${work}")
  execute_process(
    COMMAND
      "${helper}" ${command} "reply=${work}/reply.cmake" "machine=${work}/machine.json" ${sites}
      ${ARGN}
    RESULT_VARIABLE result
    ERROR_VARIABLE error
    TIMEOUT 120
    ENCODING UTF8
  )
  if(NOT result EQUAL 0)
    if(error STREQUAL "")
      set(error "${helper} did not finish: ${result}\n")
      string(APPEND error "Fix: if the GPU driver is stuck, set TORCH_ARCH_GUARD_GPUS=none.")
    endif()
    _tag_fail("${subject}${error}")
  endif()
  set(${out} "${work}/reply.cmake" PARENT_SCOPE)
endfunction()
