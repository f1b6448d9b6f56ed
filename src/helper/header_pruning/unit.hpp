// This file reads the preprocessor's output for one source into an index of its files, includes,
// declarations and macros. It does no I/O.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "helper/header_pruning/declaration.hpp"

namespace torch_arch_guard::pruning {

/// A FileId is an index into TranslationUnit::files.
using FileId = std::size_t;
constexpr FileId kMainFile = 0;

/// Include stores one `#include` line and the file that it resolved to.
struct Include {
  /// The included file. If that is unknown, as when `#pragma once` skips a copy of an earlier file,
  /// this is the including file.
  FileId file;
  std::string_view spelling;  ///< the header's name as written, without brackets or quotes
};

/// File stores one file of a translation unit: the source itself or a header.
struct File {
  std::string path;
  bool is_system = false;
  FileId parent = kMainFile;  ///< the file that included this file first
  std::vector<Include> includes = {};
  StringViews text = {};  ///< the chunks of the preprocessor's output that come from this file
  /// The namespaces that the file's code searches without opening them: the namespaces around the
  /// file's `#include`, and those of the class members that the file defines.
  StringViews scopes = {};
  bool is_fragment = false;  ///< whether the file is included in the middle of a declaration
  int times_read = 0;
};

/// A NamespaceId identifies a namespace by its full path, so at::detail and c10::detail differ. The
/// global namespace is 0.
using NamespaceId = std::size_t;

/// Symbol stores one declaration of a name at namespace scope, and the file that contains it.
struct Symbol {
  std::string_view scope;  ///< the innermost name of its namespace; empty for the global namespace
  FileId file;
  std::string_view refers_to = {};  ///< see Declaration::refers_to
  StringViews mentions = {};        ///< see Declaration::mentions
  NamespaceId namespace_id = 0;
  const char* position = nullptr;  ///< where the name is in the preprocessed text
  bool takes_arguments = false;
  bool is_convertible = false;  ///< whether it is a class with a converting constructor
};

/// ImplicitDeclaration stores a declaration that takes effect without being named, such as an
/// operator or a specialisation. Its fields mean the same as those of Declaration and Symbol.
struct ImplicitDeclaration {
  std::string_view scope;
  FileId file;
  std::string_view extends;
  StringViews mentions;
  std::string_view operator_symbol;
  NamespaceId namespace_id;
};

/// Macro stores one `#define` or `#undef` of a macro.
struct Macro {
  FileId file;
  std::string_view definition;
};

template <typename Value>
using ByName = std::unordered_map<std::string_view, std::vector<Value>>;

/// TranslationUnit stores the index of a source and all of its headers. Its string views point into
/// the preprocessed text, which must outlive it.
struct TranslationUnit {
  std::vector<File> files;
  ByName<Symbol> symbols;  ///< every declaration of each name at namespace scope
  ByName<Symbol> types;    ///< the definitions of each class, enum and type alias
  ByName<Macro> macros;    ///< every `#define` and `#undef` of each macro
  std::unordered_set<std::string_view> namespaces;
  /// The outermost name of each namespace, indexed by NamespaceId: "at" for at::detail.
  StringViews outermost = {""};
  std::vector<ImplicitDeclaration> implicits;
  /// For each namespace, the files that declare a class or an enum in it.
  std::unordered_map<NamespaceId, std::vector<FileId>> classes;
  /// For each namespace or namespace alias, the other namespaces in which a lookup continues, as
  /// after a using-directive. Each Symbol has the other namespace in `scope`, the file of the
  /// statement in `file`, and the statement's tokens in `mentions`.
  ByName<Symbol> namespace_links;
};

/// Builds the index of a source from the output of GCC's or Clang's `-E -dD -dI`.
TranslationUnit read_unit(std::string_view preprocessed);

/// Returns the header name in an `#include` line, or an empty string for any other directive.
std::string_view included_name(std::string_view directive);

/// Returns a flag for each FileId that says whether file `id` includes that file, directly or not.
std::vector<bool> included_by(const TranslationUnit& unit, FileId id);

}  // namespace torch_arch_guard::pruning
