#include "helper/header_pruning/lookups.hpp"

#include <algorithm>
#include <array>

#include "common/util/strings.hpp"
#include "helper/header_pruning/tokens.hpp"
#include "runtime/support/text.hpp"

namespace torch_arch_guard::lean {

namespace {

// Whoever names an alias needs what it stands for, which its own header may only announce.
void add_definitions(const Unit& unit, const Offer& alias, std::vector<Need>& needs) {
  for (const std::string_view word : alias.parameters) {
    const auto types = unit.types.find(word);
    if (types == unit.types.end() || unit.namespaces.count(word) > 0) continue;
    needs.push_back({word, {}});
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
  for (const Macro& one : macro->second) {
    read(one.definition, names, true);
    if (names) read_calls(one.definition, true);
  }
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
      if (macros && names && starts_with(rest, "define")) read_calls(rest, true);
      continue;
    }
    if (macros && is_identifier(token)) use_macro(token, names);
    in_namespace = previous == "namespace" || (in_namespace && previous != ";" && previous != "{");
    if (names && (in_namespace || next == "::")) named_.insert(token);
    if (names && previous == "::") named_.insert(before);  // a line marker may stand between
    // After a parameter list, "->" starts a return type.
    const bool is_member = previous == "." || (previous == "->" && (before != ")" || next == "("));
    if (!names || !is_identifier(token) || is_member) {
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
      unqualified_.insert(token);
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

std::set<std::string_view> Lookups::names() const {
  Scopes all = unqualified_;
  for (const auto& [qualifier, name] : qualified_) all.insert(name);
  return all;
}

// Many libraries have a namespace `detail`. Code reaches torch's only by way of the name `torch`,
// which it spells itself or leaves to an alias or a using-directive.
Lookups::Scopes Lookups::within_reach() const {
  Scopes names = opened_;
  names.insert(named_.begin(), named_.end());
  for (Words queue(names.begin(), names.end()); !queue.empty();) {
    const auto leads = unit_.leads.find(queue.back());
    queue.pop_back();
    if (leads == unit_.leads.end()) continue;
    for (const Offer& lead : leads->second) {
      for (const std::string_view word : lead.parameters) {
        if (names.insert(word).second) queue.push_back(word);
      }
    }
  }
  return names;
}

std::vector<Need> Lookups::needs() const {
  const Scopes outermost = within_reach();
  std::vector<Need> found;
  std::map<std::array<std::string_view, 3>, Need> repeated;
  const auto add = [&](std::string_view name, const Offer& offer) {
    const Offer* overload = offer.parameters.empty() ? nullptr : &offer;
    if (offer.repeats.empty()) {
      found.push_back({name, {offer.file}, overload});
      found.back().is_function = !is_type(unit_, name, offer);
      found.back().place = offer.place;
      return;
    }
    Need& need = repeated[{name, offer.scope, offer.repeats}];
    need.name = name;
    if (need.files.empty()) need.place = offer.place;
    need.is_macro = offer.scope == "#";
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
    Need any = {offers->first, {}, nullptr, true};
    for (const Offer& offer : offers->second) {
      if (scopes.count(offer.scope) == 0 || outermost.count(unit_.outermost[offer.home]) == 0) {
        continue;
      }
      fruitful.insert(offer.scope);
      if (any.files.empty()) any.place = offer.place;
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
  Scopes searched = this->searched();
  for (const std::string_view name : unqualified_) look_up(name, searched);

  for (const auto& [qualifier, name] : qualified_) {
    const Scopes scopes = reached_from({qualifier});
    look_up(name, scopes);
    searched.insert(scopes.begin(), scopes.end());
  }
  for (const std::string_view name : calls_.by_argument) {
    const auto offers = unit_.offers.find(name);
    if (offers == unit_.offers.end()) continue;
    for (const Offer& offer : offers->second) {
      if (!offer.takes_arguments || is_type(unit_, name, offer)) continue;
      found.push_back({name, {offer.file}, &offer});
      found.back().is_by_argument = true;
    }
  }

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
    last.back().is_macro = true;
    last.back().place = unit_.macros.at(name).front().definition.data();
    for (const Macro& macro : unit_.macros.at(name)) {
      last.back().files.push_back(macro.file);
      const std::string_view text = macro.definition;
      const char* const place = text.data();
      add(name, {"#", macro.file, text.empty() ? "#" : text, {}, 0, place});
    }
  }
  for (auto& [key, need] : repeated) found.push_back(std::move(need));
  found.insert(found.end(), last.begin(), last.end());
  return found;
}

}  // namespace torch_arch_guard::lean
