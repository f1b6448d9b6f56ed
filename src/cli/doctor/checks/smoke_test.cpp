#include "cli/doctor/checks/smoke_test.hpp"

#include <algorithm>

#include "common/pyenv/python.hpp"
#include "common/util/process.hpp"
#include "common/util/shell_commands.hpp"

namespace torch_arch_guard::doctor {
namespace {

// The script uses small integers, which are exact in every precision that a GPU may choose. The
// tolerance allows for convolution algorithms that use a transform, such as FFT. The three steps
// exercise ATen's own kernels, cuBLAS and cuDNN.
constexpr const char* kSmokeScript = R"py(
def start(step):
    print("\0step:" + step + "\0", flush=True)
start("importing torch")
import torch
x = (torch.arange(4096) % 5).float()
steps = [
    ("an elementwise op", lambda x: x * 2 + 1),
    ("a matmul", lambda x: x.view(64, 64) @ x.view(64, 64)),
    ("a convolution", lambda x: torch.conv2d(x.view(1, 4, 32, 32), x[:144].view(4, 4, 3, 3))),
]
for step, compute in steps:
    start(step)
    if not torch.allclose(compute(x.to(sys.argv[1])).cpu(), compute(x), atol=0.1):
        sys.exit("The result differs from the CPU's.")
start("done")
)py";

std::string describe_exit_code(int exit_code) {
  if (kOnWindows) return exit_code < 0 ? "crashed with status " + decimal(exit_code) : "failed";
  return exit_code > 128 ? "crashed with signal " + decimal(exit_code - 128) : "failed";
}

Finding smoke_finding(const Environment& env, const std::string& device, const os::Finished& child,
                      std::chrono::seconds limit, bool timed_out) {
  constexpr std::size_t kMostLines = 6;
  std::string step = "starting Python";
  std::string printed;
  for (std::string_view part : split(child.output, std::string_view("\0", 1))) {
    if (take_prefix(part, "step:")) {
      step = printable(part);
    } else {
      printed += part;
    }
  }
  if (step == "done" && child.exit_code == 0) {
    return {Id::kSmokeTest, Severity::kOk,
            concat({"An elementwise op, a matmul and a convolution ran on ", device, "."})};
  }
  const std::vector<std::string_view> lines = split(printed, "\r\n");
  const auto shown = static_cast<std::ptrdiff_t>(std::min(lines.size(), kMostLines));
  const std::string how = timed_out ? concat({"took over ", decimal(limit.count()), " s"})
                                    : describe_exit_code(child.exit_code);
  const std::string python = shell_quote(env.python.executable);
  return {
      Id::kSmokeTest, Severity::kError,
      concat({"On ", device, ", ", step == "done" ? "exiting" : step, " ", how, "."}),
      Strings(lines.end() - shown, lines.end()),
      timed_out
          ? "JIT compilation can take minutes. Allow more time:" +
                command_line({"torch-arch-guard doctor --python ", python, " --run --timeout ",
                              decimal(10 * limit.count())})
          : "Fix the other findings first. If there are none, report it with the output of:" +
                command_line({"torch-arch-guard doctor --python ", python, " --run --markdown"})};
}

}  // namespace

std::string run_smoke_test(const Environment& env, std::chrono::seconds limit, Findings& findings) {
  if (!env.torch) return "";
  Strings devices;
  if (env.cuda_torch() != nullptr && !env.machine.simulated) {
    for (const Device& device : env.machine.devices)
      devices.push_back("cuda:" + decimal(device.index));
  }
  if (devices.empty()) devices.emplace_back("cpu");
  std::string failures;
  for (const std::string& device : devices) {
    const auto start = std::chrono::steady_clock::now();
    const os::Finished child =
        os::run(python_command(env.python.executable, kSmokeScript, {device}), limit)
            .value_or(os::Finished{1, ""});
    const bool timed_out = std::chrono::steady_clock::now() - start >= limit;
    findings.push_back(smoke_finding(env, device, child, limit, timed_out));
    if (child.exit_code != 0) failures += child.output;
  }
  return failures;
}

}  // namespace torch_arch_guard::doctor
