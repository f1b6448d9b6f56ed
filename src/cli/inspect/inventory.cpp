#include "cli/inspect/inventory.hpp"

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <set>
#include <system_error>
#include <utility>

#include "cli/inspect/unpacker.hpp"
#include "common/util/paths.hpp"

namespace torch_arch_guard {
namespace {

namespace fs = std::filesystem;

// Walker reads the files and directories of one input.
class Walker {
 public:
  explicit Walker(const ReadOptions& options) : options_(options) {}

  void read_named_file(Source& file, const std::string& path) {
    Unpacker(file, options_, owners_, found_).read_named(path);
  }

  // Reads a file, or a directory recursively. It follows symbolic links but visits nothing twice,
  // and it skips FIFOs, devices and dangling links.
  void visit_path(const fs::path& path) {
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (error == std::errc::permission_denied) record_open_error(path, error);
    const bool directory = fs::is_directory(status);
    const std::string name = os::to_text(path);
    owners_.record_path(name);
    const std::string in_image = image_ == nullptr ? name : name.substr(image_->prefix_length);
    if (image_ != nullptr && ends_with(name, "/layer.tar") && fs::is_symlink(path, error)) {
      image_->layers.record_symlink(in_image, os::to_text(fs::read_symlink(path, error)));
      if (in_image != image_->layers.resolved(in_image)) return;
    }
    const bool is_skipped = has_text_extension(name) && in_image != "manifest.json";
    if (!directory && (!fs::is_regular_file(status) || is_skipped)) return;
    const fs::path real = fs::canonical(path, error);
    if (!seen_.insert(error ? path : real).second) return;
    if (directory) {
      visit_directory(path);
      return;
    }
    record_failure(name, found_.errors, [&] {
      FileSource file(name);
      ImageLayers* layers = image_ == nullptr ? nullptr : &image_->layers;
      if (layers != nullptr) layers->record_member(in_image, file);
      Unpacker(file, options_, owners_, found_).read_discovered(name, in_image, layers);
    });
  }

  // Moves the results into `inventory`. An input without GPU code gets an empty entry only if it
  // was read completely.
  void move_results_to(const std::string& input, Inventory& inventory) {
    const auto is_unsupported_binary = [](const Unreadable& one) {
      return one.is_unsupported_binary;
    };
    if (found_.files.empty() && found_.errors.empty()) {
      if (found_.without_code.size() == 1 && found_.without_code[0].path == input) {
        found_.files.swap(found_.without_code);
      } else if (found_.unread.empty()) {
        found_.files.emplace_back().path = input;
      }
      if (!std::all_of(found_.unread.begin(), found_.unread.end(), is_unsupported_binary)) {
        found_.errors.push_back({input, "may hold CUDA code only in what was not read"});
      }
    }
    if (found_.errors.empty()) inventory.inputs.push_back(input);
    for (Contents& file : found_.files) {
      file.input = input;
      file.owner = owners_.of(file);
      inventory.files.push_back(std::move(file));
    }
    for (Contents& file : found_.without_code) inventory.without_code.push_back(std::move(file));
    inventory.errors.insert(inventory.errors.end(), found_.errors.begin(), found_.errors.end());
    inventory.unread.insert(inventory.unread.end(), found_.unread.begin(), found_.unread.end());
    inventory.wheels.insert(inventory.wheels.end(), found_.wheels.begin(), found_.wheels.end());
  }

 private:
  // ImageDirectory stores the layers of a directory that may be an OCI image layout, or an unpacked
  // `docker save` archive.
  struct ImageDirectory {
    std::size_t prefix_length = 0;
    ImageLayers layers = {};
  };

  void record_open_error(const fs::path& path, const std::error_code& error) {
    found_.errors.push_back({os::to_text(path), "cannot be opened: " + error.message()});
  }

  void visit_directory(const fs::path& directory) {
    std::error_code error;
    // A directory's real files are visited before its symbolic links, so that a file is reported
    // under its own name and not under a link's.
    std::vector<std::pair<bool, fs::path>> children;
    for (fs::directory_iterator at(directory, error); !error && at != fs::end(at);
         at.increment(error)) {
      std::error_code ignored;
      children.emplace_back(at->is_symlink(ignored), at->path());
    }
    if (error) record_open_error(directory, error);
    std::sort(children.begin(), children.end());
    const bool may_hold_images = fs::exists(directory / "oci-layout", error) ||
                                 fs::exists(directory / "manifest.json", error);
    ImageDirectory image = {os::to_text(directory / "").size()};
    ImageDirectory* const outer = std::exchange(image_, may_hold_images ? &image : image_);
    const InventorySizes start = found_.sizes();
    for (const auto& child : children) visit_path(child.second);
    image_ = outer;
    image.layers.apply(os::to_text(directory), start, found_);
  }

  const ReadOptions& options_;
  Inventory found_;
  Owners owners_;
  std::set<fs::path> seen_;
  ImageDirectory* image_ = nullptr;  // the innermost image directory that is being walked
};

}  // namespace

void take_inventory(Source& file, const std::string& path, const ReadOptions& options,
                    Inventory& inventory) {
  Walker walker(options);
  walker.read_named_file(file, path);
  walker.move_results_to(path, inventory);
}

void take_inventory(const std::string& name, const Strings& paths, const ReadOptions& options,
                    Inventory& inventory) {
  Walker walker(options);
  for (const std::string& path : paths) walker.visit_path(os::to_path(path));
  walker.move_results_to(name, inventory);
}

void take_inventory(const std::string& path, const ReadOptions& options, Inventory& inventory) {
  std::error_code ignored;
  if (fs::is_directory(os::to_path(path), ignored)) {
    take_inventory(path, Strings{path}, options, inventory);
    return;
  }
  record_failure(path, inventory.errors, [&] {
    FileSource file(path);
    take_inventory(file, path, options, inventory);
  });
}

}  // namespace torch_arch_guard
