// This file checks that pruning keeps torch's overloads. Without one, a worse match may be called.
#include <ATen/ATen.h>

#include <sstream>

namespace {

struct Anything {
  template <typename Value>
  Anything(const Value&) {}
};

const char* cummax(Anything, Anything) { return "local"; }

template <typename Value>
auto can_subtract(const Value& value, int) -> decltype(1 - value, "1 - tensor") {
  return "1 - tensor";
}
const char* can_subtract(Anything, long) { return "no operator"; }

}  // namespace

std::vector<std::string> overloads_chosen() {
  const at::Tensor tensor = at::cat({at::ones({1, 1}), at::ones({1, 1})}).index({0, "..."});
  std::ostringstream printed;
  printed << tensor.scalar_type() << ' ' << tensor.sizes() << ' ' << at::Half(0.5F);
  const bool took_local = std::is_same_v<decltype(cummax(tensor, 0)), const char*>;
  return {printed.str(), can_subtract(tensor, 0), took_local ? cummax(0, 0) : "at::cummax"};
}
