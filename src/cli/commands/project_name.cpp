#include "cli/commands/project_name.hpp"

#include <algorithm>
#include <string_view>

#include "runtime/support/text.hpp"

namespace torch_arch_guard {
namespace {

constexpr std::string_view kTakenNames = " "
#include "common/tables/taken_names.inc"
    ;

std::string usable_name(std::string name) {
  std::replace_if(name.begin(), name.end(), [](char c) { return !is_alphanumeric(c); }, '_');
  name = trim(name, "_");
  if (name.empty()) return "my_ops";
  return is_digit(name[0]) || contains(kTakenNames, concat({" ", name, " "})) ? "my_" + name : name;
}

}  // namespace

void check_project_name(const std::string& name) {
  const std::string usable = usable_name(name);
  if (usable == name) return;
  const bool taken = usable == "my_" + name && !is_digit(name[0]);
  fail({"the name ", quote(name),
        taken ? " is taken by Python, torch or a build tool."
              : " is not an identifier that can name a package: use ASCII letters, digits and inner"
                " underscores, starting with a letter.",
        "\nFix: torch-arch-guard init ", usable});
}

}  // namespace torch_arch_guard
