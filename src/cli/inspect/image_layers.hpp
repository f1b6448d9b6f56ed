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

/// ImageLayers knows which files of saved container images a later layer replaces or deletes. The
/// images lie in an archive or in a directory. Any other archive or directory hides nothing.
class ImageLayers {
 public:
  /// For each member of the images' archive or directory. It keeps the order of layers from a
  /// manifest.
  void notice_member(const std::string& name, Source& member);
  /// For each symbolic link among those. `docker save` writes a repeated layer as one.
  void notice_symlink(const std::string& name, std::string_view target);
  /// The layer that `layer` is a link to, or else itself.
  const std::string& resolved(const std::string& layer) const;
  /// For each member of a layer.
  void notice_file(const std::string& layer, const std::string& name);

  /// Removes from `inventory` what no image shows, and says of the remaining files which images
  /// show them. `root` is the path of the archive or the directory. Entries before `start` were
  /// found elsewhere.
  void apply(const std::string& root, const InventorySizes& start, Inventory& inventory) const;

 private:
  using Orders = std::map<Strings, std::string>;  // from an image's layers to its name

  void add_image(Orders& orders, const Strings& layers, const std::string& name);
  const Orders& orders() const { return dockers_orders_.empty() ? oci_orders_ : dockers_orders_; }
  /// The names of the images that show `path`; nothing if it lies in no layer.
  std::optional<Strings> images_showing(std::string_view path) const;

  Orders dockers_orders_;
  Orders oci_orders_;
  std::size_t layer_count_ = 0;
  std::map<std::string, std::string> symlinks_;
  std::map<std::string, std::set<std::string, std::less<>>> files_;
};

}  // namespace torch_arch_guard
