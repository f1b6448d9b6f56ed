# The build helper passes this file to `cmake -C` for a project that certainly builds against torch.
# Such a script can only set cache entries, so it sets one that makes the first project() include
# before_project.cmake. That file removes the entry again.
if(NOT DEFINED CACHE{CMAKE_PROJECT_INCLUDE_BEFORE} AND NOT CMAKE_VERSION VERSION_LESS 3.24)
  set(CMAKE_PROJECT_INCLUDE_BEFORE "${CMAKE_CURRENT_LIST_DIR}/before_project.cmake" CACHE STRING "")
endif()
