# The test projects include this file to find Python and to get add_module().
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)

# Adds an unguarded Python module, built from module.cpp and the sources in ARGN.
function(add_module name)
  python_add_library(${name} MODULE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/module.cpp" ${ARGN})
  target_compile_definitions(${name} PRIVATE MODULE=${name})
endfunction()
