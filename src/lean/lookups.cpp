#include "lean/lookups.hpp"

#include <algorithm>
#include <array>

#include "host/strings.hpp"
#include "lean/tokens.hpp"
#include "runtime/support/text.hpp"

namespace torch_arch_guard::lean {

namespace {

// Whoever names an alias needs what it stands for, which its own header may only announce.
void add_definitions(const Unit& unit, const Offer& alias, std::vector<Need>& needs) {
  for (const std::string_view word : alias.parameters) {
    const auto types = unit.types.find(word);
    if (types == unit.types.end()) continue;
    needs.push_back({word, {}, nullptr, false, true});
    for (const Offer& type : types->second) needs.back().files.push_back(type.file);
  }
}

// The namespace of what the offer stands for.
std::string_view home_of(std::string_view name, const Offer& offer) {
  return offer.repeats.empty() || offer.repeats == name ? offer.scope : offer.repeats;
}

// The name alone does not tell: std::abs is a function, and at::_ops::abs a class.
bool is_type(const Unit& unit, std::string_view name, const Offer& offer) {
  const auto types = unit.types.find(name);
  return types != unit.types.end() &&
         std::any_of(types->second.begin(), types->second.end(), [&](const Offer& type) {
           return type.scope == offer.scope || type.scope == home_of(name, offer);
         });
}

}  // namespace

void Lookups::use_macro(std::string_view name, bool names) {
  const auto macro = unit_.macros.find(name);
  if (macro == unit_.macros.end() || !macros_.insert(macro->first).second) return;
  for (const Macro& one : macro->second) read(one.definition, names, true);
}

void Lookups::read(std::string_view text, bool names, bool macros) {
  Tokens tokens(text);
  std::string_view before;  // the token before `previous`
  std::string_view previous;
  std::string_view alias;
  bool in_namespace = false;  // between `namespace` and what ends its name
  for (std::string_view token = tokens.next(), next; !token.empty(); token = next) {
    next = tokens.next();
    if (is_directive(token)) {
      // The name of a header is no code.
      const std::string_view rest = trim(token.substr(1));
      const bool names_file = starts_with(rest, "include") && rest.find_first_of("<\"") < 12;
      if (macros && !names_file) read(rest, names, true);
      continue;
    }
    if (macros && is_identifier(token)) use_macro(token, names);
    in_namespace = previous == "namespace" || (in_namespace && previous != ";" && previous != "{");
    if (!names || !is_identifier(token) || previous == "." || previous == "->") {
      alias = token == ";" ? "" : alias;
    } else if (in_namespace) {
      if (next == "=") alias = token;
      if (alias.empty()) opened_.insert(token);
      if (!alias.empty() && next == ";") aliases_.emplace(alias, token);
    } else if (next == "::" && unit_.namespaces.count(token) > 0) {
      // a namespace
    } else if (previous == "::" && is_identifier(before) && before != "return") {
      qualified_.emplace(before, token);
      // In "else ::f()" or "const ::T", the word before is no qualifier.
      if (before.data() + before.size() != previous.data()) unqualified_.insert(token);
    } else {
      (next == "(" || next == "<" ? called_ : unqualified_).insert(token);
    }
    // `tensor.index({mask, 0})` makes objects of a class that it does not name.
    if (names && token == "{" && previous == "(" && is_one_of(before, {"index", "index_put_"})) {
      qualified_.emplace("indexing", "TensorIndex");
    }
    before = std::exchange(previous, token);
  }
}

void Lookups::read_conditions(std::string_view text) {
  Tokens tokens(text);
  for (std::string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
    const std::string_view rest = is_directive(token) ? trim(token.substr(1)) : "";
    if (starts_with(rest, "if") || starts_with(rest, "elif")) read(rest, false, true);
  }
}

Lookups::Scopes Lookups::reached_from(Scopes scopes) const {
  for (Words queue(scopes.begin(), scopes.end()); !queue.empty();) {
    const std::string_view scope = queue.back();
    queue.pop_back();
    const auto add = [&](std::string_view other) {
      if (scopes.insert(other).second) queue.push_back(other);
    };
    for (auto [at, end] = aliases_.equal_range(scope); at != end; ++at) add(at->second);
    if (const auto leads = unit_.leads.find(scope); leads != unit_.leads.end()) {
      for (const Offer& lead : leads->second) add(lead.scope);
    }
  }
  return scopes;
}

bool Lookups::names(std::string_view name) const {
  return unqualified_.count(name) + called_.count(name) > 0 ||
         std::any_of(qualified_.begin(), qualified_.end(),
                     [&](auto one) { return one.second == name; });
}

std::vector<Need> Lookups::needs() const {
  std::vector<Need> found;
  std::map<std::array<std::string_view, 3>, Need> repeated;
  const auto add = [&](std::string_view name, const Offer& offer) {
    const Offer* overload = offer.parameters.empty() ? nullptr : &offer;
    const bool is_loud = is_type(unit_, name, offer);
    if (offer.repeats.empty())
      return found.push_back({name, {offer.file}, overload, false, is_loud});
    Need& need = repeated[{name, offer.scope, offer.repeats}];
    need.name = name;
    need.is_loud = is_loud;
    need.files.push_back(offer.file);
  };
  Scopes fruitful;
  std::vector<Need> last;  // of each name, one declaration at least
  const auto look_up = [&](std::string_view name, const Scopes& scopes) {
    const auto offers = unit_.offers.find(name);
    if (offers == unit_.offers.end()) return;
    const auto defines = [&](const Offer& offer, std::string_view scope) {
      return offer.repeats.empty() && offer.scope == scope;
    };
    Need any = {offers->first, {}, nullptr, true, true};
    for (const Offer& offer : offers->second) {
      if (scopes.count(offer.scope) == 0) continue;
      fruitful.insert(offer.scope);
      any.files.push_back(offer.file);
      if (!offer.repeats.empty()) add_definitions(unit_, offer, last);
      // Neither an announcement of a class nor a way round to it adds to its definition. A way
      // round to a function does: without <stdlib.h>'s `using std::abs`, abs(0.5) is C's, and 0.
      const std::string_view home = home_of(name, offer);
      const bool adds_nothing =
          !offer.repeats.empty() && is_type(unit_, name, offer) && scopes.count(home) > 0 &&
          std::any_of(offers->second.begin(), offers->second.end(),
                      [&](const Offer& other) { return defines(other, home); });
      if (!adds_nothing) add(offers->first, offer);
    }
    last.push_back(std::move(any));
  };
  Scopes searched = reached_from(opened_);
  for (const std::string_view name : unqualified_) look_up(name, searched);

  // torch::Tensor is at::Tensor, so naming torch makes no argument one of its types.
  Scopes of_arguments = {"at", "c10", "pybind11", "std"};
  of_arguments.insert(searched.begin(), searched.end());
  for (const auto& [qualifier, name] : qualified_) {
    const Scopes scopes = reached_from({qualifier});
    look_up(name, scopes);
    searched.insert(scopes.begin(), scopes.end());
    if (qualifier != "torch") of_arguments.insert(qualifier);
  }
  for (const std::string_view name : called_) look_up(name, of_arguments);

  for (const std::string_view scope : searched) {
    const auto leads = unit_.leads.find(scope);
    if (leads == unit_.leads.end()) continue;
    for (const Offer& lead : leads->second) {
      const Scopes beyond = reached_from({lead.scope});
      const auto bears = [&](std::string_view one) { return fruitful.count(one) > 0; };
      if (lead.scope == scope || std::none_of(beyond.begin(), beyond.end(), bears)) continue;
      add(leads->first, {"namespace", lead.file, lead.scope});
    }
  }
  for (const std::string_view name : macros_) {
    last.push_back({name, {}, nullptr, true});
    for (const Macro& macro : unit_.macros.at(name)) {
      last.back().files.push_back(macro.file);
      add(name, {"#", macro.file, macro.definition.empty() ? "#" : macro.definition});
    }
  }
  for (auto& [key, need] : repeated) found.push_back(std::move(need));
  found.insert(found.end(), last.begin(), last.end());
  return found;
}

}  // namespace torch_arch_guard::lean
