#include "cli/run/cached_wheels.hpp"

#include <algorithm>
#include <cstdint>
#include <set>
#include <stdexcept>
#include <string_view>

#include "cli/doctor/checks/checks.hpp"
#include "cli/inspect/container.hpp"
#include "cli/run/summary.hpp"
#include "cli/run/target_machine.hpp"
#include "common/arch_plan/spec.hpp"
#include "common/pyenv/packages.hpp"
#include "common/pyenv/uv_command.hpp"
#include "common/util/directories.hpp"
#include "common/util/process.hpp"
#include "common/util/strings.hpp"
#include "runtime/binary/source.hpp"
#include "runtime/support/os.hpp"
#include "runtime/verdict/message.hpp"

namespace torch_arch_guard::run {
namespace {

// Returns whether uv built the distribution with this .dist-info directory from source. Since 0.8,
// uv writes uv_build.json there. With older releases, the only sign is a plain "linux" tag in place
// of a manylinux tag.
bool was_built_by_uv(const std::string& record) {
  if (installer_in(record) != "uv" || read_record(record).is_wheel_file) return false;
  return os::exists(record + "/uv_build.json") ||
         (contains(read_text(record + "/WHEEL"), "-linux_") && !contains(name_of(record), "+"));
}

// Returns whether a build backend made this distribution's wheel during the session.
bool was_built_now(const Distribution& distribution, const std::string& session) {
  const std::vector<session::Note> notes = session::notes_in(session);
  return std::any_of(notes.begin(), notes.end(), [&](const session::Note& note) {
    return note.kind == session::Kind::kWheel &&
           starts_with(lowercase(note.text), distribution.name() + "-");
  });
}

// Returns whether a distribution was built by setuptools or scikit-build. `run` does not intercept
// any other build backend.
bool has_hooked_backend(const std::string& record) {
  const std::string text = read_text(record + "/WHEEL");
  const std::string_view generator = after(text, "Generator: ");
  const Pieces hooked = {"setuptools", "bdist_wheel", "skbuild", "scikit-build"};
  return std::any_of(hooked.begin(), hooked.end(),
                     [&](std::string_view name) { return starts_with(generator, name); });
}

// Returns whether a package has every image of an arch list. A list with a keyword never matches.
bool has_listed_archs(const Package& package, const std::string& list) {
  if (trim(list, kArchSeparators).empty()) return true;
  try {
    const Spec spec = parse_spec(list, "");
    return spec.keywords.empty() &&
           std::all_of(spec.images.begin(), spec.images.end(), [&](const Image& image) {
             return std::count(package.archs.begin(), package.archs.end(), image) > 0;
           });
  } catch (const Error&) {
    return false;
  }
}

// Checks a distribution that uv built. Returns nothing if it does not use torch, or is known to
// work.
std::optional<CachedWheel> judge_wheel(const Distribution& distribution, const Options& options) {
  std::set<std::string> packages;
  for (const std::string& path : distribution.libraries) {
    const std::optional<doctor::SharedObject> object = doctor::read_shared_object(path);
    if (object && doctor::links_torch(*object)) {
      packages.insert(package_around(path, distribution.python.version).directory);
    }
  }
  if (packages.empty()) return std::nullopt;
  doctor::Environment env = doctor::read_environment(
      {distribution.python.executable, Strings(packages.begin(), packages.end())});
  env.machine = target_machine(options);
  const std::string name = read_record(distribution.record).name;
  const bool is_cached = has_hooked_backend(distribution.record);
  const std::string start =
      is_cached ? concat({"uv installed ", printable(name), " from a wheel that it built earlier"})
                : concat({printable(name), " has a build backend that run does not intercept"});
  std::optional<CachedWheel> doubtful;
  for (const doctor::Extension& extension : env.extensions) {
    const Verdict verdict = judge_extension(env, extension);
    const std::optional<doctor::Finding> link = check_links(env, extension, extension);
    const bool cannot_load = link && link->severity == Severity::kError && !link->is_tentative &&
                             env.torch && link->id != doctor::Id::kExtensionMissingLibrary;
    const std::string fix = is_cached ? "\nFix: " + rebuild(env, extension) : "";
    if (cannot_load || verdict.severity == Severity::kError) {
      const std::string text = cannot_load ? link->message : message(verdict);
      return CachedWheel{is_cached ? name : "", true,
                         concat({start, ". ", without_fix(text), fix})};
    }
    const std::string& list = options.arch.empty() ? options.user_arch_list : options.arch;
    const bool fits =
        !link && verdict.problem == Problem::kNone && !extension.code.files.empty() &&
        (list.empty() ? !env.machine.devices.empty() : has_listed_archs(extension.code, list));
    if (fits && is_cached) continue;
    doubtful = {is_cached ? name : "", false,
                concat({start, ", so it was built as it would be without run.", fix})};
  }
  return doubtful;
}

}  // namespace

bool is_torch_extension_wheel(const std::string& path) {
  // Only the start of each file is searched, as a library lists its imports near its start.
  constexpr std::uint64_t kMaxBytesSearched = 64U << 20U;
  bool requires_torch = false;
  bool has_cuda_source = false;
  bool links_torch = false;
  MemberVisitor visitor;
  visitor.visit = [&](const std::string& name, Source& member) {
    const auto contains_any = [&](Pieces patterns) {
      const std::string_view bytes = member.peek(0, kMaxBytesSearched);
      return std::any_of(patterns.begin(), patterns.end(), [&](std::string_view pattern) {
        return os::find_bytes(bytes, pattern, 0) != std::string_view::npos;
      });
    };
    has_cuda_source = has_cuda_source || ends_with(name, ".cu");
    if (ends_with(name, "-info/METADATA")) requires_torch |= contains_any({"Requires-Dist: torch"});
    if (ends_with(name, ".so") && !links_torch)
      links_torch = contains_any({"libc10.so", "libtorch", "_ZN3c10"});
  };
  try {
    FileSource file(path);
    Budget budget(file.size());
    for_each_member(file, Format::kZip, budget, visitor);
  } catch (const std::runtime_error&) {
    return false;  // pip reports a damaged wheel itself.
  }
  return links_torch || (requires_torch && has_cuda_source);
}

std::vector<CachedWheel> doubtful_cached_wheels(const std::vector<Distribution>& installed,
                                                const std::string& session,
                                                const Options& options) {
  std::vector<CachedWheel> wheels;
  for (const Distribution& distribution : installed) {
    if (distribution.libraries.empty() || comes_with_torch(distribution.name()) ||
        !was_built_by_uv(distribution.record) || was_built_now(distribution, session)) {
      continue;
    }
    if (const std::optional<CachedWheel> wheel = judge_wheel(distribution, options))
      wheels.push_back(*wheel);
  }
  return wheels;
}

std::optional<Strings> command_to_rebuild(const Strings& command,
                                          const std::vector<CachedWheel>& wheels) {
  const std::optional<UvCommand> uv = uv_command_in(command);
  // The rebuild bypasses uv's cache, so it is impossible if uv must work offline, or must install
  // symbolic links into its cache.
  if (!uv || !is_one_of(uv->action, {"pip install", "pip sync", "sync", "add"}) ||
      uv->reads_pipe() || uv->has({"--offline"}) || uv->value_of({"--link-mode"}) == "symlink" ||
      parse_switch(os::environment("UV_OFFLINE").value_or("")).value_or(false)) {
    return std::nullopt;
  }
  Strings extra_options;
  for (const CachedWheel& wheel : wheels) {
    if (!wheel.name.empty()) extra_options.push_back("--reinstall-package=" + wheel.name);
  }
  if (extra_options.empty()) return std::nullopt;
  if (!uv->has({"--no-cache", "--no-cache-dir", "-n"})) extra_options.emplace_back("--no-cache");
  if (!uv->has({"--link-mode"})) extra_options.emplace_back("--link-mode=copy");
  return uv->with_options(command, extra_options);
}

}  // namespace torch_arch_guard::run
