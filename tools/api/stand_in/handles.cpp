// The calls of cuBLAS and its kin that no row of handles.hpp fits.
#include "api/stand_in/handles.hpp"

#include <dlfcn.h>

#include <cstddef>

#include "report/journal.hpp"

void* curand_function(const char* name) { return dlsym(dlopen("libcurand.so.10", RTLD_LAZY), name); }

extern "C" {

void curail_refuse(const char* name, const void* /*caller*/) {
  curail::tools::give_up(std::string("the emulator does not support ") + name +
                         ". It makes and configures the handles of cuBLAS, cuSPARSE, cuRAND and cuFFT, but only a GPU "
                         "can run their kernels");
}

#pragma GCC visibility push(default)
// These give the size of a plan's work area.
// NOLINTBEGIN(readability-named-parameter)
int cufftMakePlan1d(int, int, int, int, std::size_t* bytes) { return *bytes = 0, 0; }
int cufftMakePlan2d(int, int, int, int, std::size_t* bytes) { return *bytes = 0, 0; }
int cufftMakePlan3d(int, int, int, int, int, std::size_t* bytes) { return *bytes = 0, 0; }
int cufftMakePlanMany(int, int, int*, int*, int, int, int*, int, int, int, int, std::size_t* bytes) {
  return *bytes = 0, 0;
}
// NOLINTEND(readability-named-parameter)
#pragma GCC visibility pop
}
