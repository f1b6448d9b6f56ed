// This file runs a CUDA grid on one host thread. Each GPU thread that has to wait gets its own
// fiber. Blocks and threads run in a seeded random order, so a missing barrier gives wrong answers.

#include <cuda_runtime.h>
#include <sanitizer/common_interface_defs.h>
#include <ucontext.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <list>
#include <random>
#include <vector>

#include "cuda/launch.cuh"

dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace shim {
namespace {

constexpr std::size_t kStackBytes = 32768;

struct Fiber {
  ucontext_t context;
  std::vector<char> stack;
  const void* bottom;
  std::size_t size;
};

struct Copy {
  void* to;
  std::vector<char> bytes;
};

// NOLINTNEXTLINE(bugprone-*): the seed is fixed so that a failure repeats.
std::minstd_rand dice;
std::list<Fiber> fibers;
Fiber host;
Fiber* current = &host;
std::vector<Fiber*> idle, runnable, at_barrier;
std::vector<dim3> threads;  // the thread indices of a block
std::size_t unstarted;      // how many threads of the current block have not started
std::size_t next_thread;
const std::function<void()>* kernel;
std::vector<Copy> copies;

void require(bool condition, const char* message) {
  if (condition) return;
  std::fprintf(stderr, "shim: %s\n", message);
  std::_Exit(1);
}

// Switches to the fiber `target`, and notifies ASan, which must know of every change of stack.
void switch_to(Fiber& target) {
  Fiber& self = *current;
  const dim3 my_index = threadIdx;
  void* fake_stack = nullptr;
  current = &target;
  __sanitizer_start_switch_fiber(&fake_stack, target.bottom, target.size);
  swapcontext(&self.context, &target.context);
  __sanitizer_finish_switch_fiber(fake_stack, nullptr, nullptr);
  threadIdx = my_index;
}

// Runs GPU threads one after another on this fiber until one of them waits, so that most threads
// need no context switch.
void fiber_main() {
  __sanitizer_finish_switch_fiber(nullptr, &host.bottom, &host.size);
  for (;;) {
    while (unstarted > 0) {
      --unstarted;
      if (++next_thread >= threads.size()) next_thread = 0;
      threadIdx = threads[next_thread];
      (*kernel)();
    }
    idle.push_back(current);
    switch_to(host);
  }
}

Fiber& idle_fiber() {
  if (!idle.empty()) {
    Fiber& fiber = *idle.back();
    idle.pop_back();
    return fiber;
  }
  Fiber& fiber = fibers.emplace_back();
  fiber.stack.resize(kStackBytes);
  fiber.bottom = fiber.stack.data();
  fiber.size = kStackBytes;
  getcontext(&fiber.context);
  fiber.context.uc_stack = {fiber.stack.data(), 0, kStackBytes};
  makecontext(&fiber.context, fiber_main, 0);
  // The stack is cleared from the context, or ASan's swapcontext would forget the red zones around
  // a waiting thread's local variables.
  fiber.context.uc_stack = {};
  return fiber;
}

void run_block() {
  unstarted = threads.size();
  next_thread = dice() % threads.size();
  while (unstarted > 0) switch_to(idle_fiber());
  while (!runnable.empty() || !at_barrier.empty()) {
    if (runnable.empty()) {
      require(at_barrier.size() == threads.size(), "only some threads reached __syncthreads()");
      runnable.swap(at_barrier);
    }
    std::swap(runnable[dice() % runnable.size()], runnable.back());
    Fiber& fiber = *runnable.back();
    runnable.pop_back();
    switch_to(fiber);
  }
}

std::vector<dim3> shuffled_indices(dim3 size) {
  std::vector<dim3> indices;
  for (unsigned z = 0; z < size.z; ++z) {
    for (unsigned y = 0; y < size.y; ++y) {
      for (unsigned x = 0; x < size.x; ++x) indices.emplace_back(x, y, z);
    }
  }
  std::shuffle(indices.begin(), indices.end(), dice);
  return indices;
}

}  // namespace

void run_grid(dim3 grid, dim3 block, const std::function<void()>& thread) {
  require(grid.x <= 0x7fffffff && grid.y <= 0xffff && grid.z <= 0xffff, "the grid is too large");
  const std::vector<dim3> blocks = shuffled_indices(grid);
  threads = shuffled_indices(block);
  require(!blocks.empty() && !threads.empty(), "CUDA rejects an empty launch");
  require(threads.size() <= 1024, "a block has more than 1024 threads");
  gridDim = grid;
  blockDim = block;
  kernel = &thread;
  for (const dim3& index : blocks) {
    blockIdx = index;
    run_block();
  }
}

void maybe_preempt() {
  if (dice() % 16 != 0) return;
  runnable.push_back(current);
  switch_to(host);
}

cudaStream_t stream() { return reinterpret_cast<cudaStream_t>(&copies); }

void require_stream(cudaStream_t used) { require(used == stream(), "work went to another stream"); }

}  // namespace shim

void __syncthreads() {  // NOLINT(bugprone-reserved-identifier): the name is CUDA's.
  shim::at_barrier.push_back(shim::current);
  shim::switch_to(shim::host);
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind,
                            cudaStream_t stream) {
  shim::require_stream(stream);
  shim::require(bytes <= 64, "more than a count was copied to the host");
  const char* first = static_cast<const char*>(from);
  shim::copies.push_back({to, {first, first + bytes}});
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  shim::require_stream(stream);
  for (const auto& copy : shim::copies) std::memcpy(copy.to, copy.bytes.data(), copy.bytes.size());
  shim::copies.clear();
  return cudaSuccess;
}
