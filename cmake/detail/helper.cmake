# This file builds requests for the build helper, and runs the helper to get its replies.
include_guard(GLOBAL)
include("${CMAKE_CURRENT_LIST_DIR}/messages.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/path_lists.cmake")

# Appends the line `key=value` to the caller's variable `request`.
function(_tag_request key value)
  string(REPLACE "\n" "\n " value "${value}")
  set(request "${request}${key}=${value}\n" PARENT_SCOPE)
endfunction()

# Appends a line `key=item` to the caller's variable `request` for each item of the list `values`.
function(_tag_request_each key values)
  string(REPLACE ";" "\n${key}=" values "${values}")
  if(NOT values STREQUAL "")
    set(request "${request}${key}=${values}\n" PARENT_SCOPE)
  endif()
endfunction()

function(_tag_work_directory out)
  set(${out} "${CMAKE_BINARY_DIR}/CMakeFiles/TorchArchGuard" PARENT_SCOPE)
endfunction()

# Sends the caller's variable `request` to the build helper. Returns the path of a script, which the
# caller includes to get the reply as reply_<field> variables. If the helper fails, the configure
# stops with an error message that starts with `subject`.
function(_tag_send_request out subject command)
  get_property(helper GLOBAL PROPERTY _TAG_HELPER)
  get_property(sites GLOBAL PROPERTY _TAG_SITES)
  get_property(torch GLOBAL PROPERTY _TAG_TORCH)
  get_property(unmodified GLOBAL PROPERTY _TAG_UNMODIFIED)
  get_property(python GLOBAL PROPERTY _TAG_PYTHON)
  _tag_request(python "${python}")
  _tag_request(cmake 1)
  _tag_request(unmodified "${unmodified}")
  if(MSVC)
    _tag_request(msvc 1)
  endif()
  if(CMAKE_GENERATOR MATCHES "^Visual Studio")
    _tag_request(cuda_toolset "${CMAKE_VS_PLATFORM_TOOLSET_CUDA}")
    _tag_request(visual_studio 1)
  endif()
  _tag_request(torch "${torch}")
  _tag_request_each(site "${sites}")
  _tag_unescape_brackets(request "${request}")
  _tag_work_directory(work)
  file(WRITE "${work}/request.txt" "${request}")
  execute_process(
    COMMAND "${helper}" ${command}
    INPUT_FILE "${work}/request.txt"
    OUTPUT_FILE "${work}/reply.cmake"
    RESULT_VARIABLE result
    ERROR_VARIABLE error
    TIMEOUT 120
    ENCODING UTF8
  )
  if(NOT result EQUAL 0)
    if(error STREQUAL "")
      set(error "the helper's step \"${command}\" did not finish: ${result}\n")
      string(APPEND error "Fix: try again, once the machine and its file systems answer.")
    endif()
    _tag_fail("${subject}${error}")
  endif()
  set(${out} "${work}/reply.cmake" PARENT_SCOPE)
endfunction()
