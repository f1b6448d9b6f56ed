#include "common/run_session/session.hpp"

#include <chrono>
#include <fstream>
#include <ios>
#include <random>
#include <system_error>

#include "common/util/directories.hpp"
#include "common/util/paths.hpp"
#include "common/util/strings.hpp"
#include "runtime/binary/source.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard::session {
namespace {

namespace fs = std::filesystem;

constexpr const char* kStamp = "/began";
constexpr const char* kKeptNotesFile = "/notes.json";

Json to_json(const Note& note) {
  Json json = Json::object();
  json.set("kind", name_in(kKindNames, note.kind)).set("module", note.module);
  return json.set("text", note.text).set("facts", note.facts);
}

// Returns the notes in a file. The result is empty if the file is incomplete, because the process
// that writes it was killed or has not finished.
std::vector<Note> read_notes(const std::string& path) {
  std::vector<Note> notes;
  try {
    const Json all = Json::parse(read_text(path));
    for (const Json& json : all.items()) {
      notes.push_back({value_in<Kind>(kKindNames, json["kind"].text()).value_or(Kind::kNotice),
                       json["module"].text(), json["text"].text(), json["facts"]});
    }
  } catch (const Error&) {
    return {};
  }
  return notes;
}

void write_notes(const std::string& path, const std::vector<Note>& notes) {
  Json all = Json::array();
  for (const Note& note : notes) all.add(to_json(note));
  std::ofstream(os::to_path(path), std::ios::binary) << all.dump();
}

std::vector<Note> collect_notes(const std::string& directory, bool removes) {
  std::vector<Note> notes;
  for (const std::string& path : entries_of(directory, "note-")) {
    const std::vector<Note> more = read_notes(path);
    notes.insert(notes.end(), more.begin(), more.end());
    std::error_code ignored;
    if (removes && !more.empty()) fs::remove(os::to_path(path), ignored);
  }
  return notes;
}

void add_all(const std::vector<Note>& notes) {
  if (directory().empty() || notes.empty()) return;
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  const std::string name = concat({decimal(now), "-", digest(notes[0].module + notes[0].text)});
  write_notes(concat({directory(), "/note-", name}), notes);
}

}  // namespace

std::string directory() { return os::environment(kDirectoryVariable).value_or(""); }

std::string begin() {
  std::error_code error;
  std::random_device random;
  const std::string name = "torch-arch-guard-run-" + digest(decimal(random()) + decimal(random()));
  const fs::path path = fs::absolute(fs::temp_directory_path(error) / name);
  if (error || !fs::create_directory(path, error)) {
    fail({"cannot make a temporary directory: ", error.message()});
  }
  fs::permissions(path, fs::perms::owner_all, error);
  std::ofstream(os::to_path(os::to_text(path) + kStamp)).flush();
  return os::to_text(path);
}

bool is_new(const std::string& path, const std::string& directory) {
  std::error_code ignored;
  return fs::last_write_time(os::to_path(path), ignored) >=
         fs::last_write_time(os::to_path(directory + kStamp), ignored);
}

void add(const Note& note) { add_all({note}); }

void keep(const std::string& module, const std::vector<Note>& notes) {
  write_notes(module + kKeptNotesFile, notes);
}

void add_kept(const std::string& module) { add_all(read_notes(module + kKeptNotesFile)); }

std::vector<Note> notes_in(const std::string& directory) { return collect_notes(directory, false); }

std::vector<Note> take_notes(const std::string& directory) {
  return collect_notes(directory, true);
}

}  // namespace torch_arch_guard::session
