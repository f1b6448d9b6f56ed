#include "cli/inspect/owners.hpp"

#include <algorithm>
#include <optional>
#include <system_error>

#include "cli/inspect/format.hpp"
#include "common/pyenv/packages.hpp"
#include "common/toolchain/nvidia_libraries.hpp"
#include "common/toolchain/torch_libraries.hpp"
#include "common/util/directories.hpp"
#include "common/util/paths.hpp"

namespace torch_arch_guard {
namespace {

std::string up_to(std::string_view text, std::string_view marks) {
  return std::string(text.substr(0, text.find_first_of(marks)));
}

// Returns the NAME of a conda package called NAME-VERSION-BUILD.
std::string conda_name(std::string name) {
  for (int field = 0; field < 2; ++field) name.resize(std::min(name.size(), name.rfind('-')));
  return name;
}

// Returns `path` without the name of the container image layer in it, because one package's files
// may lie in several layers.
std::string without_layer(std::string path) {
  if (const std::size_t blob = path.find("/blobs/sha256/"); blob != std::string::npos) {
    const std::size_t end = path.find('/', blob + std::string_view("/blobs/sha256/").size());
    return path.erase(blob, end - blob);
  }
  if (const std::size_t tar = path.find("/layer.tar/"); tar != std::string::npos && tar > 0) {
    const std::size_t start = std::min(path.rfind('/', tar - 1), tar);
    return path.erase(start, tar + std::string_view("/layer.tar").size() - start);
  }
  // podman, kaniko and skopeo name a layer by its hash.
  for (const std::string_view part : split(path, "/")) {
    if (!is_named_by_hash(part)) continue;
    return path.erase(static_cast<std::size_t>(part.data() - path.data()), part.size());
  }
  return path;
}

// Returns the absolute, normalised form of `path`, so that a file's owner does not depend on the
// working directory.
std::string normal_absolute_path(const std::string& path) {
  std::error_code ignored;
  const std::string whole =
      os::to_text(std::filesystem::absolute(os::to_path(path), ignored).lexically_normal());
  return whole.size() > 1 && ends_with(whole, "/") ? whole.substr(0, whole.size() - 1) : whole;
}

std::optional<Owner> installed_owner(const std::string& path) {
  const std::optional<SiteEntry> top = top_in_site(path);
  if (!top) return std::nullopt;
  Owner owner = {Owner::Kind::kInstalled, top->name, without_layer(top->site)};
  // NVIDIA's wheels all install into the directory "nvidia", so the package is named after the
  // library's product instead, such as "cudnn".
  if (const std::string_view family = cuda_family(name_of(path));
      owner.name == "nvidia" && !family.empty()) {
    owner.name = family;
  }
  return owner;
}

Owner loose_owner(const Contents& file) {
  const std::string name = name_of(file.path);
  const std::string directory = directory_of(file.path);
  if (file.manifest) return {Owner::Kind::kLoose, file.manifest->name, file.path};
  if (!cuda_family(name).empty())
    return {Owner::Kind::kLoose, std::string(cuda_family(name)), directory};
  if (starts_as_torch_library(name, "_cuda")) {
    return {Owner::Kind::kLoose, "torch", directory};
  }
  return {Owner::Kind::kLoose, name.empty() ? file.path : name, file.path};
}

}  // namespace

void Owners::record_path(const std::string& path) {
  if (ends_with(path, "/__init__.py"))
    python_packages_.insert(normal_absolute_path(directory_of(path)));
  if (ends_with(path, "/info/index.json"))
    conda_packages_.insert(normal_absolute_path(directory_of(directory_of(path))));
}

Owner Owners::of(const Contents& file) const {
  const std::string path = normal_absolute_path(file.path);
  std::optional<Owner> python;
  for (std::size_t end = path.size(); end != std::string::npos && end > 0;
       end = path.rfind('/', end - 1)) {
    const std::string ancestor = path.substr(0, end);
    const std::string name = name_of(ancestor);
    if (ends_with(name, ".whl")) return {Owner::Kind::kShipped, up_to(name, "-."), ancestor};
    // A name that ends in .conda is a conda package, except for ~/.conda, which is a directory of
    // environments.
    const bool is_conda_payload = ends_with(directory_of(ancestor), ".conda");
    if (ends_with(name, ".conda") ? name != ".conda"
                                  : !is_conda_payload && conda_packages_.count(ancestor) > 0) {
      return {Owner::Kind::kShipped, conda_name(name), ancestor};
    }
    if (python_packages_.count(ancestor) > 0) python = Owner{Owner::Kind::kShipped, name, ancestor};
  }
  return installed_owner(path).value_or(python.value_or(loose_owner(file)));
}

}  // namespace torch_arch_guard
