#include "common/util/ancestors.hpp"

#include <fstream>

namespace torch_arch_guard {
namespace {

Strings records_of(const std::string& path, char end) {
  Strings records;
  std::ifstream file(path);
  for (std::string record; std::getline(file, record, end);) records.push_back(record);
  return records;
}

std::string parent_of(const std::string& process) {
  for (const std::string& line : records_of(concat({"/proc/", process, "/status"}), '\n')) {
    if (starts_with(line, "PPid:")) return std::string(trim(after(line, ":")));
  }
  return "";
}

}  // namespace

Strings Ancestor::variables() const { return records_of(directory + "/environ", '\0'); }

std::vector<Ancestor> ancestors() {
  std::vector<Ancestor> found;
  for (std::string process = parent_of("self"); !process.empty(); process = parent_of(process)) {
    const std::string directory = "/proc/" + process;
    const Strings command = records_of(directory + "/cmdline", '\0');
    if (!command.empty()) found.push_back({directory, command});
  }
  return found;
}

}  // namespace torch_arch_guard
