# Gets third-party code. apt comes first: it also works where only a package mirror is in reach.
include_guard(GLOBAL)
include(FetchContent)

# Unpacks the `binaries` or `sources` of packages into `root`, without root. Does nothing without apt.
function(tag_unpack_from_apt kind root)
  find_program(apt apt-get NO_CACHE NO_CMAKE_FIND_ROOT_PATH)
  find_program(python python3 NO_CACHE NO_CMAKE_FIND_ROOT_PATH)
  if(apt AND python)
    list(JOIN ARGN " " names)
    message(STATUS "Unpacking the ${kind} of ${names} into ${root}")
    file(MAKE_DIRECTORY "${root}")
    execute_process(
      COMMAND "${python}" -B -m tools.debian ${kind} "${root}" ${ARGN}
      WORKING_DIRECTORY "${TorchArchGuard_SOURCE_DIR}"
    )
  endif()
endfunction()

set(
  TORCH_ARCH_GUARD_LIBRARY_SOURCES
  "${PROJECT_BINARY_DIR}/sources"
  CACHE PATH
  "Holds third-party sources, each in a folder named as Debian's source package"
)

# Sets <package>_source for each argument, which is "<package> <GitHub repository> <release>".
function(tag_fetch_sources)
  set(root "${TORCH_ARCH_GUARD_LIBRARY_SOURCES}")
  set(missing "")
  foreach(row IN LISTS ARGN)
    string(REGEX MATCH "^[^ ]+" package "${row}")
    if(NOT IS_DIRECTORY "${root}/${package}")
      list(APPEND missing ${package})
    endif()
  endforeach()
  if(missing)
    tag_unpack_from_apt(sources "${root}" ${missing})
  endif()

  foreach(row IN LISTS ARGN)
    separate_arguments(row)
    list(POP_FRONT row package repository release)
    set(source "${root}/${package}")
    if(NOT IS_DIRECTORY "${source}")
      message(
        STATUS
        "Downloading ${repository} ${release} from GitHub. Offline, unpack it as ${source}, or "
        "pass -DTORCH_ARCH_GUARD_CLI=OFF."
      )
      # With no such subdirectory it is only downloaded.
      FetchContent_Declare(
        ${package}
        GIT_REPOSITORY "https://github.com/${repository}"
        GIT_TAG ${release}
        GIT_SHALLOW ON
        SOURCE_SUBDIR none
      )
      FetchContent_MakeAvailable(${package})
      FetchContent_GetProperties(${package} SOURCE_DIR source)
    endif()
    set(${package}_source "${source}" PARENT_SCOPE)
  endforeach()
endfunction()
