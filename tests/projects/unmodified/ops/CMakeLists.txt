# This subdirectory has the module. It adds a global arch flag, as find_package(Torch) does.
string(APPEND CMAKE_CUDA_FLAGS " -gencode arch=compute_75,code=sm_75")

python_add_library(ops MODULE WITH_SOABI ../module.cpp ../kernel.cu)
target_compile_definitions(ops PRIVATE MODULE=ops)
target_include_directories(ops PRIVATE "${torch}/include")
target_link_libraries(ops PRIVATE "${torch}/lib/libc10.so")
install(TARGETS ops DESTINATION .)
if(STEER)
  set_source_files_properties(
    ../kernel.cu
    PROPERTIES COMPILE_OPTIONS -gencode=arch=compute_90a,code=sm_90a
  )
  set_target_properties(ops PROPERTIES CUDA_ARCHITECTURES OFF)
endif()

add_library(bystander SHARED ../kernel.cu)
set_target_properties(bystander PROPERTIES CUDA_ARCHITECTURES OFF)
