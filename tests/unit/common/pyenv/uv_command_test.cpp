// These tests cover how uv's command line is parsed.

#include "common/pyenv/uv_command.hpp"

#include <string_view>

#include "argv.hpp"
#include "builders.hpp"

namespace torch_arch_guard {
namespace {

TEST(UvCommand, OptionsEndWhereTheUsersCommandBegins) {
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

TEST(UvCommand, OptionValuesAreNotRequirements) {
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

}  // namespace
}  // namespace torch_arch_guard
