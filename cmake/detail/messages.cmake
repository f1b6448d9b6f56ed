# This file reports errors and notices from a configure to the user.
include_guard(GLOBAL)

# Adds a note to the summary that `run` prints when its command ends.
function(_tag_note kind text)
  get_property(helper GLOBAL PROPERTY _TAG_HELPER)
  execute_process(COMMAND "${helper}" note ${kind} "${text}")
endfunction()

# Stops the configure with an error. The lines are indented so that CMake does not reflow them,
# which would break commands that the user is meant to copy.
function(_tag_fail text)
  string(STRIP "${text}" text)
  if(DEFINED ENV{TORCH_ARCH_GUARD_RUN})
    _tag_note(error "${text}")
  endif()
  string(REPLACE "\n" "\n " text "${text}")
  message(FATAL_ERROR " TorchArchGuard: ${text}")
endfunction()

# Fails if the calling function's cmake_parse_arguments(), with the prefix `arg`, left any argument
# unparsed.
function(_tag_reject_unknown_arguments usage)
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    list(JOIN arg_UNPARSED_ARGUMENTS " " arguments)
    _tag_fail("unknown arguments: ${arguments}\nUsage: ${usage}")
  endif()
endfunction()
