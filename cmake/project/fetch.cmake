# Gets third-party sources: those on disk, else the pinned releases, else apt's. As a script:
#   cmake -DTORCH_ARCH_GUARD_LIBRARY_SOURCES=<directory> "-DPACKAGES=lz4;zlib" -P fetch.cmake
cmake_policy(VERSION 3.24...4.1)
include("${CMAKE_CURRENT_LIST_DIR}/releases.cmake")

set(
  TORCH_ARCH_GUARD_LIBRARY_SOURCES
  "${CMAKE_BINARY_DIR}/sources"
  CACHE PATH
  "Holds third-party sources, each in a directory named as Debian's source package"
)

# Unpacks the tarball as `directory`, which appears whole or not at all.
function(tag_unpack_release tarball directory url expected)
  file(SHA256 "${tarball}" actual)
  if(NOT actual STREQUAL expected)
    file(REMOVE "${tarball}")
    message(
      FATAL_ERROR
      "A download is not the pinned release, and was deleted.\n"
      "  URL              ${url}\n"
      "  expected SHA-256 ${expected}\n"
      "  actual SHA-256   ${actual}\n"
      "Fix: check for a proxy that alters downloads, or unpack a copy that you trust as\n"
      "  ${directory}"
    )
  endif()
  file(REMOVE_RECURSE "${directory}.part")
  file(ARCHIVE_EXTRACT INPUT "${tarball}" DESTINATION "${directory}.part")
  string(REGEX REPLACE "[[*?]" "[\\0]" literal "${directory}.part")
  file(GLOB top "${literal}/*")
  file(RENAME "${top}" "${directory}")
  file(REMOVE_RECURSE "${directory}.part" "${tarball}")
endfunction()

function(tag_download_releases root)
  foreach(package IN LISTS ARGN)
    list(POP_FRONT tag_release_${package} url sha256)
    set(tarball "${root}/${package}.download")
    message(STATUS "Downloading ${url}")
    # Only TIMEOUT limits connecting, and it would cut a slow download short. So: one byte first.
    file(DOWNLOAD "${url}" RANGE_START 0 RANGE_END 0 TIMEOUT 10 STATUS status)
    if(status MATCHES "^0;")
      file(DOWNLOAD "${url}" "${tarball}" INACTIVITY_TIMEOUT 10 STATUS status)
    endif()
    list(POP_FRONT status code)
    if(code EQUAL 0)
      tag_unpack_release("${tarball}" "${root}/${package}" "${url}" ${sha256})
    else()
      message(STATUS "Downloading ${url} - failed: ${status}")
      file(REMOVE "${tarball}")
    endif()
    if(code EQUAL 28) # curl's timeout, which the others would wait for too
      return()
    endif()
  endforeach()
endfunction()

# For a machine that reaches nothing but package mirrors. It needs no root.
function(tag_unpack_from_apt root)
  find_program(apt apt-get NO_CACHE NO_CMAKE_FIND_ROOT_PATH)
  find_program(python python3 NO_CACHE NO_CMAKE_FIND_ROOT_PATH)
  if(ARGN AND apt AND python)
    list(JOIN ARGN " " names)
    message(STATUS "Taking the distribution's sources from apt instead: ${names}")
    execute_process(
      COMMAND "${python}" -B -m tools.debian "${root}" ${ARGN}
      WORKING_DIRECTORY "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../.."
    )
  endif()
endfunction()

# Sets <package>_source for each package on disk, and `missing` to the others.
macro(tag_locate_sources)
  set(missing "")
  foreach(package ${ARGN})
    if(IS_DIRECTORY "${root}/${package}")
      set(${package}_source "${root}/${package}" PARENT_SCOPE)
    elseif(IS_DIRECTORY "${carried}/${package}")
      set(${package}_source "${carried}/${package}" PARENT_SCOPE)
    else()
      list(APPEND missing ${package})
    endif()
  endforeach()
endmacro()

# Sets <package>_source for each package of releases.cmake that is named.
function(tag_fetch_sources)
  cmake_path(ABSOLUTE_PATH TORCH_ARCH_GUARD_LIBRARY_SOURCES OUTPUT_VARIABLE root)
  # Only the source distribution has this directory.
  cmake_path(SET carried NORMALIZE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../third_party")
  tag_locate_sources(${ARGN})
  if(NOT FETCHCONTENT_FULLY_DISCONNECTED)
    tag_download_releases("${root}" ${missing})
    tag_locate_sources(${missing})
    tag_unpack_from_apt("${root}" ${missing})
    tag_locate_sources(${missing})
  endif()

  set(table "")
  foreach(package IN LISTS missing)
    list(GET tag_release_${package} 0 url)
    string(APPEND table "  ${url} as ${package}\n")
  endforeach()
  if(missing)
    message(
      FATAL_ERROR
      "Some third-party sources are not on disk, and were not fetched.\n"
      "Fix: unpack these in a directory, and pass -DTORCH_ARCH_GUARD_LIBRARY_SOURCES=<directory>:\n"
      "${table}"
      "Or install the development packages of CLI11, libarchive, LZ4 and zstd (for the tests, "
      "GoogleMock), with -DTORCH_ARCH_GUARD_STATIC=OFF. Or leave out the command line, with "
      "-DTORCH_ARCH_GUARD_CLI=OFF."
    )
  endif()
endfunction()

if(CMAKE_SCRIPT_MODE_FILE STREQUAL CMAKE_CURRENT_LIST_FILE)
  tag_fetch_sources(${PACKAGES})
endif()
