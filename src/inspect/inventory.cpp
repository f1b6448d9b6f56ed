#include "inspect/inventory.hpp"

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <set>
#include <utility>

#include "host/paths.hpp"
#include "inspect/container.hpp"
#include "inspect/read_binary.hpp"

namespace torch_arch_guard {
namespace {

namespace fs = std::filesystem;

class Walker {
 public:
  Walker(const ReadOptions& options, Inventory& inventory)
      : options_(options),
        inventory_(inventory),
        entries_before_(inventory.files.size() + inventory.errors.size()) {}

  void named_file(Source& file, const std::string& path) {
    Budget budget(file.size());
    guarded(path, [&] { read(file, format_of_named(file), path, budget, 0); });
  }

  // Follows links, but visits nothing twice. Passes over FIFOs, devices and dangling links.
  void met_path(const fs::path& path) {
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (error == std::errc::permission_denied) unreadable(path, error);
    const bool folder = fs::is_directory(status);
    const std::string name = os::to_text(path);
    if (!folder && (!fs::is_regular_file(status) || is_plainly_text(name))) return;
    const fs::path real = fs::canonical(path, error);
    if (!seen_.insert(error ? path : real).second) return;
    if (folder) {
      met_folder(path);
      return;
    }
    guarded(name, [&] {
      FileSource file(name);
      Budget budget(file.size());
      read(file, format_of_met(file, os::to_text(path.filename())), name, budget, 0);
    });
  }

  template <typename Action>
  void guarded(const std::string& path, Action action) {
    try {
      action();
    } catch (const std::bad_alloc&) {
      inventory_.errors.push_back({path, "needs more memory than there is"});
    } catch (const std::runtime_error& error) {
      inventory_.errors.push_back({path, error.what()});
    }
  }

  void note_if_nothing_found(const std::string& path) {
    if (inventory_.files.size() + inventory_.errors.size() > entries_before_) return;
    inventory_.files.emplace_back().path = path;
  }

 private:
  void unreadable(const fs::path& path, const std::error_code& error) {
    inventory_.errors.push_back({os::to_text(path), "cannot be opened: " + error.message()});
  }

  void met_folder(const fs::path& folder) {
    std::error_code error;
    // Real files come before links to them, so that they are reported under their own names.
    std::vector<std::pair<bool, fs::path>> children;
    for (fs::directory_iterator at(folder, error); !error && at != fs::end(at);
         at.increment(error)) {
      std::error_code ignored;
      children.emplace_back(at->is_symlink(ignored), at->path());
    }
    if (error) unreadable(folder, error);
    std::sort(children.begin(), children.end());
    for (const auto& child : children) met_path(child.second);
  }

  void read(Source& file, Format format, const std::string& path, Budget& budget, int depth) {
    if (format == Format::kOther) return;
    if (format == Format::kZip) {
      read_zip(file, path, budget, depth + 1);
      return;
    }
    Contents contents = read_code(file, format, budget, depth);
    contents.path = path;
    if (!contents.units.empty() || contents.manifest)
      inventory_.files.push_back(std::move(contents));
  }

  static void require_shallow(int depth) {
    if (depth <= kDeepestNesting) return;
    fail({"is refused: archives are nested deeper than the limit of ", decimal(kDeepestNesting)});
  }

  void read_zip(Source& zip, const std::string& path, Budget& budget, int depth) {
    require_shallow(depth);
    MemberVisitor visitor;
    visitor.visit = [&](const std::string& name, Source& member) {
      if (is_plainly_text(name)) return;
      const std::string member_path = concat({path, "/", name});
      guarded(member_path,
              [&] { read(member, format_of_met(member, name), member_path, budget, depth); });
      budget.require(kSmallestUsefulBudget);
    };
    if (depth == 1 && options_.progress) {
      visitor.progress = [&](double fraction) { options_.progress(path, fraction); };
    }
    for_each_member(zip, Format::kZip, budget, visitor);
  }

  // A static archive is one library, so its members make one entry.
  Contents read_code(Source& file, Format format, Budget& budget, int depth) {
    if (format != Format::kArchive) return read_binary(file, format, options_, budget);
    require_shallow(depth + 1);
    Contents whole;
    MemberVisitor visitor;
    visitor.visit = [&](const std::string& name, Source& member) {
      try {
        const Format inner = format_of_met(member, name);
        if (inner == Format::kOther || inner == Format::kZip) return;
        std::vector<CodeUnit> units = read_code(member, inner, budget, depth + 1).units;
        std::move(units.begin(), units.end(), std::back_inserter(whole.units));
      } catch (const Error& error) {
        fail({"has a member ", quote(name), " that ", error.what()});
      }
    };
    for_each_member(file, format, budget, visitor);
    return whole;
  }

  // Past this, the remaining members would each fail with the same line.
  static constexpr std::uint64_t kSmallestUsefulBudget = 1U << 20U;

  const ReadOptions& options_;
  Inventory& inventory_;
  std::size_t entries_before_;
  std::set<fs::path> seen_;
};

}  // namespace

void take_inventory(Source& file, const std::string& path, const ReadOptions& options,
                    Inventory& inventory) {
  Walker walker(options, inventory);
  walker.named_file(file, path);
  walker.note_if_nothing_found(path);
}

void take_inventory(const std::string& name, const Strings& paths, const ReadOptions& options,
                    Inventory& inventory) {
  Walker walker(options, inventory);
  for (const std::string& path : paths) walker.met_path(os::to_path(path));
  walker.note_if_nothing_found(name);
}

void take_inventory(const std::string& path, const ReadOptions& options, Inventory& inventory) {
  std::error_code ignored;
  if (fs::is_directory(os::to_path(path), ignored)) {
    take_inventory(path, Strings{path}, options, inventory);
    return;
  }
  Walker(options, inventory).guarded(path, [&] {
    FileSource file(path);
    take_inventory(file, path, options, inventory);
  });
}

}  // namespace torch_arch_guard
