#include "cli/commands/arch_option.hpp"

#include "common/util/encoding.hpp"
#include "runtime/support/text.hpp"

namespace torch_arch_guard::cli {

std::string arch_list_from(const std::string& argument, const char* option) {
  if (has_utf16_mark(argument)) {
    fail({option, ": the text is UTF-16, which a command line cannot carry.\n",
          "Fix: name its file after an @, as in ", option, " @archs.txt."});
  }
  if (!starts_with(argument, "@")) return decode_text(argument);
  try {
    return read_saved_text(argument.substr(1));
  } catch (const Error& error) {
    fail({option, ": ", printable(argument.substr(1)), " ", error.what(),
          ".\nFix: after @, name a text file that holds an arch list."});
  }
}

}  // namespace torch_arch_guard::cli
