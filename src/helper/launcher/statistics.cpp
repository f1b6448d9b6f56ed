#include "helper/launcher/statistics.hpp"

#include <algorithm>
#include <cstdio>
#include <iterator>
#include <map>

#include "common/util/directories.hpp"
#include "common/util/linux_system.hpp"
#include "common/util/strings.hpp"

namespace torch_arch_guard::compile {
namespace {

constexpr std::string_view kWays[] = {
    "with lean headers",
    "with lean headers, precompiled",
    "unchanged, having none of torch's umbrella headers",
    "with the full headers, as the lean ones failed",
    "with the full headers, as pruning them could change the code",
    "with the full headers, as TORCH_ARCH_GUARD_FAST is off",
    "with the full headers, as lean ones are not proved for this torch",
    "with the full headers, as lean ones are not proved for this compiler",
    "with the project's own precompiled header",
    "with the full headers, as the project replaces one of them",
    "with the full headers, as preprocessing failed",
    "with the full headers, as the cache cannot be written",
};
static_assert(std::size(kWays) == static_cast<std::size_t>(Way::kNoRoom) + 1);

}  // namespace

void record(const std::string& directory, const Command& command, Way way) {
  write_file(concat({directory, "/compiled/", digest(command.output)}),
             concat({name_in(kWays, way), "\n", name_of(command.source)}));
}

std::string take_summary(const std::string& directory) {
  std::map<Way, Strings> sources;
  for (const std::string& path : entries_of(directory + "/compiled")) {
    const std::string text = read_file(path);
    const std::optional<Way> way = value_in<Way>(kWays, text.substr(0, text.find('\n')));
    if (way) sources[*way].push_back(printable(after(text, "\n")));
    std::remove(path.c_str());
  }
  Strings parts;
  for (auto& [way, names] : sources) {
    std::sort(names.begin(), names.end());
    const bool is_listed = way == Way::kFellBack || way == Way::kWouldDiffer;
    parts.push_back(concat({decimal(static_cast<long long>(names.size())),
                            names.size() == 1 ? " source " : " sources ", name_in(kWays, way),
                            is_listed ? concat({" (", join(names, ", "), ")"}) : ""}));
  }
  return parts.empty() ? "" : "compiled " + join(parts, "; ");
}

}  // namespace torch_arch_guard::compile
