// This file implements the `init` command, which writes a new extension project from the embedded
// templates.

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <map>
#include <system_error>
#include <vector>

#include "cli/commands/commands.hpp"
#include "cli/commands/output.hpp"
#include "cli/commands/project_name.hpp"
#include "common/abi/stable_symbols.hpp"
#include "common/util/process.hpp"
#include "common/util/strings.hpp"
#include "runtime/support/json.hpp"

namespace torch_arch_guard::cli {
namespace {

namespace fs = std::filesystem;

// Template stores one embedded file of a project template.
struct Template {
  std::string_view kind;  ///< the template's directory in templates/
  std::string_view path;  ///< the file's path, in which NAME stands for the project's name
  std::string_view text;  ///< the file's contents, in which @name@ stands for the project's name
};

constexpr Template kTemplates[] = {
#include "project_templates.inc"
};

using Files = std::map<std::string, std::string>;

// Adds the files of the template `kind` to `files`. Each replaces any earlier file with the same
// path, and an empty template file removes that path.
void add_templates(std::string_view kind, const std::string& name, Files& files) {
  for (const Template& file : kTemplates) {
    if (file.kind != kind) continue;
    std::string text = replaced(std::string(file.text), "@name@", name);
    text = replaced(text, "@oldest_torch@", to_string(kUsualOldestTorch));
    text = replaced(text, "@oldest_python@", decimal(kUsualOldestPython.minor));
    const std::string path = concat({name, "/", replaced(std::string(file.path), "NAME", name)});
    files[path] = text;
    if (text.empty()) files.erase(path);
  }
}

Files project_files(const InitOptions& options) {
  Files files;
  add_templates("project", options.name, files);
  if (options.stable_abi) add_templates("stable_abi", options.name, files);
  return files;
}

// Creates a new file and its parent directories, and returns the error, if any. Each directory and
// file that it creates is appended to `made`.
std::error_code create_file(const std::string& path, const std::string& text,
                            std::vector<fs::path>& made) {
  std::error_code error;
  fs::path directory;
  for (const fs::path& part : fs::path(path).parent_path()) {
    directory /= part;
    if (fs::create_directory(directory, error)) made.push_back(directory);
    if (error) return error;
  }
  std::FILE* file = os::create_new_file(path);
  if (file != nullptr) made.emplace_back(path);
  const bool written = file != nullptr && std::fputs(text.c_str(), file) >= 0;
  if (file != nullptr && std::fclose(file) == 0 && written) return {};
  return {errno, std::generic_category()};
}

void create_all_or_none(const Files& files) {
  std::vector<fs::path> made;
  for (const auto& [path, text] : files) {
    const std::error_code error = create_file(path, text, made);
    if (!error) continue;
    for (std::error_code ignored; !made.empty(); made.pop_back()) fs::remove(made.back(), ignored);
    fail({quote(path), " cannot be written: ", error.message(),
          ".\nFix: run init in a directory that you can write to, or choose another name."});
  }
}

}  // namespace

int run_init(const InitOptions& options, Style style) {
  const std::string& name = options.name;
  check_project_name(name);
  const Files files = project_files(options);
  Strings paths;
  for (const auto& file : files) {
    paths.push_back(file.first);
    for (fs::path part = paths.back(); !part.empty(); part = part.parent_path()) {
      std::error_code ignored;
      const bool is_usable_directory = part != paths.back() && fs::is_directory(part, ignored);
      if (is_usable_directory || !fs::exists(fs::symlink_status(part, ignored))) continue;
      fail({quote(part.generic_string()), " exists already, so nothing was written.\n",
            "Fix: choose another name, or run init in another directory."});
    }
  }
  create_all_or_none(files);

  if (style == Style::kJson) {
    print_line(Json::object().set("name", name).set("files", paths).dump(true));
    return kFine;
  }
  print_line(concat({"Wrote\n  ", join(paths, "\n  "),
                     "\nWith torch and an nvcc installed, build and test it:",
                     "\n  pip install scikit-build-core cmake ninja pytest",
                     "\n  pip install --no-build-isolation -v ./", name, "\n  pytest ", name}));
  return kFine;
}

}  // namespace torch_arch_guard::cli
