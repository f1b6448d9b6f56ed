#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "lean/declaration.hpp"

/// A source with all its headers, as the compiler's own preprocessor saw them. No I/O.
namespace torch_arch_guard::lean {

using FileId = std::size_t;
constexpr FileId kMainFile = 0;

struct Include {
  FileId file;  ///< the includer, if it is unknown: `#pragma once` passes over a copy of a file
  std::string_view spelling;  ///< without its brackets or quotes
};

struct File {
  std::string path;
  bool is_system = false;
  FileId parent = kMainFile;  ///< which included it first
  std::vector<Include> includes = {};
  Words text = {};  ///< its stretches of the preprocessor's output
};

/// A namespace is known by its innermost name. The global one has none.
struct Offer {
  std::string_view scope;
  FileId file;
  std::string_view repeats = {};  ///< see Declaration
  Words parameters = {};          ///< see Declaration::mentions
};

struct Implicit {
  std::string_view scope;
  FileId file;
  std::string_view extends;
  Words mentions;
};

struct Macro {
  FileId file;
  std::string_view definition;
};

template <typename Value>
using ByName = std::unordered_map<std::string_view, std::vector<Value>>;

/// It refers to the text that it was read from.
struct Unit {
  std::vector<File> files;
  ByName<Offer> offers;
  ByName<Offer> types;   ///< where each is defined
  ByName<Macro> macros;  ///< where each is defined or undefined
  std::unordered_set<std::string_view> namespaces;
  std::vector<Implicit> implicits;
  /// By namespace or alias: the namespaces that a lookup there goes on to, and the file that says
  /// so.
  ByName<Offer> leads;
};

/// Reads the output of `-E -dD -dI`, of GCC or Clang.
Unit read_unit(std::string_view preprocessed);

/// For each file, whether this one includes it, directly or not.
std::vector<bool> included_by(const Unit& unit, FileId id);

}  // namespace torch_arch_guard::lean
