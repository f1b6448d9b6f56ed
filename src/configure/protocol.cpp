#include "configure/protocol.hpp"

#include <fstream>

namespace torch_arch_guard {

Strings Arguments::all(std::string_view key) const {
  Strings values;
  for (std::string_view word : words_) {
    if (take_prefix(word, key) && take_prefix(word, "=")) values.emplace_back(word);
  }
  return values;
}

std::string Arguments::operator[](std::string_view key) const {
  const Strings values = all(key);
  return values.empty() ? "" : values.back();
}

Request Arguments::request() const {
  Request request;
  for (const char* name : {"TORCH_CUDA_ARCH_LIST", "CMAKE_CUDA_ARCHITECTURES"}) {
    request.wishes.push_back({Rule::kUser, concat({"-D", name}), (*this)[name]});
  }
  for (const Wish& wish : wishes_from_environment()) request.wishes.push_back(wish);
  for (const char* name : {"ARCHS", "TORCH_CUDA_ARCH_LIST", "CUDA_ARCHITECTURES"}) {
    request.wishes.push_back(
        {Rule::kProject, concat({"the project's ", name}), (*this)[concat({"project_", name})]});
  }
  request.min_arch = (*this)["MIN_ARCH"];
  return request;
}

void Reply::set(std::string_view name, std::string_view value) {
  // A bracket argument expands nothing. Its fence must not occur in the value.
  std::string fence = "=";
  while (contains(value, "]" + fence)) fence += '=';
  append(script_, {"set(", name, " [", fence, "[\n", value, "]", fence, "])\n"});
}

void write_file(const std::string& path, std::string_view text) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << text).flush()) fail({"cannot write ", quote(path)});
}

}  // namespace torch_arch_guard
