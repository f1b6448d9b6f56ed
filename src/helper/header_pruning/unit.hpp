#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "helper/header_pruning/declaration.hpp"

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
  /// Namespaces that its code searches without opening them: those around its `#include`, and
  /// those of the members that it defines.
  Words scopes = {};
  bool is_fragment = false;  ///< it is included in the middle of a declaration
  int times_read = 0;
};

/// Tells at::detail from c10::detail. The global namespace is 0.
using NamespaceId = std::size_t;

/// A `scope` is the innermost name of a namespace. The global one has none.
struct Offer {
  std::string_view scope;
  FileId file;
  std::string_view repeats = {};  ///< see Declaration
  Words parameters = {};          ///< see Declaration::mentions
  NamespaceId home = 0;
  const char* place = nullptr;  ///< in the unit's text
  bool takes_arguments = false;
  bool is_convertible = false;  ///< a class with a constructor that converts from another type
};

struct Implicit {
  std::string_view scope;
  FileId file;
  std::string_view extends;
  Words mentions;
  std::string_view symbol;
  NamespaceId home;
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
  Words outermost = {""};  ///< by NamespaceId: "at" for at::detail
  std::vector<Implicit> implicits;
  /// For each namespace, the files that declare a class or an enum in it.
  std::unordered_map<NamespaceId, std::vector<FileId>> classes;
  /// By namespace or alias: the namespaces that a lookup there goes on to, and the file that says
  /// so. The `parameters` are the words of that statement.
  ByName<Offer> leads;
};

/// Reads the output of `-E -dD -dI`, of GCC or Clang.
Unit read_unit(std::string_view preprocessed);

/// The header that an `#include` line names. Empty for any other directive.
std::string_view included_name(std::string_view directive);

/// For each file, whether this one includes it, directly or not.
std::vector<bool> included_by(const Unit& unit, FileId id);

}  // namespace torch_arch_guard::lean
