// These tests check how the launcher parses and rewrites compiler command lines.
#include "helper/launcher/command.hpp"

#include <utility>

#include <gtest/gtest.h>

namespace torch_arch_guard::compile {
namespace {

Strings argv_of(std::string_view line) {
  const std::vector<std::string_view> argv = split(line, " ");
  return {argv.begin(), argv.end()};
}

Command command_of(std::string_view line) {
  return parse_command({}, argv_of(line)).value_or(Command());
}

TEST(Command, KeepsEveryFlagInItsOrder) {
  const Command command =
      command_of("ccache c++ -MMD -MF a.d -Ione -c a.cpp -o a.o -O2 -Xpreprocessor -MD -Itwo");
  EXPECT_EQ(join(command.argv(), " "),
            "ccache c++ -Ione -O2 -Xpreprocessor -MD -Itwo -MMD -MF a.d -c a.cpp -o a.o");
  EXPECT_TRUE(command.is_cached());
  EXPECT_FALSE(command.is_nvcc());
  EXPECT_FALSE(command_of("/nvcc/ccache/g++ -c a.cpp -o a.o").is_nvcc());
}

TEST(Command, ParsesOnlyCommandsThatCompileOneSourceToOneObject) {
  for (const char* line : {"c++ a.o -o a", "c++ -E -c a.cpp -o a.ii", "c++ -c a.cpp", "c++ @flags",
                           "c++ -c a.cpp -c b.cpp -o a.o", "c++ -c a.c -x c++ -o a.o",
                           "nvcc -ptx -c a.cu -o a.ptx", "-c a.cpp -o a.o"}) {
    EXPECT_FALSE(parse_command({}, argv_of(line))) << line;
  }
}

TEST(Command, NvccPreprocessesWithoutItsArchs) {
  const Command command = command_of(
      "nvcc -gencode arch=compute_80,code=sm_80 -gencode=arch=compute_80,code=compute_80 "
      "-gencode=arch=compute_90,code=sm_90 -DX -c a.cu -o a.o");
  EXPECT_EQ(join(preprocess_command(command), " "),
            "nvcc -DX -E -Xcompiler -dD,-dI,-U__CUDA_ARCH__ a.cu");
  EXPECT_EQ(count_archs(command), 2);
}

TEST(Command, ReadsTheThreadsFlag) {
  const std::pair<const char*, int> rows[] = {
      {"-O2", 0}, {"-t4", 4}, {"--threads 3", 3}, {"--threads=0", 16}, {"-time -", 0}};
  for (const auto& [flags, threads] : rows) {
    EXPECT_EQ(requested_threads(command_of(concat({"nvcc -c a.cu -o a.o ", flags})), 16), threads);
  }
}

TEST(Command, CountsWhatNvccTakesFromItsVariables) {
  Command command = command_of("nvcc -gencode=arch=compute_80,code=sm_80 -c a.cu -o a.o");
  command.prepended_flags = {"-t", "2", "-gencode=arch=compute_90,code=sm_90"};
  EXPECT_EQ(requested_threads(command, 16), 2);
  EXPECT_EQ(count_archs(command), 2);
  command.appended_flags = {"--threads=4"};
  EXPECT_EQ(requested_threads(command, 16), 4);
}

TEST(Command, ReplacesOnlyWholeDirectoriesInPaths) {
  Command command = command_of("c++ -I/p -I/pq -isystem /p/x -DP=/p -c /p/a.cpp -o a.o");
  replace_path_prefix(command, "/p", "..");
  EXPECT_EQ(join(command.argv(), " "), "c++ -I.. -I/pq -isystem ../x -DP=/p -c ../a.cpp -o a.o");
}

}  // namespace
}  // namespace torch_arch_guard::compile
