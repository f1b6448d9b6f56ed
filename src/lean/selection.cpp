#include "lean/selection.hpp"

#include <algorithm>
#include <list>
#include <optional>
#include <set>
#include <utility>

#include "lean/factories.hpp"
#include "lean/lookups.hpp"
#include "lean/tokens.hpp"
#include "runtime/support/text.hpp"

namespace torch_arch_guard::lean {
namespace {

constexpr std::string_view kUmbrellas[] = {
#include "data/umbrellas.inc"
};

std::string folder_with(const Unit& unit, std::string_view header) {
  for (const File& file : unit.files) {
    std::string_view path = file.path;
    if (take_suffix(path, header)) return std::string(path) + "/";
  }
  return "";
}

std::string without_includes(std::string_view text) {
  std::string result;
  Tokens tokens(text);
  const char* done = text.data();
  for (std::string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (!is_directive(token) || !starts_with(trim(token.substr(1)), "include")) continue;
    result.append(done, token.data());
    done = token.data() + token.size();
  }
  return result.append(done, text.data() + text.size());
}

// `word` lies in the unit's text. Unqualified, it means what its own namespace has, if anything.
std::vector<const Offer*> meanings(const ByName<Offer>& table, std::string_view word,
                                   std::string_view scope) {
  const auto offers = table.find(word);
  if (offers == table.end()) return {};
  const char* before = word.data() - 1;
  while (*before == ' ' || *before == '\n') --before;
  std::vector<const Offer*> all;
  std::vector<const Offer*> nearest;
  for (const Offer& offer : offers->second) {
    all.push_back(&offer);
    if (*before != ':' && offer.scope == scope) nearest.push_back(&offer);
  }
  return nearest.empty() ? all : nearest;
}

class Selector {
 public:
  Selector(const Unit& unit, const ReadFile& read)
      : unit_(unit),
        read_(read),
        root_(folder_with(unit, "/c10/macros/Macros.h")),
        states_(unit.files.size()) {
    for (FileId id = 0; id < states_.size() && !root_.empty(); ++id) {
      const std::string& path = unit.files[id].path;
      states_[id].is_torchs = starts_with(path, root_);
      if (!states_[id].is_torchs) continue;
      if (ends_with(path, kFactoriesHeader)) factories_ = id;
      if (ends_with(path, kVariableHeader)) variable_ = id;
      states_[id].is_umbrella =
          factories_ == id || std::any_of(std::begin(kUmbrellas), std::end(kUmbrellas),
                                          [&](auto end) { return ends_with(path, end); });
    }
  }

  Selection run() {
    if (std::none_of(states_.begin(), states_.end(), [](State s) { return s.is_umbrella; }))
      return {};
    mark_dependents();
    keep(kMainFile);
    const Lookups source = source_lookups();
    satisfy(source, kMainFile);
    do {
      while (!unread_.empty()) {
        const FileId id = unread_.back();
        unread_.pop_back();
        Lookups lookups(unit_);
        add_file(lookups, id, false);
        satisfy(lookups, id);
      }
      for (const Offer* function : uncalled_) {
        if (can_be_called(*function)) want(function->file);
      }
      for (const Implicit& implicit : unit_.implicits) {
        if (!states_[implicit.file].kept && applies(implicit, source)) want(implicit.file);
      }
    } while (std::exchange(changed_, false) || !unread_.empty());
    write_headers();
    return std::move(selection_);
  }

 private:
  struct State {
    bool is_torchs = false;
    bool is_umbrella = false;
    bool needs_umbrella = false;  // it includes one, directly or not
    bool kept = false;            // of an umbrella: its own text
  };

  void mark_dependents() {
    for (bool more = true; std::exchange(more, false);) {
      for (FileId id = states_.size(); id-- > 0;) {
        for (const Include& include : unit_.files[id].includes) {
          const State& child = states_[include.file];
          if (states_[id].needs_umbrella || (!child.is_umbrella && !child.needs_umbrella)) continue;
          more = states_[id].needs_umbrella = true;
        }
      }
    }
  }

  void keep(FileId id) {
    State& state = states_[id];
    if (std::exchange(state.kept, true)) return;
    changed_ = true;
    if (state.is_torchs && (state.is_umbrella || state.needs_umbrella)) unread_.push_back(id);
    if (state.is_umbrella) return;
    for (const Include& include : unit_.files[id].includes) {
      if (!states_[include.file].is_umbrella) keep(include.file);
    }
  }

  // Of another library, only the header that torch names can be included.
  void want(FileId id) {
    while (!states_[id].is_torchs && id != kMainFile &&
           !states_[unit_.files[id].parent].is_torchs) {
      id = unit_.files[id].parent;
    }
    if (!states_[id].kept && leans_on_parent(id)) want(unit_.files[id].parent);
    keep(id);
  }

  // A few of torch's headers are only the second half of the one that includes them.
  bool leans_on_parent(FileId id) {
    const FileId parent = unit_.files[id].parent;
    if (!states_[id].is_torchs || states_[id].is_umbrella || states_[parent].is_umbrella ||
        states_[parent].kept || included_by(unit_, id)[parent]) {
      return false;
    }
    Lookups lookups(unit_);
    add_file(lookups, id, false);
    const std::vector<Need> needs = lookups.needs();
    return std::any_of(needs.begin(), needs.end(), [&](const Need& need) {
      return need.is_required && need.files == std::vector<FileId>{parent};
    });
  }

  // Otherwise a header of torch's stands alone: it needs nothing that it does not include.
  void satisfy(const Lookups& lookups, FileId user) {
    const std::vector<bool> visible = included_by(unit_, user);
    for (const Need& need : lookups.needs()) {
      const std::vector<FileId>& files = need.files;
      const auto first =
          std::find_if(files.begin(), files.end(), [&](FileId id) { return visible[id]; });
      const auto serves = [&](FileId id) {
        return states_[id].kept && (visible[id] || id == user);
      };
      if (first == files.end()) continue;
      if (factories_ == *first) {
        if (factory_names_.insert(need.name).second) unread_.push_back(*first);
      } else if (need.overload != nullptr && !can_be_called(*need.overload)) {
        uncalled_.push_back(need.overload);
        continue;
      }
      if (std::none_of(files.begin(), files.end(), serves)) want(*first);
    }
  }

  // Names such as toString and swap have overloads in dozens of headers. Code that lacks a class
  // has no argument of it, and any overload that it does call matches better than a conversion.
  bool can_be_called(const Offer& function, int aliases_left = 3) const {
    const auto can_be_spelled = [&](const Offer* type) {
      return !type->repeats.empty() &&
             (aliases_left == 0 || can_be_called(*type, aliases_left - 1));
    };
    return std::all_of(function.parameters.begin(), function.parameters.end(), [&](auto word) {
      const std::vector<const Offer*> types = meanings(unit_.types, word, function.scope);
      return types.empty() || any_kept(types) ||
             std::any_of(types.begin(), types.end(), can_be_spelled);
    });
  }

  bool any_kept(const std::vector<const Offer*>& offers) const {
    return std::any_of(offers.begin(), offers.end(),
                       [&](const Offer* offer) { return states_[offer->file].kept; });
  }

  void add_file(Lookups& lookups, FileId id, bool every_branch) {
    if (factories_ == id) {
      factory_texts_.push_back(own_text(id));
      lookups.read_written(factory_texts_.back(), true);
      return;
    }
    for (const std::string_view text : unit_.files[id].text) lookups.read_expanded(text);
    lookups.read_written(read_(unit_.files[id].path), every_branch);
  }

  std::string own_text(FileId id) const {
    std::string text = without_includes(read_(unit_.files[id].path));
    if (factories_ != id) return text;
    text = only_factories(text, factory_names_);
    if (!variable_ || states_[*variable_].kept) return text;
    return without_autograd(std::move(text), read_(unit_.files[*variable_].path));
  }

  // The source and its own headers. The system's and CUDA's stand alone, unless they name torch.
  Lookups source_lookups() {
    const std::string toolkit = folder_with(unit_, "/cuda_runtime_api.h");
    Lookups lookups(unit_);
    for (FileId id = 0; id < states_.size(); ++id) {
      const File& file = unit_.files[id];
      if (!states_[id].kept || states_[id].is_torchs) continue;
      const bool foreign = file.is_system || (!toolkit.empty() && starts_with(file.path, toolkit));
      const auto names_torch = [](std::string_view text) {
        return contains(text, "torch::") || contains(text, " at::") || contains(text, "c10::");
      };
      if (id == kMainFile || !foreign || states_[id].needs_umbrella ||
          std::any_of(file.text.begin(), file.text.end(), names_torch)) {
        add_file(lookups, id, true);
      }
    }
    return lookups;
  }

  // Whether every type that it mentions is there without its own file.
  bool applies(const Implicit& implicit, const Lookups& source) const {
    // std::hash has nothing to fall back on, so the lack of one changes no meaning.
    if (implicit.extends == "hash" && !source.names(implicit.mentions.back())) return false;
    const auto templates = meanings(unit_.offers, implicit.extends, implicit.scope);
    if (!templates.empty() && !any_kept(templates)) return false;
    const auto is_its_own = [&](const Offer* type) { return type->file == implicit.file; };
    return std::all_of(implicit.mentions.begin(), implicit.mentions.end(), [&](auto word) {
      const std::vector<const Offer*> types = meanings(unit_.types, word, implicit.scope);
      return types.empty() ||
             (std::none_of(types.begin(), types.end(), is_its_own) && any_kept(types));
    });
  }

  std::string name_of(const Include& include) const {
    if (!states_[include.file].is_torchs) return std::string(include.spelling);
    return unit_.files[include.file].path.substr(root_.size());
  }

  // What stays below a file, in the order in which it came.
  void write_includes(FileId id, std::set<FileId>& seen, std::string& text) const {
    for (const Include& include : unit_.files[id].includes) {
      const State& state = states_[include.file];
      if (!seen.insert(include.file).second) continue;
      if (state.kept || state.is_umbrella) {
        append(text, {"#include <", name_of(include), ">\n"});
      } else if (state.is_torchs) {
        write_includes(include.file, seen, text);
      }
    }
  }

  void write_headers() {
    for (FileId id = 0; id < states_.size(); ++id) {
      for (const Include& include : unit_.files[id].includes) {
        if (!states_[include.file].is_umbrella || include.file == id) continue;
        if (include.spelling == name_of(include)) continue;
        selection_.headers[std::string(include.spelling)] =
            concat({"#include <", name_of(include), ">\n"});
      }
      selection_.kept.push_back(states_[id].kept);
      if (!states_[id].is_umbrella) continue;
      std::string& text = selection_.headers[name_of({id, ""})];
      // As the original is: that decides on its warnings, and on whether -MMD lists what it
      // includes.
      text = unit_.files[id].is_system ? "#pragma once\n#pragma GCC system_header\n"
                                       : "#pragma once\n";
      std::set<FileId> seen = {id};
      write_includes(id, seen, text);
      if (states_[id].kept) text += own_text(id);
    }
  }

  const Unit& unit_;
  const ReadFile& read_;
  std::string root_;
  std::vector<State> states_;
  std::vector<FileId> unread_;  // headers that stay, and count as a part of the source
  std::vector<const Offer*> uncalled_;
  bool changed_ = false;
  std::optional<FileId> factories_;
  std::optional<FileId> variable_;
  std::set<std::string_view> factory_names_;
  std::list<std::string> factory_texts_;  // lookups refer to them
  Selection selection_;
};

}  // namespace

Selection select_headers(const Unit& unit, const ReadFile& read) {
  return Selector(unit, read).run();
}

}  // namespace torch_arch_guard::lean
