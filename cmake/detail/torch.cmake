# This file defines imported targets for torch. torch's own CMake package is never loaded, because
# it rewrites the project's CUDA flags and requires libraries that a toolkit from wheels or conda
# lacks.
include_guard(GLOBAL)
include("${CMAKE_CURRENT_LIST_DIR}/find_torch.cmake")

function(_tag_cuda_includes out)
  set(directories "")
  get_property(subdirectory GLOBAL PROPERTY _TAG_HEADER_SUBDIRECTORY)
  foreach(directory IN LISTS CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES)
    list(APPEND directories "${directory}" "${directory}/${subdirectory}")
  endforeach()
  get_property(from_wheels GLOBAL PROPERTY _TAG_TORCH_WHEEL_INCLUDES)
  list(APPEND directories ${from_wheels})
  set(existing "")
  foreach(directory IN LISTS directories)
    if(IS_DIRECTORY "${directory}")
      list(APPEND existing "${directory}")
    endif()
  endforeach()
  set(${out} "${existing}" PARENT_SCOPE)
endfunction()

# Adds the MSVC options that torch's own CMake package and torch.utils.cpp_extension use.
function(_tag_add_msvc_options torch root)
  set(host /EHsc /bigobj /utf-8)
  # These warnings are about standard library members in torch's exported classes, and are harmless.
  list(APPEND host /wd4251 /wd4275)
  # nvcc also gets /Zc:preprocessor, because CUDA 13.2's headers require the conforming
  # preprocessor.
  list(JOIN host "$<COMMA>" for_nvcc)
  target_compile_options(
    ${torch}
    INTERFACE
      "$<$<COMPILE_LANGUAGE:CXX>:/permissive-;${host}>"
      "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=${for_nvcc}$<COMMA>/Zc:preprocessor>"
  )
  # Loading torch_cuda.dll registers the CUDA backend. The linker would drop the DLL if nothing used
  # it, so one of its symbols is referenced.
  if(EXISTS "${root}/lib/torch_cuda.lib")
    target_link_options(${torch} INTERFACE "$<HOST_LINK:/INCLUDE:?warp_size@cuda@at@@YAHXZ>")
  endif()
endfunction()

# Defines TorchArchGuard::torch and TorchArchGuard::torch_python, if there is a torch.
function(_tag_add_torch)
  get_property(root GLOBAL PROPERTY _TAG_TORCH)
  if(NOT root OR TARGET TorchArchGuard::torch)
    return()
  endif()
  get_property(standard GLOBAL PROPERTY _TAG_TORCH_STANDARD)
  get_property(definitions GLOBAL PROPERTY _TAG_TORCH_DEFINITIONS)
  _tag_cuda_includes(cuda_includes)

  set(torch TorchArchGuard::torch)
  add_library(${torch} INTERFACE IMPORTED GLOBAL)
  target_include_directories(
    ${torch}
    INTERFACE "${root}/include" "${root}/include/torch/csrc/api/include" ${cuda_includes}
  )
  target_compile_features(${torch} INTERFACE cxx_std_${standard})
  if(CMAKE_CUDA_COMPILER_LOADED)
    if("cuda_std_${standard}" IN_LIST CMAKE_CUDA_COMPILE_FEATURES)
      target_compile_features(${torch} INTERFACE cuda_std_${standard})
    else()
      # The flag is passed directly, because CMake 3.24 does not know that nvcc supports C++20.
      target_compile_options(${torch} INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:-std=c++${standard}>")
    endif()
  endif()
  target_compile_definitions(${torch} INTERFACE ${definitions})
  # torch.utils.cpp_extension defines these macros, because c10::Half's operators conflict with
  # CUDA's. CMake puts definitions before options, so a project's -U can undo them, as it can in a
  # setup.py.
  foreach(name HALF_OPERATORS HALF_CONVERSIONS HALF2_OPERATORS BFLOAT16_CONVERSIONS)
    target_compile_definitions(${torch} INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:__CUDA_NO_${name}__>")
  endforeach()
  target_compile_options(${torch} INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>")

  set(libraries "")
  get_property(names GLOBAL PROPERTY _TAG_TORCH_LIBRARIES)
  # torch_python gets a target of its own below.
  list(REMOVE_ITEM names torch_python)
  foreach(name IN LISTS names)
    _tag_torch_library(library "${root}" ${name})
    if(EXISTS "${library}")
      list(APPEND libraries "${library}")
    endif()
  endforeach()
  if(WIN32)
    target_link_libraries(${torch} INTERFACE ${libraries})
  else()
    # Loading libtorch_cuda registers the CUDA backend, so it is linked even if no symbol in it is
    # used.
    target_link_libraries(
      ${torch}
      INTERFACE -Wl,--push-state,--no-as-needed ${libraries} -Wl,--pop-state
    )
    # Without this option, linking a program would fail unless the linker could find every library
    # that libtorch loads at run time.
    target_link_options(${torch} INTERFACE "$<HOST_LINK:LINKER:--allow-shlib-undefined>")
  endif()
  if(MSVC)
    _tag_add_msvc_options(${torch} "${root}")
  endif()

  get_property(library GLOBAL PROPERTY _TAG_TORCH_PYTHON)
  get_property(definitions GLOBAL PROPERTY _TAG_TORCH_PYTHON_DEFINITIONS)
  if(library)
    add_library(TorchArchGuard::torch_python INTERFACE IMPORTED GLOBAL)
    target_link_libraries(TorchArchGuard::torch_python INTERFACE "${library}" ${torch})
    target_compile_definitions(TorchArchGuard::torch_python INTERFACE ${definitions})
  endif()

  # Setting Torch_DIR makes a later find_package(Torch) find the same torch.
  if(NOT Torch_DIR)
    set(Torch_DIR "${root}/share/cmake/Torch" PARENT_SCOPE)
  endif()
endfunction()
