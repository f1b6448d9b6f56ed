#pragma once

#include <string>
#include <string_view>

#include "plan/plan.hpp"

/// How CMake and its helper talk: `key=value` arguments in, a file of `set()` commands out. Both
/// sides ship together, so none of this is a public interface.
namespace torch_arch_guard {

class Arguments {
 public:
  explicit Arguments(Strings words) : words_(std::move(words)) {}

  Strings all(std::string_view key) const;
  /// Empty if the key is absent.
  std::string operator[](std::string_view key) const;
  /// The person's arch lists, then the project's.
  Request request() const;

 private:
  Strings words_;
};

class Reply {
 public:
  void set(std::string_view name, std::string_view value);
  void set_list(std::string_view name, const Strings& values) { set(name, join(values, ";")); }
  const std::string& script() const { return script_; }

 private:
  std::string script_;
};

void write_file(const std::string& path, std::string_view text);

void survey(const Arguments& arguments, Reply& reply);
void plan_target(const Arguments& arguments, Reply& reply);

}  // namespace torch_arch_guard
