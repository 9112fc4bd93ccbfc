// A stand-in for libcuda.so.1. The emulator's runtime has the entry points that work, and this refuses the others.
#include <dlfcn.h>

#include "report/journal.hpp"

extern "C" [[noreturn]] void curail_refuse(const char* name, const void* caller) {
  if (std::string_view(name) != "cuGetExportTable")
    curail::tools::give_up(std::string("the emulator does not support ") + name);
  Dl_info found{};
  const std::string file = dladdr(caller, &found) != 0 && found.dli_fname != nullptr ? found.dli_fname : "the program";
  curail::tools::give_up(
      file +
      " calls the CUDA driver's private interface, and the emulator has only the published ones. If it has the static "
      "runtime, nvcc's default, build it afresh with `curail-run --build make` or the like, or link it with -cudart "
      "shared. If it is for another major version than CUDA " CURAIL_RUN_CUDA_MAJOR
      ", build the emulator with that toolkit. CuPy, Warp, PyTorch's kernels and cuDNN can run only on a GPU.");
}
