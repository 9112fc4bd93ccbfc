// Run by the build, so that the stand-in's words for each status are the toolkit's.
#include <cuda_runtime_api.h>

#include <fstream>
#include <iomanip>
#include <span>

int main(int count, char** arguments) {
  std::ofstream out(std::span(arguments, static_cast<std::size_t>(count)).back());
  for (int number = 0; number <= cudaErrorUnknown + 1; ++number) {
    const auto status = static_cast<cudaError_t>(number);
    out << '{' << std::quoted(cudaGetErrorName(status)) << ", " << std::quoted(cudaGetErrorString(status)) << "},\n";
  }
  return out.flush() ? 0 : 1;
}
