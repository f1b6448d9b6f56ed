#include <cstdio>
#include <fstream>
#include <ios>
#include <system_error>

#include "cli/arch_option.hpp"
#include "cli/commands.hpp"
#include "cli/machines.hpp"
#include "cli/output.hpp"
#include "host/folders.hpp"
#include "host/paths.hpp"
#include "host/process.hpp"
#include "host/strings.hpp"
#include "host/torch_settings.hpp"
#include "machine_files/machine_file.hpp"
#include "plan/spec.hpp"
#include "run/loading.hpp"
#include "run/summary.hpp"
#include "run/supervise.hpp"
#include "runtime/machine/deadline.hpp"

namespace torch_arch_guard::cli {
namespace {

std::string prefix() { return folder_of(folder_of(os::own_path())); }

void end_session(const std::string& session) {
  std::error_code ignored;
  std::filesystem::remove_all(os::to_path(session), ignored);
}

// The texts of machine files that can be read only once, where every build must read them.
using Piped = Strings;

// The session's folder is the first value.
run::Variables begin_session(run::Wishes wishes, const Piped& piped, const Strings& command) {
#ifndef __linux__
  fail({"it works only on Linux."});
#endif
  const std::string session = session::begin();
  for (const std::string& text : piped) {
    wishes.machine_files.push_back(concat({session, "/machine-", digest(text)}));
    std::ofstream(os::to_path(wishes.machine_files.back()), std::ios::binary) << text;
  }
  try {
    return run::variables_for(session, wishes, prefix(), command);
  } catch (const Error&) {
    end_session(session);
    throw;
  }
}

std::string summary_of(const std::string& session, bool failed) {
  try {
    return run::summarise(session::take_notes(session), failed, read_libtorch);
  } catch (const Error& error) {
    return concat({"torch-arch-guard: there is no summary: ", error.what(), "\n"});
  }
}

Json to_json(const run::Ruling& ruling) {
  Json json = Json::object();
  json.set("refuse", Json::boolean(ruling.refuse)).set("message", ruling.message);
  return json.set("checks_itself", Json::boolean(ruling.checks_itself))
      .set("report", ruling.report);
}

void add_rulings(const run::Loading& loading, Json& json) {
  try {
    for (const auto& [path, ruling] : run::rule_before_loading(loading)) {
      json.set(path, to_json(ruling));
    }
  } catch (const NoAnswer& error) {
    json.set("no_answer", skipped_check(error.what()).message);
  }
}

}  // namespace

int run_command(const RunOptions& options) {
  run::Wishes wishes;
  if (options.arch) {
    wishes.arch = arch_list_from(*options.arch, "--arch");
    parse_spec(wishes.arch, "--arch");
  }
  Piped piped;
  for (const std::string& file : options.machine_files) {
    std::string text = machine_file_text(file, "--machine");
    machines_in_file(text, file, "--machine");
    if (file == "-" || starts_with(file, "/dev/") ||
        !std::filesystem::is_regular_file(os::to_path(file))) {
      piped.push_back(std::move(text));
    } else {
      wishes.machine_files.push_back(file);
    }
  }
  if (options.command.empty()) {
    fail({"run needs a command.\n",
          "Fix: give one after --, as in torch-arch-guard run -- pip install ."});
  }
  run::Variables variables;
  try {
    variables = begin_session(wishes, piped, options.command);
  } catch (const Error& error) {
    print_error(concat({"the command goes on without run's help: ", error.what()}));
    os::exec(options.command);
  }
#ifdef __linux__
  run::supervise(run::reached(options.command, prefix()), variables, [&](bool failed) {
    std::fputs(summary_of(variables[0].second, failed).c_str(), stderr);
    end_session(variables[0].second);
  });
#else
  return kBadInput;
#endif
}

int run_session(const Strings& words) {
  Json json = Json::object();
  if (words == Strings{"begin"}) {
    for (const auto& [name, value] : begin_session({}, {}, {})) json.set(name, value);
  } else if (words.size() == 2 && words[0] == "summary") {
    json.set("summary", summary_of(words[1], true));
  } else if (words.size() == 5 && (words[0] == "before" || words[0] == "after")) {
    const Version version = parse_version(words[3]).value_or(Version{});
    const run::Loading loading = {words[1], words[2], version, words[4]};
    if (words[0] == "after") {
      json.set(loading.library, to_json(run::rule_after_failure(loading)));
    } else {
      add_rulings(loading, json);
    }
  } else {
    fail({"only TorchArchGuard's Python package runs this"});
  }
  print_line(json.dump());
  return kFine;
}

}  // namespace torch_arch_guard::cli
