#include "cli/files.hpp"

#include "host/process.hpp"
#include "host/python.hpp"
#include "inspect/inventory.hpp"
#include "runtime/support/platform.hpp"

namespace torch_arch_guard::cli {

Inventory read_inputs(const Inputs& inputs, ReadOptions options) {
  std::vector<Strings> packages;
  packages.reserve(inputs.packages.size());
  for (const std::string& name : inputs.packages) {
    packages.push_back(locate_package(inputs.python, name));
  }
  Inventory inventory;
  {
    ProgressBar bar;
    options.progress = [&](const std::string& path, double done) { bar.update(path, done); };
    for (const std::string& pattern : inputs.paths) {
      for (const std::string& path : os::expand_wildcards(pattern)) {
        take_inventory(with_slashes(path), options, inventory);
      }
    }
    for (std::size_t i = 0; i < packages.size(); ++i) {
      std::size_t next = inventory.files.size();
      take_inventory(inputs.packages[i], packages[i], options, inventory);
      for (; next < inventory.files.size(); ++next)
        inventory.files[next].package = inputs.packages[i];
    }
  }
  for (const Unreadable& error : inventory.errors) {
    print_error(printable(concat({error.path, " ", error.cause})));
  }
  return inventory;
}

Json errors_json(const Inventory& inventory) {
  Json errors = Json::array();
  for (const Unreadable& error : inventory.errors) {
    errors.add(Json::object().set("path", error.path).set("error", error.cause));
  }
  return errors;
}

Strings print_common_folder(const Inventory& inventory, Style style) {
  std::string_view folder = inventory.files.empty() ? "" : inventory.files[0].path.c_str();
  for (const Contents& file : inventory.files) {
    while (!folder.empty() && !(ends_with(folder, "/") && starts_with(file.path, folder) &&
                                file.path.size() > folder.size())) {
      folder.remove_suffix(1);
    }
  }
  constexpr std::size_t kWorthFactoring = 20;
  if (folder.size() < kWorthFactoring) folder = "";
  if (!folder.empty()) print_line(concat({"In ", literal(folder, style), "\n"}));
  Strings names;
  for (const Contents& file : inventory.files) names.push_back(file.path.substr(folder.size()));
  return names;
}

void print_problems(const Inventory& inventory, Style style) {
  for (const Contents& file : inventory.files) {
    if (file.manifest_problems.empty()) continue;
    const std::string text =
        concat({file.path,
                ": the manifest disagrees with the fatbins: ", join(file.manifest_problems, "; ")});
    print_line("\n" + literal(text, style));
  }
  if (style != Style::kMarkdown) return;
  for (const Unreadable& error : inventory.errors) {
    print_line("\nUnreadable: " + literal(concat({error.path, " ", error.cause}), style));
  }
}

Colour colour_of(Status status) {
  static constexpr Colour kColours[] = {Colour::kGreen, Colour::kCyan, Colour::kYellow,
                                        Colour::kRed, Colour::kNone};
  return kColours[static_cast<std::size_t>(status)];
}

}  // namespace torch_arch_guard::cli
