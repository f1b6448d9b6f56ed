# Writes a request, and has the helper answer it.
include_guard(GLOBAL)
include("${CMAKE_CURRENT_LIST_DIR}/messages.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/path_lists.cmake")

# These add to the caller's variable `request`: one line, or one for each item of a list.
function(_tag_say key value)
  string(REPLACE "\n" "\n " value "${value}")
  set(request "${request}${key}=${value}\n" PARENT_SCOPE)
endfunction()

function(_tag_say_each key values)
  string(REPLACE ";" "\n${key}=" values "${values}")
  if(NOT values STREQUAL "")
    set(request "${request}${key}=${values}\n" PARENT_SCOPE)
  endif()
endfunction()

function(_tag_work_directory out)
  set(${out} "${CMAKE_BINARY_DIR}/CMakeFiles/TorchArchGuard" PARENT_SCOPE)
endfunction()

# Sends the caller's `request`, and returns a file that sets reply_<field> for the caller to include.
# `subject` starts the message if the helper fails.
function(_tag_ask out subject command)
  get_property(helper GLOBAL PROPERTY _TAG_HELPER)
  get_property(sites GLOBAL PROPERTY _TAG_SITES)
  get_property(torch GLOBAL PROPERTY _TAG_TORCH)
  get_property(foreign GLOBAL PROPERTY _TAG_FOREIGN)
  get_property(python GLOBAL PROPERTY _TAG_PYTHON)
  _tag_say(python "${python}")
  _tag_say(cmake 1)
  _tag_say(foreign "${foreign}")
  if(MSVC)
    _tag_say(msvc 1)
  endif()
  if(CMAKE_GENERATOR MATCHES "^Visual Studio")
    _tag_say(cuda_toolset "${CMAKE_VS_PLATFORM_TOOLSET_CUDA}")
    _tag_say(visual_studio 1)
  endif()
  _tag_say(torch "${torch}")
  _tag_say_each(site "${sites}")
  _tag_show_brackets(request "${request}")
  _tag_work_directory(work)
  file(WRITE "${work}/request.txt" "${request}")
  execute_process(
    COMMAND "${helper}" ${command} "${work}/request.txt" "${work}/reply.cmake"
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
