// Run by the build: writes the toolkit's name and message for each cudaError_t to error_texts.inc.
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
