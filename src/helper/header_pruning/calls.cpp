#include "helper/header_pruning/calls.hpp"

#include <cstddef>
#include <utility>
#include <vector>

#include "common/util/strings.hpp"
#include "helper/header_pruning/tokens.hpp"
#include "runtime/support/text.hpp"

namespace torch_arch_guard::pruning {
namespace {

bool precedes_expression(std::string_view word) {
  return is_one_of(
      word, {"return",   "else",          "do",        "case",     "throw",  "delete", "sizeof",
             "requires", "co_await",      "co_return", "co_yield", "and",    "or",     "not",
             "xor",      "compl",         "bitand",    "bitor",    "not_eq", "and_eq", "or_eq",
             "xor_eq",   "__extension__", "__real__",  "__imag__"});
}

bool is_operator(std::string_view token) {
  return token.size() == 1 && contains("+-*/%^&|~!=<>", token);
}

// CallReader scans tokens for calls. It tracks braces and statements to tell calls from
// declarations.
class CallReader {
 public:
  CallReader(bool is_fragment, const TranslationUnit& unit, Calls& calls)
      : unit_(unit), calls_(calls), holds_declarations_{!is_fragment} {}

  void read(std::string_view text) {
    Tokenizer tokens(text);
    for (std::string_view token = tokens.next_code(), next; !token.empty(); token = next) {
      next = tokens.next_code();
      if (is_identifier(token)) {
        // A call without arguments gives argument-dependent lookup no namespaces to search.
        read_word(token, next, next == "(" && tokens.is_at(')'));
      } else {
        read_punctuation(token, next);
      }
      before_ = std::exchange(previous_, token);
    }
    while (!classes_.empty()) close_class();
  }

 private:
  // Class stores the member functions and the calls seen in a class body that is being read. A call
  // of a member does not use argument-dependent lookup, so calls are held back until the class
  // ends.
  struct Class {
    std::size_t depth;
    std::set<std::string_view> members = {};
    StringViews called = {};
  };

  int depth() const { return static_cast<int>(holds_declarations_.size()) + parentheses_; }
  bool is_in_class() const {
    return !classes_.empty() && classes_.back().depth == holds_declarations_.size();
  }

  void call(std::string_view name) {
    if (classes_.empty() || imported_.count(name) > 0) {
      calls_.by_argument.insert(name);
    } else {
      classes_.back().called.push_back(name);
    }
  }

  void close_class() {
    const Class closed = std::move(classes_.back());
    classes_.pop_back();
    for (const std::string_view name : closed.called) {
      if (closed.members.count(name) == 0) call(name);
    }
  }

  void read_word(std::string_view word, std::string_view next, bool has_no_arguments) {
    if (is_one_of(word, {"class", "struct", "union"})) statement_.opens_class = true;
    if (is_one_of(word, {"namespace", "extern"})) statement_.opens_namespace = true;
    if (word == "operator") statement_.is_operator = true;
    if (word == "friend") statement_.is_friend = true;
    if (word == "using") statement_.imports = true;
    // After `using std::swap`, a call of `swap` uses ADL even if the class has such a member.
    if (statement_.imports && next == ";") imported_.insert(word);
    if (probe_depth_ < 0 && is_one_of(word, {"decltype", "__decltype", "__typeof__", "requires"}) &&
        (next == "(" || next == "{")) {
      probe_depth_ = depth();
      requires_body_ = word == "requires";
    }
    if ((next != "(" && next != "<") || is_one_of(previous_, {"::", ".", "->"})) return;
    const bool follows_type = is_identifier(previous_) && !precedes_expression(previous_) &&
                              unit_.macros.count(previous_) == 0;
    const bool is_declared = holds_declarations_.back() && parentheses_ == 0 &&
                             statement_.angles <= 0 && !statement_.has_initialiser;
    if (is_declared && next == "(" && is_in_class() && !statement_.is_friend) {
      classes_.back().members.insert(word);
    }
    if (is_declared || follows_type || has_no_arguments) return;
    call(word);
    if (probe_depth_ >= 0) calls_.probed.insert(word);
  }

  void read_punctuation(std::string_view token, std::string_view next) {
    if (token == "." && next == "." && previous_ == "(" && is_identifier(before_)) {
      calls_.probed.insert(before_);
    }
    if (probe_depth_ >= 0 && is_operator(token)) {
      operator_text_ = operator_text_.empty() ? token : text_spanning(operator_text_, token);
      const bool goes_on = is_operator(next) && next.data() == token.data() + 1;
      if (!goes_on) calls_.probed.insert(std::exchange(operator_text_, ""));
    }
    switch (token[0]) {
      case '<':
      case '>':
        if (statement_.is_operator) return;
        if (parentheses_ == 0) statement_.angles += token == "<" ? 1 : -1;
        return;
      case '=':
        if (parentheses_ == 0 && statement_.angles <= 0) statement_.has_initialiser = true;
        return;
      case '(':
        statement_.is_operator = false;
        if (++parentheses_ == 1 && statement_.angles <= 0 && previous_ != "__attribute__") {
          // This parenthesis opens a function's parameters, so the next brace is not a class or
          // namespace.
          statement_.opens_class = statement_.opens_namespace = false;
        }
        return;
      case ')':
        --parentheses_;
        break;
      case '{': {
        const Statement head = std::exchange(statement_, {});
        const bool is_class = head.opens_class && !head.has_initialiser;
        holds_declarations_.push_back(is_class || (head.opens_namespace && !head.has_initialiser));
        if (is_class) classes_.push_back({holds_declarations_.size()});
        return;
      }
      case '}':
        if (is_in_class()) close_class();
        if (holds_declarations_.size() > 1) holds_declarations_.pop_back();
        statement_ = {};
        break;
      case ';':
        statement_ = {};
        return;
      default:
        return;
    }
    // In `requires (T a) { f(a); }`, the calls in the braces also belong in Calls::probed.
    const bool has_body = token == ")" && next == "{" && requires_body_;
    if (depth() <= probe_depth_ && !has_body) probe_depth_ = -1;
  }

  struct Statement {
    bool opens_class = false;
    bool opens_namespace = false;
    bool is_friend = false;
    bool is_operator = false;  // true between the keyword `operator` and its parameters
    bool has_initialiser = false;
    int angles = 0;
    bool imports = false;
  };

  const TranslationUnit& unit_;
  Calls& calls_;
  // For each open brace, whether it belongs to a namespace or a class.
  std::vector<bool> holds_declarations_;
  std::vector<Class> classes_;
  std::set<std::string_view> imported_;
  Statement statement_;
  std::string_view previous_;
  std::string_view before_;         // the token before `previous_`
  std::string_view operator_text_;  // the characters of the current operator that were read so far
  int parentheses_ = 0;
  // The bracket depth at which the current `decltype` or `requires` began, or -1 outside of one.
  int probe_depth_ = -1;
  bool requires_body_ = false;
};

}  // namespace

void add_calls(std::string_view text, bool is_fragment, const TranslationUnit& unit, Calls& calls) {
  CallReader(is_fragment, unit, calls).read(text);
}

}  // namespace torch_arch_guard::pruning
