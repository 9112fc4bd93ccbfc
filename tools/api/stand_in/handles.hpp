// Stand-ins for the calls that make and configure the handles of cuBLAS and its kin. Many programs make one that the
// kernels under test never use. The build writes a row for each function of the toolkit's libraries.
#pragma once

#include "api/stand_in/refusals.hpp"

/// Stands for every handle and descriptor.
inline char any_handle;

// Each library's success is 0.
#define CREATE(name) \
  extern "C" [[gnu::visibility("default")]] int name(void** handle) { return *handle = &any_handle, 0; }
#define CREATE_PLAN(name) \
  extern "C" [[gnu::visibility("default")]] int name(int* plan) { return *plan = 1, 0; }
#define ACCEPT(name) \
  extern "C" [[gnu::visibility("default")]] int name() { return 0; }

/// The real cuRAND's function.
void* curand_function(const char* name);

// A host generator is the real library's. No function of cuRAND has more arguments than these, which all lie in
// registers.
#define UNLESS_ON_HOST(name, otherwise)                                                                             \
  extern "C" [[gnu::visibility("default")]] int name(void* generator, long a, long b, long c, double x, double y) { \
    return generator == &any_handle                                                                                 \
               ? (otherwise)                                                                                        \
               : reinterpret_cast<decltype(&(name))>(curand_function(#name))(generator, a, b, c, x, y);             \
  }
