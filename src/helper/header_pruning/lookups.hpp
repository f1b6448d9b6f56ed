// This file finds the names and macros that a piece of code looks up, and the headers that could
// provide each of them. It does no I/O.
#pragma once

#include <map>
#include <set>
#include <string_view>
#include <utility>

#include "helper/header_pruning/calls.hpp"
#include "helper/header_pruning/unit.hpp"

namespace torch_arch_guard::pruning {

/// Dependency stores a name that some code looks up, and the files that can provide the name.
struct Dependency {
  std::string_view name;
  std::vector<FileId> files;  ///< the candidate files, any one of which is enough
  /// The declaration, if it is an overload that matters only to code that has its parameter's
  /// class.
  const Symbol* overload = nullptr;
  /// Whether `files` lists every file that provides the name, so that one of them is required.
  bool is_required = false;
  /// Whether only argument-dependent lookup (ADL) finds the name.
  bool is_by_argument = false;
  bool is_macro = false;
  /// The position of the name's first declaration in the preprocessed text, or null if unknown.
  const char* position = nullptr;
  /// Whether the name is a function or a variable, either of which may be defined after its use.
  bool is_function = false;
};

/// Lookups collects the names and macros that the code of one file looks up.
class Lookups {
 public:
  /// `scopes` are the namespaces that the code searches without opening them; see File::scopes.
  explicit Lookups(const TranslationUnit& unit, const StringViews& scopes = {}) : unit_(unit) {
    opened_.insert(scopes.begin(), scopes.end());
  }

  /// Collects the names in preprocessed `text`.
  void read_expanded(std::string_view text) { read(text, true, false); }
  /// Collects the macros that `text`, which is not preprocessed, uses or tests. With `every_branch`
  /// it also collects the names in all `#if` branches, because nvcc's device passes may compile a
  /// branch that the host pass skipped.
  void read_unexpanded(std::string_view text, bool every_branch) { read(text, every_branch, true); }
  /// Collects the macros that are tested by the `#if` lines of `text`, which is not preprocessed.
  void read_conditions(std::string_view text);

  /// Collects the calls in `text`, preprocessed or not, that use argument-dependent lookup.
  void read_calls(std::string_view text, bool is_fragment) {
    add_calls(text, is_fragment, unit_, calls_);
  }

  /// Returns every declaration and macro definition that the collected lookups could find.
  std::vector<Dependency> dependencies() const;

  /// Returns all collected names, without their qualifiers.
  std::set<std::string_view> names() const;
  const Calls& calls() const { return calls_; }
  /// Returns the namespaces in which the code looks up an unqualified name.
  std::set<std::string_view> searched() const { return follow_links(opened_); }
  const std::set<std::string_view>& macros() const { return macros_; }

 private:
  using Scopes = std::set<std::string_view>;

  void read(std::string_view text, bool names, bool macros);
  void use_macro(std::string_view name, bool names);
  /// Returns `scopes` and every namespace that they lead to through aliases and using-directives.
  Scopes follow_links(Scopes scopes) const;
  Scopes nameable_namespaces() const;

  const TranslationUnit& unit_;
  Scopes opened_ = {""};  // the namespaces that `namespace` and `using namespace` opened
  std::set<std::pair<std::string_view, std::string_view>> qualified_;
  Scopes named_;  // the tokens that may be names of namespaces
  Scopes unqualified_;
  Calls calls_;
  Scopes macros_;
  std::multimap<std::string_view, std::string_view> aliases_;
};

}  // namespace torch_arch_guard::pruning
