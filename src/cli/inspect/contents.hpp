#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/abi/requirements.hpp"
#include "runtime/binary/fatbin.hpp"
#include "runtime/verdict/manifest.hpp"

/// The device code in one file, as plain values.
namespace torch_arch_guard {

enum class Placement : std::uint8_t {
  kMain,       ///< what the file registers with CUDA, and what cuobjdump lists
  kLinkInput,  ///< relocatable code kept beside its linked form, for JIT
  kEmbedded,   ///< among other data, for the library to load by itself
};

/// A fatbin, or a bare cubin or PTX file: one set of alternatives.
struct CodeUnit {
  Fatbin fatbin;
  Placement placement = Placement::kMain;
  bool is_relocatable = false;  ///< it is the input of a device link, even if it counts as kMain
  bool has_kernels = true;      ///< true unless it is known to have none
  bool has_aten_elementwise = false;
  Strings kernels;  ///< mangled; only at Depth::kKernelNames
  std::optional<Version> toolkit;
};

/// The package that a file belongs to.
struct Owner {
  enum class Kind : std::uint8_t {
    kLoose,      ///< nothing says who made it; it may stand with its variants, or its family
    kShipped,    ///< a wheel, a conda package, or a Python package outside site-packages
    kInstalled,  ///< one of those in site-packages
    kAskedFor,   ///< by name
  };
  Kind kind = Kind::kLoose;
  std::string name = {};
  std::string path = {};  ///< with the name, it tells packages apart
};

struct Contents {
  std::string path;  ///< for a member, the archive's path, a slash, and the member's name
  Owner owner;
  std::vector<CodeUnit> units;
  std::optional<Manifest> manifest;
  Json manifest_json;         ///< as written, with any fields that this version does not know
  Strings manifest_problems;  ///< how it differs from the fatbins
  std::optional<Ties> ties;   ///< of a library or program, if they were asked for
  std::string input;          ///< the file, directory or package that the user named
  Strings images;  ///< in an input with several container images, the names of those that have it
};

enum class Depth : std::uint8_t {
  kHeaders,      ///< unpacks only images so small that they may have no kernels
  kKernels,      ///< unpacks an image of every fatbin, and those that `gpus` would load
  kKernelNames,  ///< and keeps the names
};

struct ReadOptions {
  Depth depth = Depth::kHeaders;
  std::vector<Arch> gpus;
  /// Called while an archive is read, with its path and the fraction done.
  std::function<void(const std::string&, double)> progress;
  bool ties = false;  ///< those in a wheel that is tagged abi3 are read in any case
};

struct Unreadable {
  std::string path;
  std::string cause;  ///< continues a sentence that starts with the path
  bool is_foreign =
      false;  ///< it is a binary that no Linux or Windows with CUDA would load as it is
};

/// A wheel for one platform that lies inside an input.
struct InnerWheel {
  std::string path;
};

/// The lengths of an inventory's lists at some moment.
struct InventorySizes {
  std::size_t files, without_code, errors, unread, wheels;
};

struct Inventory {
  Strings inputs;  ///< those that were read without an error
  std::vector<Contents> files;
  std::vector<Contents> without_code;  ///< libraries of which only the ties were of interest
  std::vector<Unreadable> errors;
  std::vector<Unreadable> unread;  ///< not looked into, though no fault of the input's
  std::vector<InnerWheel> wheels;

  InventorySizes sizes() const {
    return {files.size(), without_code.size(), errors.size(), unread.size(), wheels.size()};
  }
};

}  // namespace torch_arch_guard
