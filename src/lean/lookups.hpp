#pragma once

#include <map>
#include <set>
#include <string_view>
#include <utility>

#include "lean/unit.hpp"

/// Which names some code looks up, and where. No I/O.
namespace torch_arch_guard::lean {

struct Need {
  std::string_view name;
  std::vector<FileId> files;        ///< any one of them will do
  const Offer* overload = nullptr;  ///< it matters only to code that has its parameter's class
  bool is_required = false;         ///< these are all the files that have the name
  bool is_loud = false;             ///< the lack of it is an error, never another meaning
};

class Lookups {
 public:
  explicit Lookups(const Unit& unit) : unit_(unit) {}

  /// Text after preprocessing.
  void read_expanded(std::string_view text) { read(text, true, false); }
  /// Text as it was written, for the macros that it uses or tests. With `every_branch` also for the
  /// code that the preprocessor skipped, which nvcc's passes for the device may not skip.
  void read_written(std::string_view text, bool every_branch) { read(text, every_branch, true); }
  /// Text as it was written, for the macros that its `#if` lines test.
  void read_conditions(std::string_view text);

  /// All that these lookups could find.
  std::vector<Need> needs() const;

  bool names(std::string_view name) const;
  const std::set<std::string_view>& macros() const { return macros_; }

 private:
  using Scopes = std::set<std::string_view>;

  void read(std::string_view text, bool names, bool macros);
  void use_macro(std::string_view name, bool names);
  Scopes reached_from(Scopes scopes) const;

  const Unit& unit_;
  Scopes opened_ = {""};  // by `namespace` and `using namespace`
  std::set<std::pair<std::string_view, std::string_view>> qualified_;
  Scopes unqualified_;
  Scopes called_;  // unqualified too, but also looked up in the namespaces of their arguments
  Scopes macros_;
  std::multimap<std::string_view, std::string_view> aliases_;
};

}  // namespace torch_arch_guard::lean
