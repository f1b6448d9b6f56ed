# How a configure tells people what is wrong.
include_guard(GLOBAL)

# For the summary of `run`.
function(_tag_note kind text)
  get_property(helper GLOBAL PROPERTY _TAG_HELPER)
  execute_process(
    COMMAND "${helper}" note ${kind} "${text}"
  )
endfunction()

# Stops the configure. Indented lines keep CMake from reflowing commands that people will paste.
function(_tag_fail text)
  string(STRIP "${text}" text)
  if(DEFINED ENV{TORCH_ARCH_GUARD_RUN})
    _tag_note(error "${text}")
  endif()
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
