// A stand-in for libcuda.so.1, which only explains why it cannot help.
#include <dlfcn.h>

#include "report/journal.hpp"

extern "C" [[noreturn]] void curail_refuse(const char* name, const void* caller) {
  Dl_info found{};
  const std::string file = dladdr(caller, &found) != 0 && found.dli_fname != nullptr ? found.dli_fname : "the program";
  curail::tools::give_up(file + " calls the CUDA driver (" + name +
                         "), and the emulator stands in only for the shared runtime of CUDA " CURAIL_RUN_CUDA_MAJOR
                         ". If it has the static runtime, nvcc's default, link it with -cudart shared (CMake: "
                         "-DCMAKE_CUDA_RUNTIME_LIBRARY=Shared). If it is for another major version of CUDA, build the "
                         "emulator with that toolkit. cuBLAS, cuFFT, cuDNN and other code that needs the driver can "
                         "run only on a GPU.");
}
