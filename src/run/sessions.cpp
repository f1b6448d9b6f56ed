#include "run/sessions.hpp"

#include <fstream>
#include <ios>
#include <system_error>

#include "host/folders.hpp"
#include "host/layout.hpp"
#include "host/paths.hpp"
#include "host/process.hpp"
#include "host/strings.hpp"
#include "host/torch_settings.hpp"
#include "run/summary.hpp"

namespace torch_arch_guard::run {

void end_session(const std::string& session) {
  std::error_code ignored;
  std::filesystem::remove_all(os::to_path(session), ignored);
}

Variables begin_session(Wishes wishes, const Strings& piped, const Strings& command) {
#ifndef __linux__
  fail({"it works only on Linux."});
#endif
  const std::string session = session::begin();
  for (const std::string& text : piped) {
    wishes.machine_files.push_back(concat({session, "/machine-", digest(text)}));
    std::ofstream(os::to_path(wishes.machine_files.back()), std::ios::binary) << text;
  }
  try {
    return variables_for(session, wishes, layout::own_prefix(), command);
  } catch (const Error&) {
    end_session(session);
    throw;
  }
}

std::string summary_of(const std::string& session, bool failed) {
  try {
    return summarise(session::take_notes(session), failed, read_libtorch);
  } catch (const Error& error) {
    return concat({"torch-arch-guard: there is no summary: ", error.what(), "\n"});
  }
}

}  // namespace torch_arch_guard::run
