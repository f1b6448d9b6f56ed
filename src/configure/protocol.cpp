#include "configure/protocol.hpp"

#include <fstream>

#include "host/commands.hpp"
#include "host/machine_file.hpp"
#include "host/paths.hpp"
#include "plan/nvcc_flags.hpp"
#include "plan/wishes.hpp"
#include "runtime/binary/source.hpp"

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
  request.wishes.push_back({Rule::kProject,
                            from_cmake() ? "the project's ARCHS" : "the project's archs",
                            (*this)["project_ARCHS"]});
  for (const char* name : {"TORCH_CUDA_ARCH_LIST", "CUDA_ARCHITECTURES"}) {
    request.wishes.push_back(
        {Rule::kProject, concat({"the project's ", name}), (*this)[concat({"project_", name})]});
  }
  request.wishes.push_back(
      {Rule::kProject, "the project's nvcc flags", read_nvcc_flags(all("nvcc_flag")).spec});
  request.min_arch = (*this)["MIN_ARCH"];
  return request;
}

std::string Arguments::nvcc_setting(const std::string& nvcc) const {
  if (from_cmake()) return "-DCMAKE_CUDA_COMPILER=" + shell_word(nvcc);
  return "CUDA_HOME=" + shell_word(os::to_text(os::to_path(nvcc).parent_path().parent_path()));
}

void Reply::write(const Arguments& arguments) const {
  std::string script;
  for (const std::string& name : values_.keys()) {
    Strings items;
    for (const Json& item : values_[name].items()) items.push_back(item.text());
    const std::string value = values_[name].text() + join(items, ";");
    // A bracket argument expands nothing. Its fence must not occur in the value.
    std::string fence = "=";
    while (contains(value, "]" + fence)) fence += '=';
    append(script, {"set(", name, " [", fence, "[\n", value, "]", fence, "])\n"});
  }
  write_file(arguments["reply"], arguments.from_cmake() ? script : values_.dump());
}

void write_file(const std::string& path, std::string_view text) {
  std::ofstream file(os::to_path(path), std::ios::binary);
  if (!(file << text).flush()) fail({"cannot write ", quote(path)});
}

void save_machine(const std::string& path, const Machine& machine) {
  write_file(path, to_json(machine).set("from_files", Json::boolean(machine.from_files)).dump());
}

Machine load_machine(const std::string& path) {
  const Json json = Json::parse(read_text(path));
  Machine machine = machine_from_json(json);
  machine.from_files = json["from_files"].is_true();
  return machine;
}

}  // namespace torch_arch_guard
