include(../cmake/detail/sources.cmake)
_tag_runtime_sources(runtime_sources)
_tag_planner_sources(planner_sources)
find_package(Threads REQUIRED)

add_library(tag_core STATIC ${runtime_sources} ${planner_sources} guard/no_manifest.cpp)
target_include_directories(tag_core PUBLIC . include)
target_link_libraries(tag_core PUBLIC ${CMAKE_DL_LIBS} Threads::Threads)

add_executable(
  torch-arch-guard-configure
  configure/main.cpp
  configure/plan_target.cpp
  configure/protocol.cpp
  configure/survey.cpp
)
target_link_libraries(torch-arch-guard-configure PRIVATE tag_core)
