// This file checks that pruning keeps pybind11's type casters. Without one, the code still
// compiles, but the first call raises a TypeError.
#include <torch/extension.h>

std::vector<at::Tensor> made_by_factories();
std::vector<std::string> macros_found();
std::vector<std::string> overloads_chosen();
double unqualified_maths(float value);
at::Tensor with_doubled_gradient(const at::Tensor& input);
std::string seen_by_nvcc();

namespace {

template <typename Value>
void echo(py::module_& module, const char* name) {
  module.def(name, [](const Value& value) { return value; });
}

}  // namespace

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) {
  echo<torch::Tensor>(module, "tensor");
  echo<std::vector<torch::Tensor>>(module, "tensors");
  echo<std::optional<torch::Tensor>>(module, "optional");
  echo<std::map<std::string, int>>(module, "mapping");
  echo<torch::Device>(module, "device");
  echo<torch::ScalarType>(module, "dtype");
  echo<at::MemoryFormat>(module, "memory_format");
  echo<at::Generator>(module, "generator");
  echo<c10::complex<double>>(module, "complex");
  module.def("scalar", [] { return torch::Scalar(3); });
  module.def("sizes", [](torch::IntArrayRef sizes) { return sizes.vec(); });
  module.def("checked", [](bool holds) { TORCH_CHECK_INDEX(holds, "it does not hold"); });

  module.def("made_by_factories", &made_by_factories);
  module.def("macros_found", &macros_found);
  module.def("overloads_chosen", &overloads_chosen);
  module.def("unqualified_maths", &unqualified_maths);
  module.def("with_doubled_gradient", &with_doubled_gradient);
  module.def("seen_by_nvcc", &seen_by_nvcc);
}
