// Finds the global variable at an address in the symbol table of the executable or shared library that holds it.
#pragma once

#include <link.h>

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <curail/core/system.hpp>
#include <curail/order/area.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// Searches the mapped ELF `file` for the object at `address`. Empty if the file no longer matches the loaded module.
[[gnu::cold]] inline area object_in(const char* file, std::size_t size, const dl_phdr_info& module,
                                    std::uintptr_t address) noexcept {
  const auto holds = [size](std::size_t offset, std::size_t bytes) { return offset <= size && bytes <= size - offset; };
  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(file);
  const std::size_t segment_bytes = module.dlpi_phnum * sizeof(Elf64_Phdr);
  if (!holds(0, sizeof header) || !holds(header.e_phoff, segment_bytes) ||
      !holds(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)) ||
      std::memcmp(file + header.e_phoff, module.dlpi_phdr, segment_bytes) != 0) {
    return {};
  }
  const auto* const sections = reinterpret_cast<const Elf64_Shdr*>(file + header.e_shoff);
  for (const Elf64_Shdr* table = sections; table != sections + header.e_shnum; ++table) {
    if (table->sh_type != SHT_SYMTAB || !holds(table->sh_offset, table->sh_size)) continue;
    const auto* const symbols = reinterpret_cast<const Elf64_Sym*>(file + table->sh_offset);
    for (const Elf64_Sym* symbol = symbols; symbol != symbols + (table->sh_size / sizeof *symbols); ++symbol) {
      const std::uintptr_t first = module.dlpi_addr + symbol->st_value;
      if (ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT && address - first < symbol->st_size)
        return {first, first + symbol->st_size};
    }
  }
  return {};
}

/// Empty if the module has been stripped.
[[gnu::cold, gnu::noinline]] inline area object_at(std::uintptr_t address) noexcept {
  const auto look = [](dl_phdr_info* module, std::size_t /*bytes*/, void* result) {
    area& found = *static_cast<area*>(result);
    bool holds = false;
    for (const Elf64_Phdr* segment = module->dlpi_phdr; segment != module->dlpi_phdr + module->dlpi_phnum; ++segment) {
      holds |= segment->p_type == PT_LOAD && found.first - module->dlpi_addr - segment->p_vaddr < segment->p_memsz;
    }
    std::FILE* const file =
        holds ? std::fopen(module->dlpi_name[0] != '\0' ? module->dlpi_name : "/proc/self/exe", "re") : nullptr;
    if (file == nullptr) return 0;
    const auto size = static_cast<std::size_t>(std::fseek(file, 0, SEEK_END) == 0 ? std::ftell(file) : 0);
    if (void* const mapped = os::mmap(nullptr, size, os::prot_read, os::map_private, fileno(file), 0);
        !os::is_map_failed(mapped)) {
      found = object_in(static_cast<const char*>(mapped), size, *module, found.first);
      os::munmap(mapped, size);
    }
    static_cast<void>(std::fclose(file));
    return 1;
  };
  area found{address, address};
  dl_iterate_phdr(look, &found);
  return found;
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
