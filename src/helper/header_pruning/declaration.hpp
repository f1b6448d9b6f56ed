#pragma once

#include <string_view>
#include <vector>

/// What one declaration at namespace scope offers. This is no parser: where it errs, it errs toward
/// more names, which only keeps more headers.
namespace torch_arch_guard::lean {

using Words = std::vector<std::string_view>;

struct Declaration {
  Words names;            ///< by which it is found
  std::string_view type;  ///< the class, enum or alias that it defines
  /// It says only what other headers may say as well: it announces a class, or is an alias or a
  /// using-declaration. This is the last word of what it stands for.
  std::string_view repeats;
  /// It applies without being named: an operator, a specialisation, or a member defined outside
  /// its class.
  bool is_implicit = false;
  bool is_class = false;         ///< it defines or announces a class or an enum
  bool takes_arguments = false;  ///< it may be a function with parameters
  std::string_view symbol;       ///< "<<", if it is operator<<
  std::string_view qualifier;    ///< A, if it defines the class A::B
  std::string_view extends;      ///< the template that it specialises, or whose member it defines
  Words mentions;  ///< what may be types in an implicit one, an alias, or a function's first
                   ///< parameter
};

/// `head` runs up to the declaration's semicolon or, if it `has_body`, its opening brace.
Declaration read_declaration(const Words& head, bool has_body);

}  // namespace torch_arch_guard::lean
