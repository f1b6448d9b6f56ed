# Turns the directories of src/ into lists of files, and into targets.
include_guard(GLOBAL)

# Lists the files that match the patterns, relative to src/. The compiler launcher, and the header
# pruning that only it uses, are left out unless `system` is Linux.
function(_tag_find_sources out system)
  set(root "${TorchArchGuard_SOURCE_DIR}/src")
  string(REGEX REPLACE "[][*?]" "[\\0]" literal_root "${root}")
  set(all "")
  foreach(pattern IN LISTS ARGN)
    file(GLOB found CONFIGURE_DEPENDS RELATIVE "${root}" "${literal_root}/${pattern}")
    list(APPEND all ${found})
  endforeach()
  if(NOT system STREQUAL "Linux")
    list(FILTER all EXCLUDE REGEX "^helper/(launcher|header_pruning)/")
  endif()
  set(${out} "${all}" PARENT_SCOPE)
endfunction()

# Writes one source file that includes all the sources in ARGN. A source that is meant for another
# platform compiles to nothing.
function(_tag_write_unity file)
  list(TRANSFORM ARGN REPLACE "(.+)" "#include \"\\1\"\n")
  list(JOIN ARGN "" text)
  file(CONFIGURE OUTPUT "${file}" CONTENT "@text@" @ONLY)
endfunction()

# Writes the one source file that users' builds compile to get the runtime. no_manifest.cpp must
# stay an object of its own, so that the linker can leave it out of a module that has a manifest.
function(_tag_write_runtime file)
  _tag_find_sources(sources any "runtime/*/*.cpp")
  list(REMOVE_ITEM sources runtime/hook/no_manifest.cpp)
  _tag_write_unity("${file}" ${sources})
endfunction()

# Makes a library from a directory: cli/run becomes tag_cli_run. ARGN names the directories that it
# uses. src/ is on no include path. Each library offers its own headers through a tree of forwarding
# headers instead, so a source that includes a header of any other directory fails to compile.
function(tag_add_directory directory)
  string(REPLACE "/" "_" name "tag_${directory}")
  set(offered "${CMAKE_CURRENT_BINARY_DIR}/headers/${name}")
  _tag_find_sources(headers ${CMAKE_SYSTEM_NAME} "${directory}/*.hpp" "${directory}/*.inc")
  foreach(header IN LISTS headers)
    set(real "${TorchArchGuard_SOURCE_DIR}/src/${header}")
    file(CONFIGURE OUTPUT "${offered}/${header}" CONTENT "#include \"@real@\"\n" @ONLY)
  endforeach()

  _tag_find_sources(sources ${CMAKE_SYSTEM_NAME} "${directory}/*.cpp")
  set(scope INTERFACE)
  if(sources)
    set(scope PUBLIC)
    add_library(${name} STATIC ${sources})
  else()
    add_library(${name} INTERFACE)
  endif()
  list(TRANSFORM ARGN REPLACE "/" "_")
  list(TRANSFORM ARGN PREPEND tag_)
  target_include_directories(${name} ${scope} "${offered}")
  target_link_libraries(${name} ${scope} ${ARGN})
  if(sources AND TORCH_ARCH_GUARD_UNITY)
    set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()
endfunction()

# Compiles these targets faster. They are for code that runs once, and not for each byte of an input.
function(tag_optimise_lightly)
  foreach(target IN LISTS ARGN)
    get_target_property(type ${target} TYPE)
    if(TORCH_ARCH_GUARD_UNITY AND NOT MSVC AND NOT type STREQUAL "INTERFACE_LIBRARY")
      target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
    endif()
  endforeach()
endfunction()
