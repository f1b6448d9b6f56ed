#include "lean/selection.hpp"

#include <algorithm>
#include <list>
#include <set>
#include <utility>

#include "lean/factories.hpp"
#include "lean/lookups.hpp"
#include "lean/umbrellas.hpp"
#include "runtime/support/text.hpp"

namespace torch_arch_guard::lean {
namespace {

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
      : unit_(unit), read_(read), umbrellas_(find_umbrellas(unit)), kept_(unit.files.size()) {}

  Selection run() {
    if (!role(kMainFile).needs_umbrella) return {};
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
      for (const FileId id : std::exchange(untested_, {})) keep_branches_of(id);
      for (const Offer* function : uncalled_) {
        if (can_be_called(*function)) want(function->file);
      }
      for (const Implicit& implicit : unit_.implicits) {
        if (!kept_[implicit.file] && applies(implicit, source)) want(implicit.file);
      }
    } while (std::exchange(changed_, false) || !unread_.empty());
    return {write_stand_ins(unit_, umbrellas_, kept_, [&](FileId id) { return own_text(id); }),
            kept_};
  }

 private:
  const Role& role(FileId id) const { return umbrellas_.roles[id]; }

  void keep(FileId id) {
    if (kept_[id]) return;
    kept_[id] = true;
    changed_ = true;
    untested_.push_back(id);
    if (role(id).is_torchs && (role(id).is_umbrella || role(id).needs_umbrella))
      unread_.push_back(id);
    if (role(id).is_umbrella) return;
    for (const Include& include : unit_.files[id].includes) {
      if (!role(include.file).is_umbrella) keep(include.file);
    }
  }

  // Of another library, only the header that torch names can be included.
  FileId way_to(FileId id) const {
    while (!role(id).is_torchs && id != kMainFile && !role(unit_.files[id].parent).is_torchs) {
      id = unit_.files[id].parent;
    }
    return id;
  }

  void want(FileId id) {
    id = way_to(id);
    if (!kept_[id] && leans_on_parent(id)) want(unit_.files[id].parent);
    keep(id);
  }

  // Any header may test a macro that it leaves to those before it, as `#if CUDA_VERSION >= 11000`.
  void keep_branches_of(FileId id) {
    const File& file = unit_.files[id];
    Lookups lookups(unit_);
    lookups.read_conditions(read_(file.path));
    for (const std::string_view name : lookups.macros()) {
      const std::vector<Macro>& all = unit_.macros.at(name);
      const auto end = std::find_if(all.begin(), all.end(), [&](const Macro& macro) {
        return macro.definition.data() > file.text.front().data();
      });
      if (end != all.begin()) want(end[-1].file);
    }
  }

  // A few of torch's headers are only the second half of the one that includes them.
  bool leans_on_parent(FileId id) {
    const FileId parent = unit_.files[id].parent;
    if (!role(id).is_torchs || role(id).is_umbrella || role(parent).is_umbrella || kept_[parent] ||
        included_by(unit_, id)[parent]) {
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
      // A header that stays only because the source includes it further down comes too late.
      const auto serves = [&](FileId id) {
        return kept_[id] && (need.is_loud || kept_[way_to(id)]) && (visible[id] || id == user);
      };
      if (first == files.end()) continue;
      if (umbrellas_.factories == *first) {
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
                       [&](const Offer* offer) { return kept_[offer->file]; });
  }

  void add_file(Lookups& lookups, FileId id, bool every_branch) {
    if (umbrellas_.factories == id) {
      factory_texts_.push_back(own_text(id));
      lookups.read_written(factory_texts_.back(), true);
      return;
    }
    for (const std::string_view text : unit_.files[id].text) lookups.read_expanded(text);
    lookups.read_written(read_(unit_.files[id].path), every_branch);
  }

  std::string own_text(FileId id) const {
    std::string text = without_includes(read_(unit_.files[id].path));
    if (umbrellas_.factories != id) return text;
    text = only_factories(text, factory_names_);
    if (!umbrellas_.variable || kept_[*umbrellas_.variable]) return text;
    return without_autograd(std::move(text), read_(unit_.files[*umbrellas_.variable].path));
  }

  // The source and its own headers. The system's and CUDA's stand alone, unless they name torch.
  Lookups source_lookups() {
    const std::string toolkit = folder_with(unit_, "/cuda_runtime_api.h");
    Lookups lookups(unit_);
    for (FileId id = 0; id < kept_.size(); ++id) {
      const File& file = unit_.files[id];
      if (!kept_[id] || role(id).is_torchs) continue;
      const bool foreign = file.is_system || (!toolkit.empty() && starts_with(file.path, toolkit));
      const auto names_torch = [](std::string_view text) {
        return contains(text, "torch::") || contains(text, " at::") || contains(text, "c10::");
      };
      if (id == kMainFile || !foreign || role(id).needs_umbrella ||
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

  const Unit& unit_;
  const ReadFile& read_;
  const Umbrellas umbrellas_;
  std::vector<bool> kept_;        // of an umbrella: its own text
  std::vector<FileId> unread_;    // headers that stay, and count as a part of the source
  std::vector<FileId> untested_;  // headers that stay, and whose conditions are yet to be read
  std::vector<const Offer*> uncalled_;
  bool changed_ = false;
  std::set<std::string_view> factory_names_;
  std::list<std::string> factory_texts_;  // lookups refer to them
};

}  // namespace

Selection select_headers(const Unit& unit, const ReadFile& read) {
  return Selector(unit, read).run();
}

}  // namespace torch_arch_guard::lean
