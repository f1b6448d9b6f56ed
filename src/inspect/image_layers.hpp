#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "runtime/binary/source.hpp"

namespace torch_arch_guard {

/// Which files of a saved container image a later layer replaces or deletes. Any other archive
/// hides nothing, and neither does one with several images.
class ImageLayers {
 public:
  /// For each member of the image's own archive. It keeps the order of layers from a manifest.
  void notice_member(const std::string& name, Source& member);
  /// For each member of such a member.
  void notice_file(const std::string& layer, const std::string& name);

  /// `path` starts with the layer's name.
  bool hides(std::string_view path) const;

 private:
  std::set<Strings> dockers_orders_;
  std::set<Strings> oci_orders_;
  std::map<std::string, std::set<std::string, std::less<>>> files_;
};

}  // namespace torch_arch_guard
