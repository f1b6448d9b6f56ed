#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "cli/inspect/contents.hpp"
#include "cli/inspect/format.hpp"
#include "cli/inspect/image_layers.hpp"
#include "cli/inspect/limits.hpp"
#include "cli/inspect/owners.hpp"

namespace torch_arch_guard {

/// Runs `action`, and adds what it throws to `list`.
void noting_failure(const std::string& path, std::vector<Unreadable>& list,
                    const std::function<void()>& action);

/// Reads one file, and all archives inside it, into an inventory.
class Unpacker {
 public:
  Unpacker(Source& file, const ReadOptions& options, Owners& owners, Inventory& inventory)
      : file_(file), options_(options), owners_(owners), inventory_(inventory) {}

  /// These add damage too, and never throw it.
  void read_named(const std::string& path);
  /// In a directory that may hold container images, `name` is relative to it, and `image` is its
  /// layers. Otherwise `name` is the path, and `image` is null.
  void read_met(const std::string& path, const std::string& name, ImageLayers* image);

 private:
  /// Where a file lies.
  struct Place {
    std::string path;
    std::string name;              ///< within the archive around it
    int depth = 0;                 ///< of archives around it
    ImageLayers* image = nullptr;  ///< that archive's, in case it is an image
    bool is_named = false;         ///< by the person, and not just met
  };

  void read_met(Source& file, const Place& place);
  void read(Source& file, Format format, const Place& place);
  void read_members(Source& archive, Format format, const Place& place);
  Contents read_static_library(Source& library, const Place& place);

  Source& file_;
  const ReadOptions& options_;
  Owners& owners_;
  Inventory& inventory_;
  Budget budget_ = Budget(file_.size());
};

}  // namespace torch_arch_guard
