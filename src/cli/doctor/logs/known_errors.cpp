#include "cli/doctor/logs/known_errors.hpp"

#include <cstddef>
#include <string_view>
#include <utility>

#include "cli/doctor/checks/driver_fixes.hpp"
#include "cli/doctor/checks/toolkit_fixes.hpp"
#include "cli/doctor/environment/triton.hpp"
#include "cli/doctor/logs/readers.hpp"
#include "common/toolchain/compiler_output.hpp"
#include "common/toolchain/legacy_names.hpp"
#include "common/util/strings.hpp"

namespace torch_arch_guard::logs {
namespace {

Fallback hint(std::string words) { return {std::move(words)}; }
Fallback sure(Id id, std::string fix) { return {std::move(fix), id}; }
Fallback read(Reader reader, const char* words) { return {words, std::nullopt, reader}; }

// Each of the `forms`, for each of the words of a table in the place of its "%".
template <std::size_t kCount>
std::string phrases_for(const std::string_view (&table)[kCount], const std::string& forms = "%") {
  Strings phrases;
  for (const std::string_view word : table) phrases.push_back(replaced(forms, "%", word));
  return join(phrases, "|");
}

}  // namespace

const std::vector<KnownError>& known_errors() {
  static const std::vector<KnownError> errors = {
#include "cli/doctor/logs/known_errors.inc"
  };
  return errors;
}

}  // namespace torch_arch_guard::logs
