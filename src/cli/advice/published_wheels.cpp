#include "cli/advice/published_wheels.hpp"

#include <algorithm>

#include "cli/advice/torch_builds.hpp"
#include "common/arch_plan/spec.hpp"
#include "common/util/strings.hpp"

namespace torch_arch_guard {
namespace {

// WheelRow stores one published wheel, and the torch builds that it works with.
struct WheelRow {
  std::string_view name;
  std::string_view version;
  // The oldest torch that the wheel works with. For a wheel on PyPI, which has no `page`, this is
  // the only torch version that is accepted, including its patch number.
  std::string_view first_torch;
  std::string_view last_torch;
  std::string_view cudas;  // the CUDA versions; a bare major version covers all its minor versions
  // This lists the values of torch's _GLIBCXX_USE_CXX11_ABI that the wheel loads under. It is empty
  // if each wheel is built with the same ABI as PyTorch's official build.
  std::string_view cxx11_abis;
  const char* archs;
  const char* page = "";
};

constexpr WheelRow kWheels[] = {
#include "common/tables/wheels_listed.inc"
#include "common/tables/wheels_read.inc"
};

bool suits_torch(const WheelRow& row, const Libtorch& torch) {
  const std::string exact = torch.release.text.substr(0, torch.release.text.find('+'));
  const Version cuda = torch.cuda.value_or(Version{});
  const std::vector<std::string_view> cudas = split(row.cudas, " ");
  const auto matches = [&](std::string_view one) {
    return one == to_string(cuda) || one == decimal(cuda.major);
  };
  if (std::none_of(cudas.begin(), cudas.end(), matches)) return false;
  if (*row.page == '\0') return exact == row.first_torch;
  const std::optional<Version> release = parse_version(exact);
  return exact.find_first_not_of("0123456789.") == std::string::npos &&
         release >= parse_version(row.first_torch) && parse_version(row.last_torch) >= release;
}

bool has_torchs_abi(const WheelRow& row, const Setup& setup, const Libtorch& torch) {
  const bool official = official_cxx11_abi(torch);
  const bool installed = setup.torch_cxx11_abi.value_or(official);
  if (row.cxx11_abis.empty()) return installed == official;
  return contains(row.cxx11_abis, installed ? "1" : "0");
}

bool supports_all_gpus(const WheelRow& row, const Machine& machine) {
  const Images images = parse_spec(row.archs, row.name).images;
  const std::vector<Arch> gpus = machine.capabilities();
  return std::all_of(gpus.begin(), gpus.end(), [&](Arch gpu) {
    return outcome(images, gpu, machine.driver_cuda()).fit == Fit::kNative;
  });
}

}  // namespace

std::optional<PublishedWheel> published_wheel(const Setup& setup, const Origin& origin) {
  const Libtorch* torch = setup.cuda_torch();
  // No wheel is offered for conda-forge's torch, which is built with other compilers, or for a
  // package installed from a URL or a clone, whose source may have been changed.
  if (torch == nullptr || setup.machine.platform != Platform::kLinux ||
      setup.python.cpu != "x86_64" || !origin.url.empty() || setup.python.has_conda_forge_torch()) {
    return std::nullopt;
  }
  for (const WheelRow& row : kWheels) {
    const bool on_pypi = *row.page == '\0';
    if (row.name != normalized_name(origin.name) || (!on_pypi && row.version != origin.version) ||
        !suits_torch(row, *torch) || !has_torchs_abi(row, setup, *torch) ||
        !supports_all_gpus(row, setup.machine)) {
      continue;
    }
    const std::string cuda = version_digits(torch->cuda.value_or(Version{}));
    const std::string release = to_string(torch->release.version().value_or(Version{}));
    return PublishedWheel{std::string(row.version),
                          replaced(replaced(row.page, "{cuda}", cuda), "{torch}", release)};
  }
  return std::nullopt;
}

}  // namespace torch_arch_guard
