#include "helper/launcher/pruned_headers.hpp"

#include <algorithm>
#include <map>

#include "common/util/directories.hpp"
#include "common/util/linux_system.hpp"
#include "common/util/strings.hpp"
#include "helper/header_pruning/comparison.hpp"
#include "helper/header_pruning/device_includes.hpp"
#include "runtime/binary/libtorch.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard::compile {
namespace {

constexpr Version kProved[] = {
#include "common/tables/pruning_versions.inc"
};

bool is_gcc(const lean::Unit& unit) {
  const auto has = [&](const char* macro) { return unit.macros.count(macro) > 0; };
  return has("__GNUC__") && !has("__clang__") && !has("__INTEL_COMPILER") && !has("__NVCOMPILER");
}

bool write_headers(const std::string& directory, const lean::Selection& selection) {
  return std::all_of(selection.headers.begin(), selection.headers.end(), [&](const auto& header) {
    const std::string path = concat({directory, "/", header.first});
    const bool written = write_file(path, header.second);
    make_old(path);
    return written;
  });
}

// The selection rests on reading the source. The preprocessor has the last word.
Way verify(Command command, const std::string& directory, const lean::Unit& full,
           const lean::Selection& selection) {
  command.flags.insert(command.flags.begin(), "-I" + directory);
  const os::Finished pruned = run_compiler(preprocessing(command), false);
  const bool is_same =
      pruned.exit_code == 0 && lean::has_same_code(full, selection, lean::read_unit(pruned.output));
  return is_same ? Way::kLean : Way::kWouldDiffer;
}

}  // namespace

Way first_look(const Command& command, const std::string& torch) {
  const Libtorch found = read_torch_versions(torch);
  if (found.rocm ||
      std::count(std::begin(kProved), std::end(kProved), found.release.version()) == 0) {
    return Way::kUnprovedTorch;
  }
  if (contains(name_of(command.compiler.back()), "clang")) return Way::kUnprovedCompiler;
  // CMake's flag for one. It holds the full headers, whatever the search path says.
  return command.has_flag({"-Winvalid-pch"}) ? Way::kOwnPrecompiled : Way::kLean;
}

LeanHeaders find_lean_headers(const Command& command, const Cache& cache) {
  const os::Finished preprocessed = run_compiler(preprocessing(command), false);
  if (preprocessed.exit_code != 0) return {Way::kNotPreprocessed};
  const lean::Unit unit = lean::read_unit(preprocessed.output);
  if (!is_gcc(unit)) return {Way::kUnprovedCompiler};

  std::map<std::string, std::string> texts;
  const auto read = [&](const std::string& path) -> std::string_view {
    const auto [at, is_new] = texts.try_emplace(path);
    if (is_new) at->second = read_file(path);
    return at->second;
  };
  const lean::Selection selection = lean::select_headers(unit, read);
  LeanHeaders result;
  result.has_cutlass = unit.namespaces.count("cutlass") + unit.namespaces.count("cute") > 0;
  std::string contents;
  for (const auto& [name, text] : selection.headers) append(contents, {name, "\n", text});
  // Neither directories nor most edits change this, so pip's next build remembers a failure too.
  result.failure = "failed-" + digest(contents + name_of(command.source));
  if (selection.kept.empty()) {
    result.way = Way::kNoUmbrella;
  } else if (contents.empty()) {
    result.way = Way::kOwnUmbrella;
  } else if (cache.find(result.failure)) {
    result.way = Way::kFellBack;
  } else if (lean::has_unseen_device_header(unit, read)) {
    result.way = Way::kWouldDiffer;
  }
  if (result.way != Way::kLean) return result;
  result.directory =
      cache
          .store("headers-" + digest(contents),
                 [&](const std::string& directory) { return write_headers(directory, selection); })
          .value_or("");
  result.way =
      result.directory.empty() ? Way::kNoRoom : verify(command, result.directory, unit, selection);
  if (result.way != Way::kLean) return result;
  if (!command.is_nvcc()) result.first = lean::first_header(unit, selection, read);
  const bool lists_system =
      std::count(command.dependency_flags.begin(), command.dependency_flags.end(), "-MD") > 0;
  for (lean::FileId id = 1; result.first && id < unit.files.size(); ++id) {
    const lean::File& file = unit.files[id];
    if (selection.kept[id] && (lists_system || !file.is_system) && os::exists(file.path)) {
      result.below_first.push_back(file.path);
    }
  }
  return result;
}

}  // namespace torch_arch_guard::compile
