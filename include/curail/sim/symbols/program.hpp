// Reads the running program's own symbol table, for kernels' names and their __shared__ variables. A stripped program
// still runs, with fewer names.
#pragma once

#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>
#include <curail/sim/model/work.hpp>
#include <curail/sim/symbols/names.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace curail::sim::detail {

/// The executable or shared library that holds an address.
struct loaded_file {
  const char* path = nullptr;  ///< Null if the address is in none.
  std::uintptr_t base = 0;
  char* thread_storage = nullptr;  ///< The calling thread's thread_local variables of that file.
  std::size_t thread_storage_bytes = 0;
  std::span<const char> constants{};  ///< The read-only segment that holds the address, if one does.
  unsigned long long unloads = 0;     ///< Grows whenever any file is unloaded.
};

inline loaded_file file_holding(std::uintptr_t address) noexcept {
  struct search {
    std::uintptr_t address;
    loaded_file found;
  } wanted{address, {}};
  const auto visit = [](dl_phdr_info* file, std::size_t /*size*/, void* data) {
    auto& [target, found] = *static_cast<search*>(data);
    bool inside = false;
    std::size_t storage_bytes = 0;
    std::span<const char> constants;
    for (const auto& segment : std::span(file->dlpi_phdr, file->dlpi_phnum)) {
      const std::uintptr_t first = file->dlpi_addr + segment.p_vaddr;
      if (segment.p_type == PT_TLS) storage_bytes = segment.p_memsz;
      if (target - first >= segment.p_memsz) continue;
      inside = inside || segment.p_type == PT_LOAD;
      if (segment.p_type == PT_GNU_RELRO || (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) == 0)) {
        constants = {reinterpret_cast<const char*>(first), segment.p_memsz};  // NOLINT(performance-no-int-to-ptr)
      }
    }
    if (!inside) return 0;
    found = {file->dlpi_name[0] != '\0' ? file->dlpi_name : "/proc/self/exe",
             file->dlpi_addr,
             static_cast<char*>(file->dlpi_tls_data),
             storage_bytes,
             constants,
             file->dlpi_subs};
    return 1;
  };
  dl_iterate_phdr(visit, &wanted);
  return wanted.found;
}

struct symbol {
  std::string name;
  std::size_t offset;  ///< From the file's base, or into its thread storage.
  std::size_t bytes;
};

/// The file's symbols of one ELF type (STT_FUNC, STT_OBJECT or STT_TLS) for which wanted(name, offset, bytes) holds.
template <class Wanted>
std::vector<symbol> find_symbols(const loaded_file& file, int type, Wanted wanted) {
  std::vector<symbol> found;
  const int descriptor = file.path != nullptr ? open(file.path, O_RDONLY | O_CLOEXEC) : -1;
  if (descriptor < 0) return found;
  const auto bytes = static_cast<std::size_t>(lseek(descriptor, 0, SEEK_END));
  void* const mapped = mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, descriptor, 0);
  close(descriptor);
  if (mapped == MAP_FAILED) return found;

  const auto* const image = static_cast<const char*>(mapped);
  const auto& header = *static_cast<const Elf64_Ehdr*>(mapped);
  const std::span sections(reinterpret_cast<const Elf64_Shdr*>(image + header.e_shoff), header.e_shnum);
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_type != SHT_SYMTAB) continue;
    const char* const names = image + sections[section.sh_link].sh_offset;
    for (const Elf64_Sym& entry : std::span(reinterpret_cast<const Elf64_Sym*>(image + section.sh_offset),
                                            section.sh_size / sizeof(Elf64_Sym))) {
      if (ELF64_ST_TYPE(entry.st_info) != type || entry.st_shndx == SHN_UNDEF) continue;
      const std::string_view name(names + entry.st_name, std::strcspn(names + entry.st_name, "."));
      if (wanted(name, entry.st_value, entry.st_size))
        found.push_back({std::string(name), entry.st_value, entry.st_size});
    }
  }
  munmap(mapped, bytes);
  return found;
}

/// The symbol of this type that contains the offset, or one with no name.
inline symbol symbol_at(const loaded_file& file, int type, std::size_t offset) {
  const auto found = find_symbols(file, type, [=](std::string_view /*name*/, std::size_t first, std::size_t bytes) {
    return offset - first < bytes;
  });
  return found.empty() ? symbol{{}, offset, 0} : found.front();
}

/// A function's symbol, and the thread_local variables declared in its body: in a kernel, the __shared__ ones.
struct kernel_symbols {
  explicit kernel_symbols(const void* kernel) {
    const loaded_file file = file_holding(address_of(kernel));
    unloads = file.unloads;
    name = symbol_at(file, STT_FUNC, address_of(kernel) - file.base).name;
    const std::string scope =
        "_ZZ" + (name.starts_with("_Z") ? name.substr(2) : std::to_string(name.size()) + name) + "E";
    // Static kernels of two files can share a name; the variables of both are then poisoned, which is harmless.
    shared = find_symbols(file, STT_TLS, [&](std::string_view variable, std::size_t /*offset*/, std::size_t /*bytes*/) {
      return variable.starts_with(scope);
    });
    if (name.empty()) name = "a kernel with no symbol";
  }

  std::string name;
  std::vector<symbol> shared;
  unsigned long long unloads;
};

}  // namespace curail::sim::detail
