// These tests cover how a build recognises the packaging tool that started it.

#include "common/pyenv/packaging_tools.hpp"

#include <string_view>
#include <vector>

#include "argv.hpp"
#include "builders.hpp"

namespace torch_arch_guard {
namespace {

TEST(PackagingTools, AWheelIsForOtherMachinesUnlessAnInstallerAskedForIt) {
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

}  // namespace
}  // namespace torch_arch_guard
