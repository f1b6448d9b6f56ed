#include "runtime/package/record.hpp"

#include <cstdlib>

#include "runtime/binary/source.hpp"
#include "runtime/support/json.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard {
namespace {

void read_direct_url(const std::string& directory, Record& record) {
  Json json;
  try {
    json = Json::parse(read_text(directory + "/direct_url.json"));
  } catch (const Error&) {
    return;
  }
  std::string url = json["url"].text();
  record.is_wheel_file = ends_with(url, ".whl") && starts_with(url, "file:");
  if (ends_with(url, ".whl")) return;  // A wheel has no sources to rebuild from.
  if (const Json& vcs = json["vcs_info"]; !vcs.is_null()) {
    url = concat({vcs["vcs"].text(), "+", url, "@", vcs["commit_id"].text()});
  }
  const std::string& inner = json["subdirectory"].text();
  record.url = concat({url, inner.empty() ? "" : "#subdirectory=", inner});
  record.is_editable = json["dir_info"]["editable"].is_true();
}

}  // namespace

bool is_site_directory(std::string_view directory) {
  return ends_with(directory, "site-packages") || ends_with(directory, "dist-packages");
}

std::string find_dist_info(const std::string& site, std::string_view start) {
  const Strings names = os::names_in(site);
  const std::string top = lowercase(start.substr(0, start.find_first_of("/.,")));
  // Directories named after the package are tried first. They usually match, and reading every
  // RECORD file is slow on a network file system.
  for (const bool is_named_after_package : {true, false}) {
    for (const std::string& name : names) {
      if (!ends_with(name, ".dist-info") ||
          starts_with(lowercase(name), top) != is_named_after_package)
        continue;
      std::string directory = concat({site, "/", name});
      if (contains("\n" + read_text(directory + "/RECORD"), concat({"\n", start})))
        return directory;
    }
  }
  return "";
}

Record read_record(const std::string& directory) {
  std::string_view stem = std::string_view(directory).substr(directory.rfind('/') + 1);
  take_suffix(stem, ".dist-info");
  const std::string_view version = after(stem, "-");
  Record record = {std::string(stem.substr(0, stem.find('-'))),
                   std::string(version.substr(0, version.find('+')))};
  // A conda package's direct_url.json names a directory on the machine that built the package, so
  // it is ignored.
  if (installer_in(directory) != "conda") read_direct_url(directory, record);
  return record;
}

std::string installer_in(const std::string& directory) {
  return std::string(trim(read_text(directory + "/INSTALLER")));
}

bool is_missing_local_path(std::string_view url) {
  if (!take_prefix(url, kOnWindows ? "file:///" : "file://")) return false;
  std::string path;
  for (std::size_t i = 0; i < url.size() && url[i] != '#'; ++i) {
    char byte = url[i];
    if (byte == '%' && i + 2 < url.size()) {
      const char digits[] = {url[i + 1], url[i + 2], '\0'};
      byte = static_cast<char>(std::strtol(digits, nullptr, 16));
      i += 2;
    }
    path += byte;
  }
  return !os::exists(path);
}

std::string source_arguments(const Record& record, Shell shell) {
  if (!record.url.empty())
    return (record.is_editable ? "-e " : "") + shell_quote(record.url, shell);
  if (record.name.empty() || record.is_wheel_file) return "";
  const std::string pin = record.version.empty() ? "" : "==" + record.version;
  return concat({"--no-binary ", shell_quote(record.name, shell), " ",
                 shell_quote(record.name + pin, shell)});
}

}  // namespace torch_arch_guard
