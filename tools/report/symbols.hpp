// Names and source lines for the running program's own addresses. A stripped program still runs, with fewer names.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "report/findings.hpp"

namespace curail::tools {

/// The executable or shared library that holds an address.
struct loaded_file {
  const char* path = nullptr;  ///< Null if the address is in none.
  std::uintptr_t base = 0;
  char* thread_storage = nullptr;  ///< The calling thread's thread_local variables of that file.
  std::size_t thread_storage_bytes = 0;
  std::span<const char> constants{};  ///< The read-only segment that holds the address, if one does.
  unsigned long long loads = 0;       ///< Grows whenever any file is loaded.
  unsigned long long unloads = 0;     ///< Grows whenever any file is unloaded.
};

loaded_file file_holding(std::uintptr_t address) noexcept;

struct symbol {
  std::string name;            ///< Mangled.
  std::uintptr_t address = 0;  ///< For a thread_local variable, the offset into its file's thread storage.
  std::size_t bytes = 0;
};

/// The function or variable that holds the address. Its size is 0 if none is known.
symbol symbol_at(std::uintptr_t address);

/// The file's thread_local variables, sorted by offset.
const std::vector<symbol>& thread_variables(const loaded_file& file);

/// Takes return addresses, the innermost first. Gives the innermost call in the user's own code, or else the first.
source_place place_among(std::span<const void* const> codes);
inline source_place place_of(const void* code) { return place_among({&code, 1}); }

}  // namespace curail::tools
