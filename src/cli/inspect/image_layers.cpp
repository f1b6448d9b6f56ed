#include "cli/inspect/image_layers.hpp"

#include <algorithm>
#include <vector>

#include "cli/inspect/container.hpp"
#include "common/util/directories.hpp"
#include "common/util/strings.hpp"
#include "runtime/support/json.hpp"

// Source: the OCI image specification's "Image Layer Filesystem Changeset" and "Image Layout".
namespace torch_arch_guard {
namespace {

constexpr std::uint64_t kLargestManifest = 1U << 20U;
constexpr std::size_t kMostLayers = 10000;  // the limit for all images together

Json json_in(Source& member) {
  if (member.size() > kLargestManifest || !is_one_of(member.peek(0, 1), {"[", "{"})) return {};
  try {
    return Json::parse(member.peek(0, kLargestManifest));
  } catch (const Error&) {
    return {};
  }
}

// Returns whether a layer hides `path` in the layers below it. It does so if it has a file, or a
// whiteout entry, for that path or for one of its parent directories.
bool is_hidden_by(const std::set<std::string, std::less<>>& layer, std::string_view path) {
  for (std::size_t start = 0; start < path.size();) {
    const std::size_t end = std::min(path.find('/', start), path.size());
    const std::string_view directory = path.substr(0, start);
    if (layer.count(path.substr(0, end)) > 0 ||
        layer.count(concat({directory, ".wh..wh..opq"})) > 0 ||
        layer.count(concat({directory, ".wh.", path.substr(start, end - start)})) > 0) {
      return true;
    }
    start = end + 1;
  }
  return false;
}

}  // namespace

void ImageLayers::add_image(Orders& orders, const Strings& layers, const std::string& name) {
  if (layers.empty()) return;
  layer_count_ += layers.size();
  if (layer_count_ > kMostLayers) {
    throw Abort(concat(
        {"is refused: its images have more than the limit of ", decimal(kMostLayers), " layers"}));
  }
  const auto number = static_cast<long long>(orders.size()) + 1;
  orders.emplace(layers, name.empty() ? "image " + decimal(number) : name);
}

void ImageLayers::record_member(const std::string& name, Source& member) {
  const bool is_blob = starts_with(name, "blobs/");
  if (name != "manifest.json" && !is_blob) return;
  const Json json = json_in(member);
  if (!is_blob && json.kind() == Json::Kind::kArray) {
    for (const Json& image : json.items()) {
      Strings layers;
      for (const Json& layer : image["Layers"].items()) {
        layers.push_back(normal_member_name(layer.text()));
      }
      const std::vector<Json>& tags = image["RepoTags"].items();
      add_image(dockers_orders_, layers, tags.empty() ? "" : tags[0].text());
    }
    return;
  }
  Strings layers;
  for (const Json& layer : json["layers"].items()) {
    // An attestation manifest lists its statements as layers, so entries that are not tar archives
    // are skipped.
    if (!contains(layer["mediaType"].text(), "tar")) continue;
    const std::string& digest = layer["digest"].text();
    // skopeo's `dir:` format has the manifest at the top level, and names each layer by its bare
    // hash.
    layers.emplace_back(is_blob ? "blobs/" + replaced(digest, ":", "/")
                                : std::string(after(digest, ":")));
  }
  constexpr std::size_t kShortDigest = 12;
  add_image(oci_orders_, layers, is_blob ? "image " + name_of(name).substr(0, kShortDigest) : "");
}

void ImageLayers::record_symlink(const std::string& name, std::string_view target) {
  if (!ends_with(name, "/layer.tar") || !take_prefix(target, "../")) return;
  symlinks_[name] = normal_member_name(target);
}

void ImageLayers::record_layer_file(const std::string& layer, const std::string& name) {
  files_[layer].insert(name);
}

const std::string& ImageLayers::resolved(const std::string& layer) const {
  const auto link = symlinks_.find(layer);
  return link == symlinks_.end() ? layer : link->second;
}

std::optional<Strings> ImageLayers::images_showing(std::string_view path) const {
  std::optional<Strings> images;
  for (const auto& [layers, image] : orders()) {
    std::string_view inside = path;
    const auto own = std::find_if(layers.rbegin(), layers.rend(), [&](const std::string& layer) {
      return take_prefix(inside, resolved(layer) + "/");
    });
    if (own == layers.rend()) continue;
    const bool is_hidden = std::any_of(layers.rbegin(), own, [&](const std::string& later) {
      const auto files = files_.find(resolved(later));
      return files != files_.end() && is_hidden_by(files->second, inside);
    });
    if (!images) images.emplace();
    if (!is_hidden) images->push_back(image);
  }
  return images;
}

void ImageLayers::apply(const std::string& root, const InventorySizes& start,
                        Inventory& inventory) const {
  if (orders().empty()) return;
  const std::string prefix = ends_with(root, "/") ? root : root + "/";
  const auto images_of = [&](std::string_view path) {
    return take_prefix(path, prefix) ? images_showing(path) : std::nullopt;
  };
  const auto drop_hidden = [&](auto& entries, std::size_t first) {
    const auto is_hidden = [&](const auto& entry) { return images_of(entry.path) == Strings(); };
    const auto from = entries.begin() + static_cast<std::ptrdiff_t>(first);
    entries.erase(std::remove_if(from, entries.end(), is_hidden), entries.end());
  };
  drop_hidden(inventory.files, start.files);
  drop_hidden(inventory.without_code, start.without_code);
  drop_hidden(inventory.errors, start.errors);
  drop_hidden(inventory.unread, start.unread);
  drop_hidden(inventory.wheels, start.wheels);
  for (std::size_t i = start.files; orders().size() > 1 && i < inventory.files.size(); ++i) {
    Contents& file = inventory.files[i];
    file.images = images_of(file.path).value_or(file.images);
  }
}

}  // namespace torch_arch_guard
