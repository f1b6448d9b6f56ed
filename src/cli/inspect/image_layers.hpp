// This header works out which files of a saved container image are visible after all its layers are
// applied.

#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "cli/inspect/contents.hpp"
#include "runtime/binary/source.hpp"

namespace torch_arch_guard {

/// ImageLayers records which files of saved container images a later layer replaces or deletes. The
/// images may lie in an archive or in a directory. If that archive or directory holds no image, no
/// file is hidden.
class ImageLayers {
 public:
  /// Records the order of an image's layers if `member` is an image manifest. Call it for each
  /// member of the archive or directory that holds the images.
  void record_member(const std::string& name, Source& member);
  /// Records a symbolic link in the archive or directory that holds the images. `docker save`
  /// writes a repeated layer as such a link.
  void record_symlink(const std::string& name, std::string_view target);
  /// Returns the layer that `layer` links to, or `layer` itself if it is not a link.
  const std::string& resolved(const std::string& layer) const;
  /// Records that `layer` contains the file `name`.
  void record_layer_file(const std::string& layer, const std::string& name);

  /// Removes from `inventory` the files that are visible in no image, and records in each remaining
  /// file which images have it. `root` is the path of the archive or directory that holds the
  /// images. Entries before `start` were found elsewhere, and are left unchanged.
  void apply(const std::string& root, const InventorySizes& start, Inventory& inventory) const;

 private:
  /// A map from an image's list of layers to the image's name.
  using Orders = std::map<Strings, std::string>;

  void add_image(Orders& orders, const Strings& layers, const std::string& name);
  const Orders& orders() const { return dockers_orders_.empty() ? oci_orders_ : dockers_orders_; }
  /// Returns the names of the images in which `path` is visible, or nothing if `path` lies in no
  /// layer.
  std::optional<Strings> images_showing(std::string_view path) const;

  Orders dockers_orders_;
  Orders oci_orders_;
  std::size_t layer_count_ = 0;
  std::map<std::string, std::string> symlinks_;
  std::map<std::string, std::set<std::string, std::less<>>> files_;
};

}  // namespace torch_arch_guard
