#include "helper/header_pruning/selection.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <set>
#include <utility>

#include "common/util/strings.hpp"
#include "helper/header_pruning/factories.hpp"
#include "helper/header_pruning/lookups.hpp"
#include "helper/header_pruning/tokens.hpp"
#include "helper/header_pruning/umbrellas.hpp"
#include "runtime/support/text.hpp"

namespace torch_arch_guard::lean {
namespace {

// The namespace or class before `word`, which lies in the unit's text: "::" for the global
// namespace, ">" for a template's instance, and empty if `word` is unqualified.
std::string_view qualifier_of(std::string_view word) {
  const auto skip_spaces = [](const char* at) {
    while (at[-1] == ' ' || at[-1] == '\n') --at;
    return at;
  };
  const char* end = skip_spaces(word.data());
  if (end[-1] != ':' || end[-2] != ':') return "";
  end -= 2;
  const char* start = end;
  while (is_identifier({start - 1, 1})) --start;
  if (start == end) return end[-1] == '>' ? ">" : "::";
  return {start, static_cast<std::size_t>(end - start)};
}

// Unqualified, a word means what its own namespace has, if anything. A class's member is in no
// table.
std::vector<const Offer*> meanings(const Unit& unit, const ByName<Offer>& table,
                                   std::string_view word, const Offer& user) {
  const auto offers = table.find(word);
  if (offers == table.end()) return {};
  const std::string_view qualifier = qualifier_of(word);
  if (!qualifier.empty() && qualifier != "::" && unit.namespaces.count(qualifier) == 0) return {};
  std::vector<const Offer*> all;
  std::vector<const Offer*> nearest;
  for (const Offer& offer : offers->second) {
    all.push_back(&offer);
    if (offer.scope == (qualifier.empty() ? user.scope : qualifier)) nearest.push_back(&offer);
  }
  const auto own = std::find_if(nearest.begin(), nearest.end(), [&](const Offer* offer) {
    return offer->file == user.file && offer->repeats.empty();
  });
  if (own != nearest.end()) return {*own};
  return nearest.empty() ? all : nearest;
}

class Selector {
 public:
  Selector(const Unit& unit, const ReadFile& read)
      : unit_(unit), read_(read), umbrellas_(find_umbrellas(unit)), kept_(unit.files.size()) {}

  Selection run() {
    if (!role(kMainFile).needs_umbrella) return {};
    keep(kMainFile);
    do {
      while (!unread_.empty()) {
        const FileId id = unread_.back();
        unread_.pop_back();
        keep_branches_of(id);
        satisfy(lookups_of(id), id);
      }
      for (const auto& [function, waiting] : waiting_) {
        if (!kept_[function->file] && can_be_found(*function, waiting)) want(function->file);
      }
      for (const Implicit& implicit : unit_.implicits) {
        if (!kept_[implicit.file] && applies(implicit)) want(implicit.file);
      }
    } while (!unread_.empty());
    return {write_stand_ins(unit_, umbrellas_, kept_, [&](FileId id) { return own_text(id); }),
            kept_};
  }

 private:
  // What may stand for an argument of a class: only an object of it, a pointer to it where it is
  // merely announced, or also whatever converts to it.
  enum class Arguments : std::uint8_t { kComplete, kAnnounced, kConverted };

  // How an overload was looked up that nothing could call at the time.
  struct Waiting {
    bool is_by_argument = true;
    Arguments arguments = Arguments::kComplete;
  };

  const Role& role(FileId id) const { return umbrellas_.roles[id]; }

  // Where the last of a file's code lies. Some headers are read again and again, to no effect.
  const char* end_of_code(FileId id) const {
    const Words& text = unit_.files[id].text;
    const auto last = std::find_if(text.rbegin(), text.rend(), [](std::string_view part) {
      return !Tokens(part).next_code().empty();
    });
    // nvcc may compile code for the device that the host's pass does not show.
    const std::string_view part =
        last == text.rend() || has_other_branches(id) ? text.back() : *last;
    return part.data() + part.size();
  }

  bool has_other_branches(FileId id) const {
    return unit_.macros.count("__CUDACC__") > 0 && !role(id).is_torchs && !role(id).is_standard;
  }

  // Any other header of torch's stands alone: it includes all that it needs of torch.
  bool counts_as_source(FileId id) const {
    return !role(id).is_torchs || role(id).is_umbrella || role(id).needs_umbrella;
  }

  void keep(FileId id) {
    if (kept_[id]) return;
    kept_[id] = true;
    unread_.push_back(id);
    if (role(id).is_umbrella) return;
    // Another library's header keeps the header that first included it, and so its place. The
    // generated header can include a public one in that place by itself.
    const FileId parent = unit_.files[id].parent;
    if (!role(id).is_torchs && !role(id).is_public && !role(parent).is_torchs) keep(parent);
    for (const Include& include : unit_.files[id].includes) {
      if (!role(include.file).is_umbrella) keep(include.file);
    }
  }

  void want(FileId id) {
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
    const std::vector<Need> needs = lookups_of(id, true).needs();
    return std::any_of(needs.begin(), needs.end(), [&](const Need& need) {
      return need.is_required && need.files == std::vector<FileId>{parent};
    });
  }

  void satisfy(const Lookups& lookups, FileId user) {
    const bool is_torchs = role(user).is_torchs;
    const bool is_source = counts_as_source(user);
    const bool is_self_contained = role(user).is_self_contained;
    const bool defines_for_device =
        !is_self_contained && has_other_branches(user) && contains(text_of(user), "__CUDA_ARCH__");
    const std::vector<bool> included =
        is_torchs && is_source ? included_by(unit_, user) : std::vector<bool>(kept_.size());
    const Words& text = unit_.files[user].text;
    const char* const macros_end =
        is_self_contained ? text.front().data() : text.back().data() + text.back().size();
    const char* const code_end = end_of_code(user);
    const auto& probed = lookups.calls().probed;
    if (!is_self_contained) take_note(lookups);
    for (const Need& need : lookups.needs()) {
      if (need.is_by_argument && !may_find_by_argument(user, need)) continue;
      const std::vector<FileId>& files = need.files;
      const char* const end = need.is_macro ? macros_end : code_end;
      const auto is_visible = [&](FileId id) {
        if (included[id] || id == user) return true;
        if (is_torchs && role(id).is_torchs) return !is_source;
        const bool looks_ahead =
            need.is_macro ? defines_for_device
                          : need.is_by_argument || (need.is_function && !is_self_contained);
        return (looks_ahead && !is_torchs) ||
               (unit_.files[id].text.front().data() < end && std::less()(need.place, end));
      };
      const auto serves = [&](FileId id) {
        return is_visible(id) && (kept_[id] || (!is_source && role(id).is_torchs));
      };
      const auto first = std::find_if(files.begin(), files.end(), is_visible);
      if (first == files.end()) continue;
      Waiting how = {need.is_by_argument};
      if (!is_self_contained && need.overload != nullptr) {
        if (has_own_overload(need.name)) how.arguments = Arguments::kAnnounced;
        if (probed.count(need.name) > 0) how.arguments = Arguments::kConverted;
      }
      if (umbrellas_.factories == *first && is_source) {
        if (factory_names_.insert(need.name).second) unread_.push_back(*first);
      } else if (need.overload != nullptr && !serves(*first) &&
                 !can_be_found(*need.overload, how)) {
        Waiting& waiting = waiting_[need.overload];
        waiting = {waiting.is_by_argument && how.is_by_argument,
                   std::max(waiting.arguments, how.arguments)};
        continue;
      }
      if (std::none_of(files.begin(), files.end(), serves)) want(*first);
    }
  }

  // The standard library's own calls look only for the functions that the standard lets a type
  // supply ([contents], [range.access], [cmp.alg]). The libraries that torch is built on can
  // be given only the values of at and c10, such as c10::Half.
  bool may_find_by_argument(FileId user, const Need& need) const {
    const bool is_hook =
        is_one_of(need.name, {"swap", "iter_swap", "iter_move", "begin", "end", "rbegin", "rend",
                              "size", "get", "make_error_code", "make_error_condition",
                              "from_stream", "strong_order", "weak_order", "partial_order"});
    if (is_hook || role(user).is_torchs) return true;
    if (role(user).is_standard) return false;
    return !role(user).is_below_torch || !role(need.files[0]).is_torchs ||
           is_one_of(unit_.outermost[need.overload->home], {"at", "c10"});
  }

  void take_note(const Lookups& lookups) {
    const std::set<std::string_view>& probed = lookups.calls().probed;
    named_.merge(lookups.names());
    if (probed.empty()) return;
    probed_.insert(probed.begin(), probed.end());
    searched_by_probes_.merge(lookups.searched());
  }

  bool has_class_in(NamespaceId home) const {
    const auto classes = unit_.classes.find(home);
    return classes != unit_.classes.end() &&
           std::any_of(classes->second.begin(), classes->second.end(),
                       [&](FileId id) { return kept_[id]; });
  }

  // Names such as toString and swap have overloads in dozens of headers. Code that lacks a class
  // has no argument of it, and any overload that it does call matches better than a conversion.
  // Only a probe can tell whether the conversion is there.
  bool can_be_found(const Offer& function, Waiting how) const {
    return (!how.is_by_argument || has_class_in(function.home)) &&
           has_types(function.parameters, function, how.arguments);
  }

  // Whether the headers that stay can give an argument for each type among the words.
  bool has_types(const Words& words, const Offer& user, Arguments arguments,
                 int aliases_left = 3) const {
    const auto is_there = [&](const Offer* type) {
      if (kept_[type->file]) return true;
      if (arguments == Arguments::kConverted && type->is_convertible) return true;
      return !type->repeats.empty() &&
             (aliases_left == 0 || has_types(type->parameters, *type, arguments, aliases_left - 1));
    };
    return std::all_of(words.begin(), words.end(), [&](std::string_view word) {
      const std::vector<const Offer*> types = meanings(unit_, unit_.types, word, user);
      return types.empty() || std::any_of(types.begin(), types.end(), is_there) ||
             (arguments != Arguments::kComplete && is_announced(word));
    });
  }

  // Whether the source has a function of that name, which could be called in place of torch's.
  bool has_own_overload(std::string_view name) const {
    const std::vector<Offer>& offers = unit_.offers.at(name);
    return std::any_of(offers.begin(), offers.end(),
                       [&](const Offer& offer) { return !role(offer.file).is_self_contained; });
  }

  bool is_announced(std::string_view word) const {
    const auto offers = unit_.offers.find(word);
    return offers != unit_.offers.end() &&
           std::any_of(offers->second.begin(), offers->second.end(), [&](const Offer& offer) {
             return offer.repeats == word && kept_[offer.file];
           });
  }

  // Whether an operator or a specialisation can take effect without its own file.
  bool applies(const Implicit& implicit) const {
    // std::hash has nothing to fall back on, so only code that names it can miss one in silence.
    if (implicit.extends == "hash" &&
        named_.count("hash") + named_.count(implicit.mentions.back()) == 0)
      return false;
    const auto templates =
        meanings(unit_, unit_.offers, implicit.extends, {implicit.scope, implicit.file});
    const auto is_kept = [&](const Offer* offer) { return kept_[offer->file]; };
    if (!templates.empty() && std::none_of(templates.begin(), templates.end(), is_kept)) {
      return false;
    }
    const bool is_probed =
        probed_.count(implicit.symbol) > 0 &&
        (searched_by_probes_.count(implicit.scope) > 0 || has_class_in(implicit.home));
    return has_types(implicit.mentions, {implicit.scope, implicit.file},
                     is_probed ? Arguments::kConverted : Arguments::kComplete);
  }

  std::string_view text_of(FileId id) const { return read_(unit_.files[id].path); }

  Lookups lookups_of(FileId id, bool with_macros = false) {
    const File& file = unit_.files[id];
    Lookups lookups(unit_, file.scopes);
    if (umbrellas_.factories == id) {
      const std::string_view text = texts_.emplace_back(own_text(id));
      lookups.read_written(text, true);
      lookups.read_calls(text, false);
      return lookups;
    }
    // A statement may go on after an #include.
    std::string& text = texts_.emplace_back();
    for (const std::string_view part : file.text) append(text, {part, "\n"});
    lookups.read_expanded(text);
    if (!counts_as_source(id) && !with_macros) return lookups;
    const bool every_branch = has_other_branches(id);
    lookups.read_written(text_of(id), every_branch);
    lookups.read_calls(text, file.is_fragment);
    if (every_branch) lookups.read_calls(text_of(id), file.is_fragment);
    return lookups;
  }

  std::string own_text(FileId id) const {
    std::string text = without_includes(read_(unit_.files[id].path));
    if (umbrellas_.factories != id) return text;
    text = only_factories(text, factory_names_);
    if (!umbrellas_.variable || kept_[*umbrellas_.variable]) return text;
    return without_autograd(std::move(text), read_(unit_.files[*umbrellas_.variable].path));
  }

  const Unit& unit_;
  const ReadFile& read_;
  const Umbrellas umbrellas_;
  std::vector<bool> kept_;      // of an umbrella: its own text
  std::vector<FileId> unread_;  // files that stay, and whose needs are yet to be met
  std::map<const Offer*, Waiting> waiting_;
  // These are about the source, apart from the libraries that are self-contained.
  std::set<std::string_view> named_;
  std::set<std::string_view> probed_;
  std::set<std::string_view> searched_by_probes_;

  std::set<std::string_view> factory_names_;
  std::list<std::string> texts_;  // lookups refer to them
};

}  // namespace

Selection select_headers(const Unit& unit, const ReadFile& read) {
  return Selector(unit, read).run();
}

}  // namespace torch_arch_guard::lean
