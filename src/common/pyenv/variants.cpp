#include "common/pyenv/variants.hpp"

#include <algorithm>

#include "common/pyenv/module_names.hpp"
#include "common/util/directories.hpp"

namespace torch_arch_guard {
namespace {

std::string without_digits(const std::string& path) {
  std::string name = name_of(path);
  name.erase(std::remove_if(name.begin(), name.end(), is_digit), name.end());
  return name;
}

}  // namespace

std::string variant_key(const std::string& path) {
  std::string key;
  for (const char c :
       is_python_module(path) ? path : concat({directory_of(path), "/", without_digits(path)})) {
    const bool is_tagged = ends_with(key, "sm") || ends_with(key, "sm_") || ends_with(key, "cu") ||
                           ends_with(key, "cuda");
    if (!is_tagged || !is_digit(c)) key += c;
  }
  return key;
}

bool are_variants(const std::string& first, const std::string& second) {
  return first != second && variant_key(first) == variant_key(second);
}

}  // namespace torch_arch_guard
