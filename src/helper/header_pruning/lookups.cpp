#include "helper/header_pruning/lookups.hpp"

#include <algorithm>
#include <array>

#include "common/util/strings.hpp"
#include "helper/header_pruning/tokens.hpp"
#include "runtime/support/text.hpp"

namespace torch_arch_guard::pruning {

namespace {

// Adds a dependency on the definition of each type that `alias` refers to. Code that names an alias
// needs that definition, and the alias's header may have only a forward declaration.
void add_definitions(const TranslationUnit& unit, const Symbol& alias,
                     std::vector<Dependency>& dependencies) {
  for (const std::string_view word : alias.mentions) {
    const auto types = unit.types.find(word);
    if (types == unit.types.end() || unit.namespaces.count(word) > 0) continue;
    dependencies.push_back({word, {}});
    for (const Symbol& type : types->second) dependencies.back().files.push_back(type.file);
  }
}

// Returns the namespace of the entity that `symbol` refers to. For a using-declaration, that is the
// namespace which the name is imported from.
std::string_view target_scope(std::string_view name, const Symbol& symbol) {
  return symbol.refers_to.empty() || symbol.refers_to == name ? symbol.scope : symbol.refers_to;
}

// Returns whether `symbol` is a type. The name alone is not enough to decide: std::abs is a
// function, but at::_ops::abs is a class.
bool is_type(const TranslationUnit& unit, std::string_view name, const Symbol& symbol) {
  const auto types = unit.types.find(name);
  return types != unit.types.end() &&
         std::any_of(types->second.begin(), types->second.end(), [&](const Symbol& type) {
           return type.scope == symbol.scope || type.scope == target_scope(name, symbol);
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
  Tokenizer tokens(text);
  std::string_view before;  // the token before `previous`
  std::string_view previous;
  std::string_view alias;
  bool in_namespace = false;  // between `namespace` and what ends its name
  for (std::string_view token = tokens.next(), next; !token.empty(); token = next) {
    next = tokens.next();
    if (is_directive(token)) {
      // The header name in an #include is not code, so it is not scanned.
      const std::string_view rest = trim(token.substr(1));
      const bool names_file = starts_with(rest, "include") && rest.find_first_of("<\"") < 12;
      if (macros && !names_file) read(rest, names, true);
      if (macros && names && starts_with(rest, "define")) read_calls(rest, true);
      continue;
    }
    if (macros && is_identifier(token)) use_macro(token, names);
    in_namespace = previous == "namespace" || (in_namespace && previous != ";" && previous != "{");
    if (names && (in_namespace || next == "::")) named_.insert(token);
    // The name before "::" is added here too. The line above misses it if a line marker lies
    // between the name and the "::".
    if (names && previous == "::") named_.insert(before);
    // After a parameter list, "->" starts a return type.
    const bool is_member = previous == "." || (previous == "->" && (before != ")" || next == "("));
    if (!names || !is_identifier(token) || is_member) {
      alias = token == ";" ? "" : alias;
    } else if (in_namespace) {
      if (next == "=") alias = token;
      if (alias.empty()) opened_.insert(token);
      if (!alias.empty() && next == ";") aliases_.emplace(alias, token);
    } else if (next == "::" && unit_.namespaces.count(token) > 0) {
      // The token is a namespace that qualifies the next name, so it is not looked up itself.
    } else if (previous == "::" && is_identifier(before) && before != "return") {
      qualified_.emplace(before, token);
      // In "else ::f()" or "const ::T", the word before "::" is not a qualifier.
      if (before.data() + before.size() != previous.data()) unqualified_.insert(token);
    } else {
      unqualified_.insert(token);
    }
    // `tensor.index({mask, 0})` constructs TensorIndex objects without naming that class.
    if (names && token == "{" && previous == "(" && is_one_of(before, {"index", "index_put_"})) {
      qualified_.emplace("indexing", "TensorIndex");
    }
    before = std::exchange(previous, token);
  }
}

void Lookups::read_conditions(std::string_view text) {
  Tokenizer tokens(text);
  for (std::string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
    const std::string_view rest = is_directive(token) ? trim(token.substr(1)) : "";
    if (starts_with(rest, "if") || starts_with(rest, "elif")) read(rest, false, true);
  }
}

Lookups::Scopes Lookups::follow_links(Scopes scopes) const {
  for (StringViews queue(scopes.begin(), scopes.end()); !queue.empty();) {
    const std::string_view scope = queue.back();
    queue.pop_back();
    const auto add = [&](std::string_view other) {
      if (scopes.insert(other).second) queue.push_back(other);
    };
    for (auto [at, end] = aliases_.equal_range(scope); at != end; ++at) add(at->second);
    if (const auto namespace_links = unit_.namespace_links.find(scope);
        namespace_links != unit_.namespace_links.end()) {
      for (const Symbol& link : namespace_links->second) add(link.scope);
    }
  }
  return scopes;
}

std::set<std::string_view> Lookups::names() const {
  Scopes all = unqualified_;
  for (const auto& [qualifier, name] : qualified_) all.insert(name);
  return all;
}

// Returns the names of the namespaces that the code mentions, directly or through aliases and
// using-directives. Many libraries have a namespace `detail`, but code can reach torch::detail only
// if `torch` is among these names.
Lookups::Scopes Lookups::nameable_namespaces() const {
  Scopes names = opened_;
  names.insert(named_.begin(), named_.end());
  for (StringViews queue(names.begin(), names.end()); !queue.empty();) {
    const auto namespace_links = unit_.namespace_links.find(queue.back());
    queue.pop_back();
    if (namespace_links == unit_.namespace_links.end()) continue;
    for (const Symbol& link : namespace_links->second) {
      for (const std::string_view word : link.mentions) {
        if (names.insert(word).second) queue.push_back(word);
      }
    }
  }
  return names;
}

std::vector<Dependency> Lookups::dependencies() const {
  const Scopes outermost = nameable_namespaces();
  std::vector<Dependency> found;
  std::map<std::array<std::string_view, 3>, Dependency> repeated;
  const auto add = [&](std::string_view name, const Symbol& symbol) {
    const Symbol* overload = symbol.mentions.empty() ? nullptr : &symbol;
    if (symbol.refers_to.empty()) {
      found.push_back({name, {symbol.file}, overload});
      found.back().is_function = !is_type(unit_, name, symbol);
      found.back().position = symbol.position;
      return;
    }
    Dependency& dependency = repeated[{name, symbol.scope, symbol.refers_to}];
    dependency.name = name;
    if (dependency.files.empty()) dependency.position = symbol.position;
    dependency.is_macro = symbol.scope == "#";
    dependency.files.push_back(symbol.file);
  };
  Scopes scopes_with_matches;
  // These dependencies, which ask for at least one declaration of each name, go last in the result.
  std::vector<Dependency> last;
  const auto look_up = [&](std::string_view name, const Scopes& scopes) {
    const auto symbols = unit_.symbols.find(name);
    if (symbols == unit_.symbols.end()) return;
    const auto defines = [&](const Symbol& symbol, std::string_view scope) {
      return symbol.refers_to.empty() && symbol.scope == scope;
    };
    Dependency any = {symbols->first, {}, nullptr, true};
    for (const Symbol& symbol : symbols->second) {
      if (scopes.count(symbol.scope) == 0 ||
          outermost.count(unit_.outermost[symbol.namespace_id]) == 0) {
        continue;
      }
      scopes_with_matches.insert(symbol.scope);
      if (any.files.empty()) any.position = symbol.position;
      any.files.push_back(symbol.file);
      if (!symbol.refers_to.empty()) add_definitions(unit_, symbol, last);
      // A forward declaration or a using-declaration of a class adds nothing to the class's
      // definition. A using-declaration of a function does matter: without <stdlib.h>'s
      // `using std::abs`, abs(0.5) calls C's integer function and gives 0.
      const std::string_view scope = target_scope(name, symbol);
      const bool adds_nothing =
          !symbol.refers_to.empty() && is_type(unit_, name, symbol) && scopes.count(scope) > 0 &&
          std::any_of(symbols->second.begin(), symbols->second.end(),
                      [&](const Symbol& other) { return defines(other, scope); });
      if (!adds_nothing) add(symbols->first, symbol);
    }
    last.push_back(std::move(any));
  };
  Scopes searched = this->searched();
  for (const std::string_view name : unqualified_) look_up(name, searched);

  for (const auto& [qualifier, name] : qualified_) {
    const Scopes scopes = follow_links({qualifier});
    look_up(name, scopes);
    searched.insert(scopes.begin(), scopes.end());
  }
  for (const std::string_view name : calls_.by_argument) {
    const auto symbols = unit_.symbols.find(name);
    if (symbols == unit_.symbols.end()) continue;
    for (const Symbol& symbol : symbols->second) {
      if (!symbol.takes_arguments || is_type(unit_, name, symbol)) continue;
      found.push_back({name, {symbol.file}, &symbol});
      found.back().is_by_argument = true;
    }
  }

  for (const std::string_view scope : searched) {
    const auto namespace_links = unit_.namespace_links.find(scope);
    if (namespace_links == unit_.namespace_links.end()) continue;
    for (const Symbol& link : namespace_links->second) {
      const Scopes beyond = follow_links({link.scope});
      const auto has_match = [&](std::string_view one) {
        return scopes_with_matches.count(one) > 0;
      };
      if (link.scope == scope || std::none_of(beyond.begin(), beyond.end(), has_match)) continue;
      add(namespace_links->first, {"namespace", link.file, link.scope});
    }
  }
  for (const std::string_view name : macros_) {
    last.push_back({name, {}, nullptr, true});
    last.back().is_macro = true;
    last.back().position = unit_.macros.at(name).front().definition.data();
    for (const Macro& macro : unit_.macros.at(name)) {
      last.back().files.push_back(macro.file);
      const std::string_view text = macro.definition;
      const char* const position = text.data();
      add(name, {"#", macro.file, text.empty() ? "#" : text, {}, 0, position});
    }
  }
  for (auto& [key, dependency] : repeated) found.push_back(std::move(dependency));
  found.insert(found.end(), last.begin(), last.end());
  return found;
}

}  // namespace torch_arch_guard::pruning
