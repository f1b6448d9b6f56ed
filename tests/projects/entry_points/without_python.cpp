// This program loads the library that it is given into a process that has no Python.
#include <dlfcn.h>

#include <cstdio>

int main(int /*count*/, char** arguments) {
  void* library = dlopen(arguments[1], RTLD_NOW);
  std::puts(library != nullptr && dlsym(library, "launch") != nullptr ? "loaded" : dlerror());
}
