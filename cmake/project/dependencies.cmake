# The command line's libraries: the system's, else the distribution's packages unpacked into the
# build folder, else a pinned release. The second also works where only a package mirror is in reach.
include(FetchContent)

function(tag_unpack_debian_packages root)
  set(packages libcli11-dev libarchive-dev liblz4-dev libzstd-dev)
  set(headers CLI/CLI.hpp archive.h lz4.h zstd.h)
  if(BUILD_TESTING)
    list(APPEND packages libgmock-dev)
    list(APPEND headers gmock/gmock.h)
  endif()
  set(missing "")
  foreach(package header IN ZIP_LISTS packages headers)
    unset(folder)
    find_path(folder ${header} NO_CACHE)
    if(NOT folder)
      list(APPEND missing ${package})
    endif()
  endforeach()
  find_program(apt apt-get NO_CACHE)
  find_program(python python3 NO_CACHE)
  if(missing AND apt AND python AND NOT CMAKE_CROSSCOMPILING)
    list(JOIN missing " " names)
    message(STATUS "Unpacking ${names} into the build folder")
    file(MAKE_DIRECTORY "${root}")
    execute_process(
      COMMAND "${python}" -B -m tools.debian "${root}" ${missing}
      WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    )
  endif()
endfunction()

set(unpacked "${PROJECT_BINARY_DIR}/debian")
list(APPEND CMAKE_PREFIX_PATH "${unpacked}/usr")
tag_unpack_debian_packages("${unpacked}")
file(GLOB unpacked_libraries "${unpacked}/usr/lib/*/*.so.*")
if(unpacked_libraries)
  # The system lacks these, so they are installed too. RPATH, unlike RUNPATH, serves their own needs.
  install(FILES ${unpacked_libraries} DESTINATION lib/torch-arch-guard)
  set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib/torch-arch-guard")
  add_link_options(LINKER:--disable-new-dtags)
endif()

function(tag_fetch name repository tag)
  message(
    STATUS
    "${name} is not installed, so ${tag} is downloaded. Offline, install libcli11-dev, "
    "libarchive-dev, liblz4-dev and libzstd-dev, or pass -DTORCH_ARCH_GUARD_CLI=OFF."
  )
  set(BUILD_SHARED_LIBS OFF)
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
  set(CMAKE_POLICY_VERSION_MINIMUM 3.5)
  # Populated only: added by hand below, so that their install rules stay out of ours.
  FetchContent_Declare(
    ${name}
    GIT_REPOSITORY "https://github.com/${repository}"
    GIT_TAG ${tag}
    GIT_SHALLOW ON
    SOURCE_SUBDIR none
  )
  FetchContent_MakeAvailable(${name})
  FetchContent_GetProperties(${name} SOURCE_DIR source BINARY_DIR binary)
  add_subdirectory("${source}/${ARGN}" "${binary}" EXCLUDE_FROM_ALL)
  set(source "${source}" PARENT_SCOPE)
endfunction()

# Defines tag::<name>, and links it to the system's library if there is one.
function(tag_find_system name header)
  find_path(TAG_${name}_INCLUDE ${header})
  find_library(TAG_${name}_LIBRARY ${name})
  add_library(tag::${name} INTERFACE IMPORTED GLOBAL)
  set(found OFF PARENT_SCOPE)
  if(TAG_${name}_INCLUDE AND TAG_${name}_LIBRARY)
    target_include_directories(tag::${name} INTERFACE "${TAG_${name}_INCLUDE}")
    target_link_libraries(tag::${name} INTERFACE "${TAG_${name}_LIBRARY}")
    set(found ON PARENT_SCOPE)
  endif()
endfunction()

find_package(CLI11 2.1 QUIET)
if(NOT CLI11_FOUND)
  tag_fetch(cli11 CLIUtils/CLI11 v2.1.2)
endif()

enable_language(C)

tag_find_system(zstd zstd.h)
if(NOT found)
  set(ZSTD_BUILD_PROGRAMS OFF)
  set(ZSTD_BUILD_SHARED OFF)
  set(ZSTD_BUILD_TESTS OFF)
  tag_fetch(zstd facebook/zstd v1.5.7 build/cmake)
  target_include_directories(tag::zstd INTERFACE "${source}/lib")
  target_link_libraries(tag::zstd INTERFACE libzstd_static)
endif()

tag_find_system(lz4 lz4.h)
if(NOT found)
  set(LZ4_BUILD_CLI OFF)
  set(LZ4_BUILD_LEGACY_LZ4C OFF)
  tag_fetch(lz4 lz4/lz4 v1.10.0 build/cmake)
  target_link_libraries(tag::lz4 INTERFACE lz4_static)
endif()

tag_find_system(archive archive.h)
if(NOT found)
  # Zips and static archives need zlib and nothing else.
  find_package(ZLIB REQUIRED)
  foreach(
    feature
    ACL
    BZip2
    CAT
    CNG
    CPIO
    EXPAT
    LIBB2
    LIBXML2
    LZ4
    LZMA
    OPENSSL
    PCRE2POSIX
    PCREPOSIX
    TAR
    TEST
    UNZIP
    WERROR
    XATTR
    ZSTD
  )
    set(ENABLE_${feature} OFF CACHE BOOL "")
  endforeach()
  tag_fetch(libarchive libarchive/libarchive v3.7.7)
  target_include_directories(tag::archive INTERFACE "${source}/libarchive")
  target_link_libraries(tag::archive INTERFACE archive_static)
endif()
