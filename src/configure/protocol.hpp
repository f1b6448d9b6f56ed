#pragma once

#include <string>
#include <string_view>

#include "plan/plan.hpp"
#include "runtime/support/json.hpp"

/// How CMake and the Python package talk to their helper: `key=value` arguments in, a file of
/// `set()` commands or of JSON out. All ship together, so none of this is a public interface.
namespace torch_arch_guard {

class Arguments {
 public:
  explicit Arguments(Strings words) : words_(std::move(words)) {}

  Strings all(std::string_view key) const;
  /// Empty if the key is absent.
  std::string operator[](std::string_view key) const;
  /// The person's arch lists, then the project's.
  Request request() const;
  /// False for a setup.py or a just-in-time build.
  bool from_cmake() const { return !ends_with((*this)["reply"], ".json"); }
  /// The word with which the person names an nvcc, and the start of that for a host compiler.
  std::string nvcc_setting(const std::string& nvcc) const;
  const char* host_setting() const { return from_cmake() ? "-DCMAKE_CUDA_HOST_COMPILER=" : "CC="; }

 private:
  Strings words_;
};

class Reply {
 public:
  void set(std::string_view name, std::string_view value) { values_.set(name, value); }
  void set_list(std::string_view name, const Strings& values) { values_.set(name, values); }
  void write(const Arguments& arguments) const;

 private:
  Json values_ = Json::object();
};

void write_file(const std::string& path, std::string_view text);

/// How the survey hands its machine to the plan of each target.
void save_machine(const std::string& path, const Machine& machine);
Machine load_machine(const std::string& path);

void survey(const Arguments& arguments, Reply& reply);
void plan_target(const Arguments& arguments, Reply& reply);

}  // namespace torch_arch_guard
