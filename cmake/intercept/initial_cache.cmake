# The helper gives this to `cmake -C` for a project that surely builds against torch. Such a script
# can only leave cache entries behind, so it leaves one, which the first project() removes again.
if(NOT DEFINED CACHE{CMAKE_PROJECT_INCLUDE_BEFORE} AND NOT CMAKE_VERSION VERSION_LESS 3.24)
  set(CMAKE_PROJECT_INCLUDE_BEFORE "${CMAKE_CURRENT_LIST_DIR}/before_project.cmake" CACHE STRING "")
endif()
