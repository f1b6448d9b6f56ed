// How the command lines of uv, pip, cmake and build scripts are read under `run`.

#include "builders.hpp"
#include "common/arch_plan/switches.hpp"
#include "common/pyenv/packaging_tools.hpp"
#include "common/pyenv/uv_command.hpp"
#include "helper/intercept/cmake_launcher.hpp"

namespace torch_arch_guard {
namespace {

Strings argv_of(std::string_view line) {
  const std::vector<std::string_view> words = split(line, " ");
  return {words.begin(), words.end()};
}

TEST(CommandLines, UvsOptionsEndWhereTheUsersCommandBegins) {
  const auto python_of = [](std::string_view line) {
    const UvCommand command = parse_uv_command(argv_of(line)).value_or(UvCommand());
    return command.action + ":" + command.value_of({"--python", "-p"});
  };
  EXPECT_EQ(python_of("/bin/uv --directory run pip install -p /e/python ."),
            "pip install:/e/python");
  EXPECT_EQ(python_of("uv -q sync --python=3.9 --python-platform x"), "sync:3.9");
  EXPECT_EQ(python_of("uv run -p3.9 -- x -p 1"), "run:3.9");
  EXPECT_EQ(python_of("uv run --with b python -m x --python logs"), "run:");
  EXPECT_EQ(python_of("uv run --frozen train.py -p 8"), "run:");
  EXPECT_EQ(python_of("pip install uv"), ":");
}

TEST(CommandLines, UvsRequirementsAreNotItsOptionsValues) {
  const auto command = [](std::string_view line) {
    return parse_uv_command(argv_of(line)).value_or(UvCommand());
  };
  EXPECT_THAT(
      command("uv pip install --link-mode copy a -q b --no-binary c -e . d").requirements("."),
      ElementsAre("a", "b", ".", "d"));
  EXPECT_FALSE(command("uv pip install -r a.txt").reads_pipe());
  EXPECT_TRUE(command("uv pip install -r -").reads_pipe());
  EXPECT_TRUE(command("uv pip install --constraint=/dev/fd/63 a").reads_pipe());
}

TEST(CommandLines, AWheelIsForElsewhereUnlessAnInstallerAskedForIt) {
  const auto is_for_elsewhere = [](Pieces lines) {
    std::vector<Strings> ancestors;
    for (const std::string_view line : lines) ancestors.push_back(argv_of(line));
    return makes_wheel_for_elsewhere(ancestors);
  };
  const char* backend = "/e/bin/python /x/_in_process.py build_wheel /tmp/a";
  for (const char* tool :
       {"/e/bin/python3.11 /e/bin/pip3 -q wheel .", "python -I -m pip wheel install",
        "python -mbuild", "python /e/bin/pyproject-build -w", "uv build",
        "python /e/bin/pdm build"}) {
    EXPECT_TRUE(is_for_elsewhere({backend, tool, "bash"})) << tool;
  }
  for (const char* tool : {"python -m pip install wheel", "uv pip install build", "uv sync",
                           "python /x/__pip-runner__.py install --prefix p"}) {
    EXPECT_FALSE(is_for_elsewhere({"python -c code bdist_wheel", tool, "python -m build"})) << tool;
  }
  EXPECT_TRUE(is_for_elsewhere({"cmake ..", "python setup.py -q bdist_wheel", "uv run sh x.sh"}));
  EXPECT_FALSE(is_for_elsewhere({"python setup.py build", "sh ./build", "make bdist_wheel"}));
}

TEST(CommandLines, OnlyAConfigureHasDirectories) {
  const auto directories = [](std::string_view line) {
    const CMakeDirectories found = directories_to_configure(argv_of(line));
    return found.source + "|" + found.build;
  };
  EXPECT_EQ(directories("cmake -G Ninja -D A=1 .."), "..|");
  EXPECT_EQ(directories("cmake -S src -Bout -C first.cmake"), "src|out");
  EXPECT_EQ(directories("cmake --preset a"), ".|");
  for (const char* line : {"cmake", "cmake --build out", "cmake -E touch a", "cmake -DA=1 -P x"}) {
    EXPECT_EQ(directories(line), "|") << line;
  }
}

TEST(CommandLines, SwitchesAreKnownByTheirNames) {
  for (const char* name : {"FORCE_CUDA", "WITH_CUDA", "MMCV_USE_CUDA"}) {
    EXPECT_EQ(kind_of_switch(name), SwitchKind::kGpuCode) << name;
  }
  for (const char* name : {"DONT_USE_CUDA", "BUILD_NO_CUDA", "MAMBA_SKIP_CUDA_BUILD", "cpu-only",
                           "FORCE_ONLY_CPU", "DO_NOT_BUILD_CUDA", "WITHOUT_CUDA"}) {
    EXPECT_EQ(kind_of_switch(name), SwitchKind::kCpuOnly) << name;
  }
  for (const char* name : {"ROCM_FORCE_BUILD", "XPU_FORCE_BUILD", "USE_CUDA_GRAPHS", "CUDA_HOME",
                           "NO_FORCE_BUILD", "TESTS_USE_CUDA", "MISUSE_CUDA"}) {
    EXPECT_EQ(kind_of_switch(name), SwitchKind::kNone) << name;
  }
  EXPECT_EQ(kind_of_switch("MAMBA_FORCE_BUILD"), SwitchKind::kBuild);
}

TEST(CommandLines, AnOptionAsksForABuildWithoutGpuCode) {
  const auto asked = [](std::string_view line) {
    return switch_for_cpu(settings_in(argv_of(line)));
  };
  EXPECT_EQ(asked("cmake -DWITH_CUDA:BOOL=OFF .."), "WITH_CUDA");
  EXPECT_EQ(asked("cmake -D CPU_ONLY=1 .."), "CPU_ONLY");
  EXPECT_EQ(asked("cmake -DWITH_GPU=OFF"), "WITH_GPU");
  EXPECT_EQ(asked("cmake -DUSE_CUDA_GRAPHS=0 -DBUILD_CUDA_EXT=0"), "BUILD_CUDA_EXT");
  EXPECT_EQ(asked("python setup.py install --cpu_only"), "cpu_only");
  EXPECT_EQ(asked("cmake -DWITH_CUDA=ON -DCPU_ONLY=no -DWITH_TESTS=OFF --fresh"), "");
}

}  // namespace
}  // namespace torch_arch_guard
