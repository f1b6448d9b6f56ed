find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)

# An unguarded module in the plain C API.
function(add_module name)
  python_add_library(${name} MODULE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/module.cpp" ${ARGN})
  target_compile_definitions(${name} PRIVATE MODULE=${name})
endfunction()
