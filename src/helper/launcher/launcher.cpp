#include "helper/launcher/launcher.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/run_session/session.hpp"
#include "common/toolchain/first_error.hpp"
#include "common/toolchain/torch_settings.hpp"
#include "common/util/directories.hpp"
#include "common/util/strings.hpp"
#include "helper/launcher/dependencies.hpp"
#include "helper/launcher/jobs.hpp"
#include "helper/launcher/options_file.hpp"
#include "helper/launcher/own_files.hpp"
#include "helper/launcher/precompiled.hpp"
#include "helper/launcher/shared_object.hpp"
#include "helper/launcher/shims.hpp"
#include "helper/launcher/stable_paths.hpp"
#include "helper/launcher/standard.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard::compile {
namespace {

struct Options {
  std::string directory;
  std::string torch;
  std::string project;
  std::string legacy;
  bool legacy_if_needed = false;
  int cuda_sources = 1;
  bool fast = true;
  bool is_runtime = false;
  Strings launcher;
};

bool is_on(std::string_view value) {
  if (const std::optional<bool> on = trim(value).empty() ? true : parse_switch(value)) return *on;
  fail({"TorchArchGuard: TORCH_ARCH_GUARD_FAST is ", quote(value), ".\nFix: set it to on or off."});
}

Options read_options(const Strings& words) {
  Options options;
  options.fast = is_on(os::environment("TORCH_ARCH_GUARD_FAST").value_or(""));
  for (std::string_view word : words) {
    if (!options.launcher.empty() || !starts_with(word, "--")) {
      options.launcher.emplace_back(word);
    } else if (take_prefix(word, "--directory=")) {
      options.directory = word;
    } else if (take_prefix(word, "--torch=")) {
      options.torch = word;
    } else if (take_prefix(word, "--project=")) {
      options.project = word;
    } else if (take_prefix(word, "--cuda-sources=")) {
      options.cuda_sources = take_number(word).value_or(1);
    } else if (take_prefix(word, "--fast=")) {
      options.fast = is_on(word) && options.fast;
    } else if (take_prefix(word, "--legacy=")) {
      options.legacy = word;
    } else if (word == "--if-needed") {
      options.legacy_if_needed = true;
    } else if (word == "--runtime") {
      options.is_runtime = true;
    } else {
      fail({"the launcher has no option ", quote(word)});
    }
  }
  return options;
}

// Whether the compiler failed in a way that other headers or flags could cure.
bool was_rejected(const os::Finished& finished) {
  return finished.exit_code != 0 && !was_interrupted(finished.exit_code) &&
         !ran_out_of_memory(finished.exit_code, finished.output);
}

class Launch {
 public:
  Launch(const Options& options, Command command, bool has_stand_ins)
      : options_(options),
        command_(std::move(command)),
        may_need_stand_ins_(!has_stand_ins && !options.legacy.empty()),
        cache_(directory_of(options.directory)),
        jobs_(directory_of(options.directory) + "/.jobs") {}

  os::Finished run() {
    if (options_.is_runtime) {
      jobs_.wait_for(kLeanHost);
      return compile_once(command_, cache_);
    }
    headers_.way = options_.fast ? first_look(command_, options_.torch) : Way::kOff;
    if (headers_.way == Way::kLean) {
      jobs_.wait_for(kToPreprocess);
      try {
        headers_ = find_lean_headers(command_, cache_);
      } catch (const std::exception&) {
        headers_.way = Way::kNotPreprocessed;  // the compiler will say what is wrong, if anything
      }
    }
    os::Finished finished = compile(headers_.way == Way::kLean);
    if (finished.exit_code != 0 && may_need_stand_ins_ && misses_removed_names(finished.output))
      return finished;
    if (headers_.way <= Way::kPrecompiled && was_rejected(finished)) {
      headers_.way = Way::kFellBack;
      finished = compile(false);
      if (finished.exit_code == 0 && os::exists(headers_.directory)) remember_failure();
    }
    if (finished.exit_code == 0) record(options_.directory, command_, headers_.way);
    if (ran_out_of_memory(finished.exit_code, finished.output)) finished.output += memory_advice();
    return finished;
  }

 private:
  os::Finished compile(bool lean) {
    Megabytes each = lean ? kLeanHost : kFullHost;
    if (command_.is_nvcc()) each = lean ? kLeanCuda : kFullCuda;
    if (command_.is_nvcc() && headers_.has_cutlass.value_or(false)) each = kCutlass;
    Command command = command_;
    const int threads = added_threads(headers_.has_cutlass ? each : kCutlass);
    if (threads > 1) command.flags.push_back("--threads=" + decimal(threads));
    const int own = own_threads(command, jobs_.resources().cores);
    jobs_.wait_for(each * std::clamp(own, 1, count_archs(command)));
    Corrections corrections = {{}, cache_.roots(), {}};
    if (lean) {
      if (const auto header = precompiled_header(command, headers_, cache_)) {
        command.flags.insert(command.flags.begin(), {"-include", *header});
        headers_.way = Way::kPrecompiled;
        corrections.added = headers_.below_first;
      }
      command.flags.insert(command.flags.begin(), "-I" + headers_.directory);
    }
    const bool is_shared = options_.fast && command.is_cached() &&
                           !any_own_file(command, options_.torch, uses_own_path);
    if (is_shared) share_across_directories(command, corrections);
    os::Finished finished = run_compiler(command.words());
    if (threads > 1 && ran_out_of_memory(finished.exit_code, finished.output)) {
      may_add_threads_ = false;
      return compile(lean);
    }
    if (finished.exit_code == 0 && (lean || is_shared)) correct_dependencies(corrections);
    return finished;
  }

  void share_across_directories(Command& command, Corrections& corrections) const {
    if (command.is_nvcc()) spell_out_options(command);
    // Innermost first, as the project may hold the others.
    for (const auto& [directory, link] : {std::pair(directory_of(headers_.directory), "/.cache"),
                                          std::pair(directory_of(options_.torch), "/.packages"),
                                          std::pair(options_.project, "/.project")}) {
      if (const std::optional<std::string> alias =
              stable_alias(directory, options_.directory + link)) {
        respell(command, directory, *alias);
        corrections.aliases.emplace_back(*alias, directory);
      }
    }
    // With -g, both caches would tie the object to the current directory.
    setenv("CCACHE_NOHASHDIR", "1", 0);
    if (command.runs_through("sccache") && command.is_nvcc()) {
      hide_real_path(command, cache_);
    } else if (command.runs_through("sccache")) {
      command.flags.emplace_back("-fno-working-directory");
    }
  }

  void correct_dependencies(const Corrections& corrections) const {
    const std::string path = command_.dependency_file();
    const std::string rules = read_file(path);
    if (!rules.empty() && !write_file(path, corrected(rules, corrections))) {
      fail({"TorchArchGuard: cannot write ", quote(path), ".\nFix: make room on that disk."});
    }
  }

  // How many archs to have nvcc compile at once, if each takes that much; 1 leaves it alone.
  int added_threads(Megabytes each) const {
    // A compiler cache would take another number of threads for another program.
    if (!may_add_threads_ || own_threads(command_, 1) > 0 || !options_.fast || jobs_.are_named() ||
        command_.is_cached()) {
      return 1;
    }
    const int threads =
        nvcc_threads(jobs_.resources(), options_.cuda_sources, count_archs(command_), each);
    if (threads == 1) return 1;
    const os::Finished help = run_compiler(followed_by(command_.compiler, {"--help"}));
    return contains(help.output, "\n--threads") ? threads : 1;  // from CUDA 11.2 on
  }

  void remember_failure() const {
    cache_.store(headers_.failure, [&](const std::string& directory) {
      return write_file(directory + "/source", command_.source);
    });
  }

  std::string memory_advice() const {
    return concat({"TorchArchGuard: the compiler of ", printable(name_of(command_.source)),
                   " was killed, most likely for lack of memory: the build started with ",
                   decimal(jobs_.resources().memory), " MB free.\nFix: ",
                   jobs_.are_named() ? "lower -j or MAX_JOBS" : "build with MAX_JOBS=1",
                   own_threads(command_, 2) > 1 ? ", lower nvcc's --threads" : "",
                   ", or give the machine, container or job more memory.\n"});
  }

  const Options& options_;
  Command command_;
  bool may_need_stand_ins_;
  Cache cache_;
  Jobs jobs_;
  LeanHeaders headers_;
  bool may_add_threads_ = true;
};

// Raises a standard that is too low for torch, and starts the summary's line on that. Empty if
// there is none, or if this build is not to be adapted.
std::string raise_for_torch(const Options& options, Strings& words) {
  if (options.legacy.empty() || options.torch.empty()) return "";
  const int standard = torch_cxx_standard(options.torch);
  const std::string old = raise_standard(words, standard);
  if (old.empty()) return "";
  return concat({"raised ", old, " to the C++", decimal(standard)});
}

struct Attempt {
  os::Finished finished;
  bool has_stand_ins = false;
  std::string raising = {};  // what the summary says, if the standard was raised
};

// A source keeps its own standard unless it fails with it, and either includes torch's headers or
// one that refuses the standard outright, as CUDA 13's Thrust does with C++14.
Attempt attempt(const Options& options, Command command, bool with_stand_ins) {
  if (with_stand_ins) command.flags = followed_by(command.flags, stand_in_flags(options.legacy));
  const auto compile = [&](const Command& one) {
    return Launch(options, one, with_stand_ins).run();
  };
  Command raised = command;
  Strings words = followed_by(command.compiler, command.flags);
  const std::string raising = raise_for_torch(options, words);
  if (raising.empty()) return {compile(command), with_stand_ins};
  raised.flags.assign(words.end() - static_cast<std::ptrdiff_t>(command.flags.size()), words.end());

  const Preview own = preview(command, options.torch);
  const Preview other =
      own.preprocesses || own.includes_torch ? own : preview(raised, options.torch);
  if (own.preprocesses || !(other.includes_torch || other.preprocesses)) {
    os::Finished finished = compile(command);
    if (!other.includes_torch || !was_rejected(finished))
      return {std::move(finished), with_stand_ins};
  }
  return {compile(raised), with_stand_ins,
          raising + (other.includes_torch ? " that torch needs" : " that a header accepts")};
}

bool may_do_better(const Options& options, const Attempt& failed) {
  const std::string& output = failed.finished.output;
  // The shims include torch's headers, so they may be all that raised the standard.
  if (failed.has_stand_ins) return contains(output, options.legacy) || !failed.raising.empty();
  // Messages that go to a file, or that are in another language, may be about anything.
  return misses_removed_names(output) || from_first_error(output).empty();
}

// Reading a source only suggests whether it needs the stand-ins. The compiler has the last word.
os::Finished compile_source(const Options& options, const Command& command) {
  const bool may_choose = !options.legacy.empty() && options.legacy_if_needed;
  Attempt best =
      attempt(options, command,
              may_choose ? seems_legacy(command, options.torch) : !options.legacy.empty());
  if (may_choose && was_rejected(best.finished) && may_do_better(options, best)) {
    Attempt other = attempt(options, command, !best.has_stand_ins);
    if (other.finished.exit_code == 0 || other.has_stand_ins) best = std::move(other);
  }
  os::Finished& finished = best.finished;
  if (!best.raising.empty())
    session::add({session::Kind::kAdapted, options.directory, best.raising});
  if (finished.exit_code == 0 && best.has_stand_ins) {
    session::add({session::Kind::kAdapted, options.directory,
                  "added stand-ins for what torch and C++ have changed"});
  } else if (finished.exit_code != 0) {
    std::string error = first_error(finished.output);
    if (const std::string why = explain_lost_api(error); !why.empty()) {
      append(finished.output, {"TorchArchGuard: ", why, "\n"});
      append(error, {"\n", why});
    }
    session::add({session::Kind::kError, options.directory, error});
  }
  return finished;
}

// For a command that is not one source's compile, such as that of the project's precompiled header.
int pass_on(const Options& options, const Strings& given) {
  Strings raised = given;
  const std::string raising = raise_for_torch(options, raised);
  // Without -o, the result goes to standard output, which a second run would spoil.
  const bool names_output = std::count(given.begin(), given.end(), "-o") > 0;
  if (raising.empty() || !names_output) os::exec(followed_by(options.launcher, given));
  const os::Finished finished = run_compiler(followed_by(options.launcher, given));
  if (was_rejected(finished) && mentions_torchs_header(finished.output, options.torch)) {
    session::add({session::Kind::kAdapted, options.directory, raising + " that torch needs"});
    os::exec(followed_by(options.launcher, raised));
  }
  std::fwrite(finished.output.data(), 1, finished.output.size(), stderr);
  return finished.exit_code;
}

Strings words_of_variable(const char* name) {
  const std::string value = os::environment(name).value_or("");
  const std::vector<std::string_view> words = split(value, " \t\n\"'");
  return {words.begin(), words.end()};
}

}  // namespace

int launch(const Strings& words) {
  const auto divider = std::find(words.begin(), words.end(), "--");
  if (words.end() - divider < 2) fail({"no command follows --"});
  const Options options = read_options({words.begin(), divider});
  Strings given(divider + 1, words.end());
  std::optional<Command> command = parse_command(options.launcher, given);
  const bool is_generated = command && starts_with(command->source, options.directory + "/");
  if (options.is_runtime ? !options.fast : is_generated) {
    raise_for_torch(options, given);  // the guard's own sources are written for that standard
    os::exec(followed_by(options.launcher, given));
  }
  if (!command || command->has_flag({"c++-header"})) return pass_on(options, given);
  command->real_program = real_program(command->compiler[0]);
  if (command->is_nvcc()) {
    command->prepended_flags = words_of_variable("NVCC_PREPEND_FLAGS");
    command->appended_flags = words_of_variable("NVCC_APPEND_FLAGS");
  }
  const os::Finished finished = compile_source(options, *command);
  std::fwrite(finished.output.data(), 1, finished.output.size(), stderr);
  return finished.exit_code;
}

}  // namespace torch_arch_guard::compile
