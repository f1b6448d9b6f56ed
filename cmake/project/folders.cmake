# The folders of src/ as lists of files, and as targets.
include_guard(GLOBAL)

# The files that match the patterns, relative to src/.
function(_tag_find_sources out)
  set(root "${TorchArchGuard_SOURCE_DIR}/src")
  string(REGEX REPLACE "[][*?]" "[\\0]" literal_root "${root}")
  set(all "")
  foreach(pattern IN LISTS ARGN)
    file(GLOB found CONFIGURE_DEPENDS RELATIVE "${root}" "${literal_root}/${pattern}")
    list(APPEND all ${found})
  endforeach()
  set(${out} "${all}" PARENT_SCOPE)
endfunction()

# Writes one source file that includes every source of these folders. Another platform's file
# compiles to nothing. no_manifest.cpp must stay an object of its own, which the linker can pass over.
function(_tag_write_unity file)
  list(TRANSFORM ARGN APPEND "/*.cpp")
  _tag_find_sources(sources ${ARGN})
  list(FILTER sources EXCLUDE REGEX "/no_manifest\\.cpp$")
  list(TRANSFORM sources REPLACE "(.+)" "#include \"\\1\"\n")
  list(JOIN sources "" text)
  file(CONFIGURE OUTPUT "${file}" CONTENT "@text@" @ONLY)
endfunction()

# Makes the library tag_<last part of folder> from all of a folder but its main.cpp. ARGN names the
# folders that it uses. src/ is on no include path: each library offers its own headers through a
# tree of forwarding ones, so including a header of any other folder fails.
function(tag_add_folder folder)
  cmake_path(GET folder FILENAME name)
  set(offered "${CMAKE_CURRENT_BINARY_DIR}/headers/${name}")
  _tag_find_sources(headers "${folder}/*.hpp" "${folder}/*.inc")
  foreach(header IN LISTS headers)
    set(real "${TorchArchGuard_SOURCE_DIR}/src/${header}")
    file(CONFIGURE OUTPUT "${offered}/${header}" CONTENT "#include \"@real@\"\n" @ONLY)
  endforeach()

  _tag_find_sources(sources "${folder}/*.cpp")
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  set(scope INTERFACE)
  if(sources)
    set(scope PUBLIC)
    add_library(tag_${name} STATIC ${sources})
  else()
    add_library(tag_${name} INTERFACE)
  endif()
  list(TRANSFORM ARGN PREPEND tag_)
  target_include_directories(tag_${name} ${scope} "${offered}")
  target_link_libraries(tag_${name} ${scope} ${ARGN})
  if(sources AND TORCH_ARCH_GUARD_UNITY)
    set_target_properties(tag_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()
endfunction()

# Compiles these targets faster. They are for code that runs once, and not for each byte of an input.
function(tag_optimise_lightly)
  if(TORCH_ARCH_GUARD_UNITY AND NOT MSVC)
    foreach(target IN LISTS ARGN)
      target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
    endforeach()
  endif()
endfunction()
