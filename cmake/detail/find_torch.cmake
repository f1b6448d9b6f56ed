# This file finds the Python and the torch that the build uses.
include_guard(GLOBAL)

# Returns the Python that was named for one of CMake's FindPython modules, or else the Python of the
# active environment or on PATH.
function(_tag_find_python out)
  foreach(name Python_EXECUTABLE Python3_EXECUTABLE PYTHON_EXECUTABLE)
    if(${name})
      set(${out} "${${name}}" PARENT_SCOPE)
      return()
    endif()
  endforeach()
  unset(_tag_python)
  find_program(
    _tag_python
    NAMES python3 python
    NAMES_PER_DIR
    HINTS ${Python_ROOT_DIR} ${Python3_ROOT_DIR}
    ENV VIRTUAL_ENV
    ENV CONDA_PREFIX
    PATH_SUFFIXES bin Scripts NO_CACHE
    NO_CMAKE_PATH
    NO_CMAKE_ENVIRONMENT_PATH
    NO_CMAKE_FIND_ROOT_PATH
  )
  set(${out} "${_tag_python}" PARENT_SCOPE)
endfunction()

# Returns the path of the file to link for the library `name` of the torch in `root`.
function(_tag_torch_library out root name)
  if(WIN32)
    set(${out} "${root}/lib/${name}.lib" PARENT_SCOPE)
  else()
    set(${out} "${root}/lib/lib${name}.so" PARENT_SCOPE)
  endif()
endfunction()

# Returns the directory that holds torch's lib and include directories, or an empty string.
# Importing torch would take seconds, so Python is only asked where the package is.
function(_tag_find_torch out)
  _tag_find_python(python)
  set(directories "")
  set(from_python "")
  if(python AND NOT CMAKE_CROSSCOMPILING)
    set(
      script
      [[
import importlib.util, os, sys
sys.path = [directory for directory in sys.path if directory]
torch = importlib.util.find_spec("torch")
where = list(torch.submodule_search_locations or []) if torch else []
answer = "\ntorch:" + ";".join(where[:1]) + "\nsites:" + ";".join(sys.path) + "\n"
sys.stdout.flush()
sys.stdout.buffer.write(os.fsencode(answer.replace(os.sep, "/")))
]]
    )
    execute_process(
      COMMAND "${python}" -c "${script}"
      OUTPUT_VARIABLE answer
      ERROR_QUIET
      ENCODING UTF8
    )
    if(answer MATCHES "\ntorch:([^\n]*)\nsites:([^\n]*)")
      set(from_python "${CMAKE_MATCH_1}")
      set(directories "${CMAKE_MATCH_2}")
    endif()
  endif()
  set_property(GLOBAL PROPERTY _TAG_SITES "${directories}")

  cmake_path(CONVERT "$ENV{CMAKE_PREFIX_PATH}" TO_CMAKE_PATH_LIST from_environment)
  _tag_escape_brackets(places "${CMAKE_PREFIX_PATH}")
  if(SKBUILD AND from_python)
    # scikit-build-core lists the user's site-packages even where isolation supplies a torch.
    list(FILTER places EXCLUDE REGEX "(site|dist)-packages/?$")
  endif()
  _tag_escape_brackets(further "${from_python};${from_environment}")
  list(APPEND places ${further})
  set(named "")
  foreach(variable Torch_DIR Torch_ROOT ENV)
    if(variable STREQUAL "ENV")
      set(hint "$ENV{Torch_DIR}")
      set(source "The environment variable Torch_DIR")
      set(how_to_unset "")
    else()
      set(hint "${${variable}}")
      set(source ${variable})
      set(how_to_unset " (-U${variable})")
    endif()
    if(hint)
      set(named "${hint}")
      set(places "${hint}")
      break()
    endif()
  endforeach()
  foreach(place IN LISTS places)
    _tag_unescape_brackets(place "${place}")
    # Users may give torch's root, torch.utils.cmake_prefix_path, the directory of
    # TorchConfig.cmake, or the directory that contains torch.
    foreach(relative_root . ../.. ../../.. torch)
      get_filename_component(root "${place}/${relative_root}" ABSOLUTE)
      _tag_torch_library(c10 "${root}" c10)
      if(EXISTS "${c10}" AND EXISTS "${root}/include/ATen")
        set(${out} "${root}" PARENT_SCOPE)
        cmake_path(GET root PARENT_PATH site)
        # NVIDIA's wheels may be installed in the same directory as torch.
        set_property(GLOBAL APPEND PROPERTY _TAG_SITES "${site}")
        return()
      endif()
    endforeach()
  endforeach()
  get_property(unmodified GLOBAL PROPERTY _TAG_UNMODIFIED)
  if(named AND unmodified)
    _tag_note(notice "${CMAKE_SOURCE_DIR} is built as it would be without run, which finds no shared libtorch in ${named}")
  elseif(named)
    _tag_fail(
      "${source} is \"${named}\", but there is no torch there.\nFix: give the share/cmake/Torch directory of a torch, or unset it${how_to_unset}."
    )
  endif()
  set(${out} "" PARENT_SCOPE)
endfunction()
