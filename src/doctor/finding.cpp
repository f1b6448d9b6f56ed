#include "doctor/finding.hpp"

#include "host/commands.hpp"

namespace torch_arch_guard::doctor {

Json to_json(const Finding& finding) {
  Json json = Json::object();
  json.set("id", finding.id).set("severity", to_string(finding.severity));
  json.set("message", finding.message).set("evidence", finding.evidence).set("fix", finding.fix);
  json.set("explains_error", Json::boolean(finding.explains_error));
  return json;
}

std::string command_line(Pieces pieces) { return "\n  " + printable(concat(pieces)); }

std::string program_lines(const std::string& path, std::string_view arguments) {
  return command_lines(
      [&](Shell shell) { return concat({shell_program(path, shell), " ", arguments}); });
}

std::string set_lines(std::string_view name, std::string_view value) {
  return command_lines([&](Shell shell) { return set_variable(name, value, shell); });
}

std::string unset_lines(std::string_view name) {
  return command_lines([&](Shell shell) { return unset_variable(name, shell); });
}

}  // namespace torch_arch_guard::doctor
