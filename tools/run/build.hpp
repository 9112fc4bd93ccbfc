// --build: makes a project's own build use an nvcc whose programs suit the emulator.
#pragma once

namespace curail::tools {

/// curail-run's first argument when the wrapper calls it. nvcc's own command follows.
inline constexpr const char* as_nvcc = "--as-nvcc";

/// Puts the wrapper in the environment, and says what it changes. Exits if there is no nvcc.
void adapt_builds();

/// Becomes nvcc, with other options for the runtime and the architecture.
[[noreturn]] void run_adapted_nvcc(char** words);

}  // namespace curail::tools
