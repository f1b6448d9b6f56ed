#pragma once

#include <map>
#include <set>
#include <string_view>
#include <utility>

#include "helper/header_pruning/calls.hpp"
#include "helper/header_pruning/unit.hpp"

/// Which names some code looks up, and where. No I/O.
namespace torch_arch_guard::lean {

struct Need {
  std::string_view name;
  std::vector<FileId> files;        ///< any one of them will do
  const Offer* overload = nullptr;  ///< it matters only to code that has its parameter's class
  bool is_required = false;         ///< these are all the files that have the name
  bool is_by_argument = false;      ///< only an argument of a class of its namespace leads to it
  bool is_macro = false;
  const char* place = nullptr;  ///< of its first declaration in the unit's text, if that is known
  bool is_function = false;     ///< or a variable; either may be defined after its use
};

class Lookups {
 public:
  /// `scopes` are the namespaces that the code searches without opening them.
  explicit Lookups(const Unit& unit, const Words& scopes = {}) : unit_(unit) {
    opened_.insert(scopes.begin(), scopes.end());
  }

  /// Text after preprocessing.
  void read_expanded(std::string_view text) { read(text, true, false); }
  /// Text as it was written, for the macros that it uses or tests. With `every_branch` also for the
  /// code that the preprocessor skipped, which nvcc's passes for the device may not skip.
  void read_written(std::string_view text, bool every_branch) { read(text, every_branch, true); }
  /// Text as it was written, for the macros that its `#if` lines test.
  void read_conditions(std::string_view text);

  /// Text of either kind, for the functions that it looks up by their arguments.
  void read_calls(std::string_view text, bool is_fragment) {
    add_calls(text, is_fragment, unit_, calls_);
  }

  /// All that these lookups could find.
  std::vector<Need> needs() const;

  std::set<std::string_view> names() const;
  const Calls& calls() const { return calls_; }
  /// The namespaces in which it looks up an unqualified name.
  std::set<std::string_view> searched() const { return reached_from(opened_); }
  const std::set<std::string_view>& macros() const { return macros_; }

 private:
  using Scopes = std::set<std::string_view>;

  void read(std::string_view text, bool names, bool macros);
  void use_macro(std::string_view name, bool names);
  Scopes reached_from(Scopes scopes) const;
  Scopes within_reach() const;

  const Unit& unit_;
  Scopes opened_ = {""};  // by `namespace` and `using namespace`
  std::set<std::pair<std::string_view, std::string_view>> qualified_;
  Scopes named_;  // what may be a namespace
  Scopes unqualified_;
  Calls calls_;
  Scopes macros_;
  std::multimap<std::string_view, std::string_view> aliases_;
};

}  // namespace torch_arch_guard::lean
