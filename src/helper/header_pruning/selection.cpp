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

namespace torch_arch_guard::pruning {
namespace {

// Returns the namespace or class that qualifies `word`, which must point into the preprocessed
// text. Returns "::" for the global namespace, ">" for a template instance, and "" for no
// qualifier.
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

// Returns the symbols in `table` that `word` may refer to in the declaration `user`. Symbols in the
// qualifier's namespace, or else in `user`'s namespace, are preferred. A name that is qualified by
// a class gives no result, because class members are not in the tables.
std::vector<const Symbol*> resolve_name(const TranslationUnit& unit, const ByName<Symbol>& table,
                                        std::string_view word, const Symbol& user) {
  const auto symbols = table.find(word);
  if (symbols == table.end()) return {};
  const std::string_view qualifier = qualifier_of(word);
  if (!qualifier.empty() && qualifier != "::" && unit.namespaces.count(qualifier) == 0) return {};
  std::vector<const Symbol*> all;
  std::vector<const Symbol*> nearest;
  for (const Symbol& symbol : symbols->second) {
    all.push_back(&symbol);
    if (symbol.scope == (qualifier.empty() ? user.scope : qualifier)) nearest.push_back(&symbol);
  }
  const auto own = std::find_if(nearest.begin(), nearest.end(), [&](const Symbol* symbol) {
    return symbol->file == user.file && symbol->refers_to.empty();
  });
  if (own != nearest.end()) return {*own};
  return nearest.empty() ? all : nearest;
}

// Selector starts from the main file, and keeps the headers that each kept file depends on until no
// more are needed.
class Selector {
 public:
  Selector(const TranslationUnit& unit, const ReadFile& read)
      : unit_(unit), read_(read), umbrellas_(find_umbrellas(unit)), kept_(unit.files.size()) {}

  Selection run() {
    if (!role(kMainFile).needs_umbrella) return {};
    keep(kMainFile);
    do {
      while (!pending_.empty()) {
        const FileId id = pending_.back();
        pending_.pop_back();
        keep_tested_macros(id);
        satisfy(lookups_of(id), id);
      }
      for (const auto& [function, deferred] : deferred_) {
        if (!kept_[function->file] && can_be_found(*function, deferred))
          keep_with_parent(function->file);
      }
      for (const ImplicitDeclaration& implicit : unit_.implicits) {
        if (!kept_[implicit.file] && applies(implicit)) keep_with_parent(implicit.file);
      }
    } while (!pending_.empty());
    return {
        generate_headers(unit_, umbrellas_, kept_, [&](FileId id) { return umbrella_body(id); }),
        kept_};
  }

 private:
  // Arguments says what a caller must have in order to pass an argument for a parameter of class
  // type: the class's definition (kComplete), only a forward declaration, which allows a pointer
  // (kForwardDeclared), or any type that converts to the class (kConverted).
  enum class Arguments : std::uint8_t { kComplete, kForwardDeclared, kConverted };

  // DeferredLookup stores how the code looked up an overload that it cannot call with the headers
  // kept so far. The overload is checked again as more headers are kept.
  struct DeferredLookup {
    bool is_by_argument = true;
    Arguments arguments = Arguments::kComplete;
  };

  const FileRole& role(FileId id) const { return umbrellas_.roles[id]; }

  // Returns the position in the preprocessed text where the file's code ends. Later chunks without
  // code are ignored, because some headers are included repeatedly to no effect.
  const char* end_of_code(FileId id) const {
    const StringViews& text = unit_.files[id].text;
    const auto last = std::find_if(text.rbegin(), text.rend(), [](std::string_view part) {
      return !Tokenizer(part).next_code().empty();
    });
    // A chunk that is empty in nvcc's host pass may contain code in its device passes.
    const std::string_view part =
        last == text.rend() || may_have_device_branches(id) ? text.back() : *last;
    return part.data() + part.size();
  }

  // Returns whether nvcc's device passes may compile `#if` branches of the file that were skipped
  // here.
  bool may_have_device_branches(FileId id) const {
    return unit_.macros.count("__CUDACC__") > 0 && !role(id).is_torch && !role(id).is_standard;
  }

  // Returns whether the file's lookups must be analysed like those of the source. A torch header
  // that includes no umbrella header is exempt, because it includes everything that it needs from
  // torch.
  bool counts_as_source(FileId id) const {
    return !role(id).is_torch || role(id).is_umbrella || role(id).needs_umbrella;
  }

  void keep(FileId id) {
    if (kept_[id]) return;
    kept_[id] = true;
    pending_.push_back(id);
    if (role(id).is_umbrella) return;
    // Keeping another library's header also keeps the header that first included it, which
    // preserves the include order. A public standard header is exempt, because the generated header
    // can include it directly at the same position.
    const FileId parent = unit_.files[id].parent;
    if (!role(id).is_torch && !role(id).is_public && !role(parent).is_torch) keep(parent);
    for (const Include& include : unit_.files[id].includes) {
      if (!role(include.file).is_umbrella) keep(include.file);
    }
  }

  void keep_with_parent(FileId id) {
    if (!kept_[id] && depends_on_parent(id)) keep_with_parent(unit_.files[id].parent);
    keep(id);
  }

  // Keeps the headers that define the macros in the file's `#if` lines. Any header may test a macro
  // that it expects an earlier header to define, as in `#if CUDA_VERSION >= 11000`.
  void keep_tested_macros(FileId id) {
    const File& file = unit_.files[id];
    Lookups lookups(unit_);
    lookups.read_conditions(read_(file.path));
    for (const std::string_view name : lookups.macros()) {
      const std::vector<Macro>& all = unit_.macros.at(name);
      const auto end = std::find_if(all.begin(), all.end(), [&](const Macro& macro) {
        return macro.definition.data() > file.text.front().data();
      });
      if (end != all.begin()) keep_with_parent(end[-1].file);
    }
  }

  // Returns whether a torch header uses a name that only the header including it declares. A few of
  // torch's headers are just the second half of that parent header, and do not compile alone.
  bool depends_on_parent(FileId id) {
    const FileId parent = unit_.files[id].parent;
    if (!role(id).is_torch || role(id).is_umbrella || role(parent).is_umbrella || kept_[parent] ||
        included_by(unit_, id)[parent]) {
      return false;
    }
    const std::vector<Dependency> dependencies = lookups_of(id, true).dependencies();
    return std::any_of(dependencies.begin(), dependencies.end(), [&](const Dependency& dependency) {
      return dependency.is_required && dependency.files == std::vector<FileId>{parent};
    });
  }

  // Keeps a header for each name or macro in `lookups`, which the file `user` looks up, unless a
  // kept header already provides it. Defers the overloads that the file cannot call yet.
  void satisfy(const Lookups& lookups, FileId user) {
    const bool is_torch = role(user).is_torch;
    const bool is_source = counts_as_source(user);
    const bool is_self_contained = role(user).is_self_contained;
    const bool defines_for_device = !is_self_contained && may_have_device_branches(user) &&
                                    contains(text_of(user), "__CUDA_ARCH__");
    const std::vector<bool> included =
        is_torch && is_source ? included_by(unit_, user) : std::vector<bool>(kept_.size());
    const StringViews& text = unit_.files[user].text;
    const char* const macros_end =
        is_self_contained ? text.front().data() : text.back().data() + text.back().size();
    const char* const code_end = end_of_code(user);
    const auto& probed = lookups.calls().probed;
    if (!is_self_contained) record_source_lookups(lookups);
    for (const Dependency& dependency : lookups.dependencies()) {
      if (dependency.is_by_argument && !may_find_by_argument(user, dependency)) continue;
      const std::vector<FileId>& files = dependency.files;
      const char* const end = dependency.is_macro ? macros_end : code_end;
      const auto is_visible = [&](FileId id) {
        if (included[id] || id == user) return true;
        if (is_torch && role(id).is_torch) return !is_source;
        const bool looks_ahead =
            dependency.is_macro
                ? defines_for_device
                : dependency.is_by_argument || (dependency.is_function && !is_self_contained);
        return (looks_ahead && !is_torch) ||
               (unit_.files[id].text.front().data() < end && std::less()(dependency.position, end));
      };
      const auto is_available = [&](FileId id) {
        return is_visible(id) && (kept_[id] || (!is_source && role(id).is_torch));
      };
      const auto first = std::find_if(files.begin(), files.end(), is_visible);
      if (first == files.end()) continue;
      DeferredLookup how = {dependency.is_by_argument};
      if (!is_self_contained && dependency.overload != nullptr) {
        if (source_has_overload(dependency.name)) how.arguments = Arguments::kForwardDeclared;
        if (probed.count(dependency.name) > 0) how.arguments = Arguments::kConverted;
      }
      if (umbrellas_.factories == *first && is_source) {
        if (factory_names_.insert(dependency.name).second) pending_.push_back(*first);
      } else if (dependency.overload != nullptr && !is_available(*first) &&
                 !can_be_found(*dependency.overload, how)) {
        DeferredLookup& deferred = deferred_[dependency.overload];
        deferred = {deferred.is_by_argument && how.is_by_argument,
                    std::max(deferred.arguments, how.arguments)};
        continue;
      }
      if (std::none_of(files.begin(), files.end(), is_available)) keep_with_parent(*first);
    }
  }

  // Returns whether argument-dependent lookup (ADL) from the file `user` can find `dependency`. The
  // standard library uses ADL only for its customisation points ([contents], [range.access],
  // [cmp.alg]). The libraries that torch is built on are only given torch types from the namespaces
  // at and c10, such as c10::Half.
  bool may_find_by_argument(FileId user, const Dependency& dependency) const {
    const bool is_customisation_point = is_one_of(
        dependency.name, {"swap", "iter_swap", "iter_move", "begin", "end", "rbegin", "rend",
                          "size", "get", "make_error_code", "make_error_condition", "from_stream",
                          "strong_order", "weak_order", "partial_order"});
    if (is_customisation_point || role(user).is_torch) return true;
    if (role(user).is_standard) return false;
    return !role(user).is_below_torch || !role(dependency.files[0]).is_torch ||
           is_one_of(unit_.outermost[dependency.overload->namespace_id], {"at", "c10"});
  }

  void record_source_lookups(const Lookups& lookups) {
    const std::set<std::string_view>& probed = lookups.calls().probed;
    named_.merge(lookups.names());
    if (probed.empty()) return;
    probed_.insert(probed.begin(), probed.end());
    searched_by_probes_.merge(lookups.searched());
  }

  // Returns whether a kept file declares a class or an enum in the namespace.
  bool has_class_in(NamespaceId namespace_id) const {
    const auto classes = unit_.classes.find(namespace_id);
    return classes != unit_.classes.end() &&
           std::any_of(classes->second.begin(), classes->second.end(),
                       [&](FileId id) { return kept_[id]; });
  }

  // Returns whether a call could select the overload `function`, given the types in the kept
  // headers. Without this test, a name such as toString or swap would keep dozens of headers. Code
  // that lacks a class has no argument of that class, and the overload that it does call matches
  // better than a conversion would. Only a probe, such as `decltype(f(x))`, can observe the
  // conversion.
  bool can_be_found(const Symbol& function, DeferredLookup how) const {
    return (!how.is_by_argument || has_class_in(function.namespace_id)) &&
           has_types(function.mentions, function, how.arguments);
  }

  // Returns whether the kept headers allow an argument for every type that `words` names. Aliases
  // are followed to a depth of `aliases_left`.
  bool has_types(const StringViews& words, const Symbol& user, Arguments arguments,
                 int aliases_left = 3) const {
    const auto is_available = [&](const Symbol* type) {
      if (kept_[type->file]) return true;
      if (arguments == Arguments::kConverted && type->is_convertible) return true;
      return !type->refers_to.empty() &&
             (aliases_left == 0 || has_types(type->mentions, *type, arguments, aliases_left - 1));
    };
    return std::all_of(words.begin(), words.end(), [&](std::string_view word) {
      const std::vector<const Symbol*> types = resolve_name(unit_, unit_.types, word, user);
      return types.empty() || std::any_of(types.begin(), types.end(), is_available) ||
             (arguments != Arguments::kComplete && is_forward_declared(word));
    });
  }

  // Returns whether the source declares a function `name`, which a call could select in place of
  // torch's function of that name.
  bool source_has_overload(std::string_view name) const {
    const std::vector<Symbol>& symbols = unit_.symbols.at(name);
    return std::any_of(symbols.begin(), symbols.end(),
                       [&](const Symbol& symbol) { return !role(symbol.file).is_self_contained; });
  }

  bool is_forward_declared(std::string_view word) const {
    const auto symbols = unit_.symbols.find(word);
    return symbols != unit_.symbols.end() &&
           std::any_of(symbols->second.begin(), symbols->second.end(), [&](const Symbol& symbol) {
             return symbol.refers_to == word && kept_[symbol.file];
           });
  }

  // Returns whether an operator or a specialisation can affect the kept code, although the file
  // that declares it is not kept.
  bool applies(const ImplicitDeclaration& implicit) const {
    // std::hash has no default implementation, so a missing specialisation is a compile error. Only
    // code that names `hash` or the hashed type can test for it and silently behave differently.
    if (implicit.extends == "hash" &&
        named_.count("hash") + named_.count(implicit.mentions.back()) == 0)
      return false;
    const auto templates =
        resolve_name(unit_, unit_.symbols, implicit.extends, {implicit.scope, implicit.file});
    const auto is_kept = [&](const Symbol* symbol) { return kept_[symbol->file]; };
    if (!templates.empty() && std::none_of(templates.begin(), templates.end(), is_kept)) {
      return false;
    }
    const bool is_probed =
        probed_.count(implicit.operator_symbol) > 0 &&
        (searched_by_probes_.count(implicit.scope) > 0 || has_class_in(implicit.namespace_id));
    return has_types(implicit.mentions, {implicit.scope, implicit.file},
                     is_probed ? Arguments::kConverted : Arguments::kComplete);
  }

  std::string_view text_of(FileId id) const { return read_(unit_.files[id].path); }

  Lookups lookups_of(FileId id, bool with_macros = false) {
    const File& file = unit_.files[id];
    Lookups lookups(unit_, file.scopes);
    if (umbrellas_.factories == id) {
      const std::string_view text = texts_.emplace_back(umbrella_body(id));
      lookups.read_unexpanded(text, true);
      lookups.read_calls(text, false);
      return lookups;
    }
    // The file's chunks are joined, because a statement may continue after an #include.
    std::string& text = texts_.emplace_back();
    for (const std::string_view part : file.text) append(text, {part, "\n"});
    lookups.read_expanded(text);
    if (!counts_as_source(id) && !with_macros) return lookups;
    const bool every_branch = may_have_device_branches(id);
    lookups.read_unexpanded(text_of(id), every_branch);
    lookups.read_calls(text, file.is_fragment);
    if (every_branch) lookups.read_calls(text_of(id), file.is_fragment);
    return lookups;
  }

  // Returns the code of an umbrella header without its includes. The header of the tensor factories
  // is also cut down to the functions that the source names.
  std::string umbrella_body(FileId id) const {
    std::string text = without_includes(read_(unit_.files[id].path));
    if (umbrellas_.factories != id) return text;
    text = only_factories(text, factory_names_);
    if (!umbrellas_.variable || kept_[*umbrellas_.variable]) return text;
    return without_autograd(std::move(text), read_(unit_.files[*umbrellas_.variable].path));
  }

  const TranslationUnit& unit_;
  const ReadFile& read_;
  const Umbrellas umbrellas_;
  // Whether each file is kept. For an umbrella header, this says whether its body is kept.
  std::vector<bool> kept_;
  std::vector<FileId> pending_;  // kept files whose dependencies have not been examined yet
  std::map<const Symbol*, DeferredLookup> deferred_;
  // These three sets describe the source without the self-contained libraries: the names that it
  // uses, the names that it probes (see Calls::probed), and the namespaces that its probes search.
  std::set<std::string_view> named_;
  std::set<std::string_view> probed_;
  std::set<std::string_view> searched_by_probes_;

  std::set<std::string_view> factory_names_;
  std::list<std::string> texts_;  // owns the strings that Lookups objects point into
};

}  // namespace

Selection select_headers(const TranslationUnit& unit, const ReadFile& read) {
  return Selector(unit, read).run();
}

}  // namespace torch_arch_guard::pruning
