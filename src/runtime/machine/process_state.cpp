#include "runtime/machine/process_state.hpp"

#include <exception>
#include <memory>

namespace torch_arch_guard {
namespace {

ProcessState local_state;
std::atomic<ProcessState*> current_state{&local_state};

const char* leaked_copy(std::string_view text) {
  char* copy = new char[text.size() + 1]();
  text.copy(copy, text.size());
  return copy;
}

struct ProbeTask {
  SharedProbe shared;
  DriverApi api;
  Strings mig_ids;
};

void store_view(const NvmlView& view, SharedProbe& probe) {
  view.driver_version.copy(probe.driver_version, kTextSize);
  SharedDevice* next = new SharedDevice[view.devices.size() + view.instances.size()]();
  probe.devices = next;
  for (const auto* list : {&view.devices, &view.instances}) {
    for (const Device& device : *list) {
      device.name.copy(next->name, kTextSize);
      device.id.copy(next->id, kTextSize);
      next++->capability = device.capability.value_or(Arch{}).number;
    }
  }
  probe.gpu_count = static_cast<unsigned>(view.devices.size());
  probe.instance_count = static_cast<unsigned>(view.instances.size());
  probe.has_nvml = 1;
}

void run_probe(void* argument) {
  ProbeTask& task = *static_cast<ProbeTask*>(argument);
  SharedProbe& probe = task.shared;
  try {
    // NVML is skipped if libcuda is missing, because no kernel can be launched then.
    if (const std::optional<Version> cuda = libcuda_version(task.api)) {
      probe.cuda_major = cuda->major;
      probe.cuda_minor = cuda->minor;
      if (const auto view = query_nvml(task.api, task.mig_ids)) store_view(*view, probe);
      // The result is not needed here. Every import calls libcuda_devices again with no timeout, so
      // a driver that hangs in that call must be detected now, while the probe's timeout applies.
      libcuda_devices(task.api);
    }
  } catch (const std::exception&) {
    probe.cuda_major = 0;
  }
  probe.call.done.store(1, std::memory_order_release);
}

}  // namespace

ProcessState& process_state() { return *current_state.load(); }

void share_process_state(ProcessState& state) { current_state.store(&state); }

bool is_first_report(std::string_view cause) {
  std::atomic<const ReportedCause*>& reported = process_state().reported;
  ReportedCause* fresh = nullptr;
  for (const ReportedCause* latest = reported.load();;) {
    for (const ReportedCause* entry = latest; entry != nullptr; entry = entry->earlier) {
      if (cause == entry->cause) return false;  // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks)
    }
    if (fresh == nullptr) fresh = new ReportedCause{nullptr, leaked_copy(cause)};
    fresh->earlier = latest;
    if (reported.compare_exchange_strong(latest, fresh)) return true;
  }
}

SharedProbe& shared_probe(const Strings& mig_ids) {
  const std::string ids = join(mig_ids, ",");
  std::atomic<SharedProbe*>& place = process_state().probe;
  SharedProbe* present = place.load();
  if (present != nullptr && (ids.empty() || ids == present->mig_ids || present->call.done == 0)) {
    return *present;
  }
  const long long timeout = probe_timeout_ms();
  std::unique_ptr<ProbeTask> task(new ProbeTask{{}, DriverApi(), mig_ids});
  task->shared.mig_ids = leaked_copy(ids);
  prepare_call(task->shared.call, {run_probe, task.get()}, timeout);
  if (!place.compare_exchange_strong(present, &task->shared)) return *present;
  SharedProbe& probe = task.release()->shared;
  start_call(probe.call);
  return probe;
}

DriverView await_driver_view(SharedProbe& probe) {
  require_finished(probe.call);
  DriverView view;
  if (probe.cuda_major != 0) view.cuda = Version{probe.cuda_major, probe.cuda_minor};
  if (probe.has_nvml == 0) return view;
  NvmlView& nvml = view.nvml.emplace();
  nvml.driver_version = probe.driver_version;
  for (unsigned i = 0; i < probe.gpu_count + probe.instance_count; ++i) {
    const SharedDevice& shared = probe.devices[i];
    Device device = {0, shared.name, std::nullopt, shared.id};
    if (shared.capability != 0) device.capability = Arch{shared.capability};
    (i < probe.gpu_count ? nvml.devices : nvml.instances).push_back(std::move(device));
  }
  return view;
}

}  // namespace torch_arch_guard
