// Runs its arguments if there is a GPU. Otherwise it exits with CTest's code for a skip, or fails if
// CURAIL_REQUIRE_GPU=1.
#include <cuda_runtime.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

int main(int /*argc*/, char** argv) {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && count > 0) {
    execvp(argv[1], argv + 1);
    std::perror(argv[1]);
    return EXIT_FAILURE;
  }
  const char* const required = std::getenv("CURAIL_REQUIRE_GPU");
  const bool must_run = required != nullptr && std::string_view(required) == "1";
  std::printf("%s: no GPU (%s)\n", must_run ? "FAILED" : "skipped", cudaGetErrorString(status));
  return must_run ? EXIT_FAILURE : 77;
}
