// This program prints the guard's warning, or its refusal with exit code 1. Given an argument, it
// runs the check that precedes a kernel launch.
#include <cstdio>
#include <torch_arch_guard/check_device.hpp>

int main(int argc, char** /*argv*/) {
  try {
    if (argc > 1) {
      torch_arch_guard::check_device(0);
    } else {
      std::fputs(torch_arch_guard::check_program(), stdout);
    }
    return 0;
  } catch (const torch_arch_guard::ArchError& error) {
    std::fputs(error.what(), stdout);
    return 1;
  }
}
