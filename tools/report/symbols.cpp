#include "report/symbols.hpp"

#include <backtrace.h>
#include <link.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <map>
#include <mutex>
#include <utility>

#include "report/names.hpp"

namespace curail::tools {
namespace {

std::mutex tables_mutex;

void ignore_error(void* /*data*/, const char* /*message*/, int /*number*/) {}

/// libbacktrace reads the files that are loaded when it is first asked, so loading another needs a new state.
backtrace_state* debug_information(const loaded_file& file) {
  static backtrace_state* state = nullptr;
  static unsigned long long loads = 0;
  if (std::exchange(loads, file.loads) != file.loads) state = backtrace_create_state(nullptr, 0, ignore_error, nullptr);
  return state;
}

/// Without the suffix of a compiler's clone, such as .constprop.0.
std::string plain_name(const char* name) { return name != nullptr ? std::string(name, std::strcspn(name, ".")) : ""; }

symbol find_symbol(const loaded_file& file, std::uintptr_t address) {
  symbol found;
  const auto keep = [](void* to, std::uintptr_t /*wanted*/, const char* name, std::uintptr_t first,
                       std::uintptr_t bytes) { *static_cast<symbol*>(to) = {plain_name(name), first, bytes}; };
  if (file.path != nullptr) backtrace_syminfo(debug_information(file), address, keep, ignore_error, &found);
  return found;
}

struct code_frame {
  std::string function;  ///< Mangled.
  source_place place;
};

/// The call that returns to this address, and those into which it was inlined. There is at least one.
std::vector<code_frame> frames_at(const void* code) {
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(code) - 1;
  const loaded_file file = file_holding(address);
  std::vector<code_frame> frames;
  const auto add = [](void* to, std::uintptr_t /*wanted*/, const char* path, int line, const char* function) {
    const source_place place =
        path != nullptr && line > 0 ? source_place{path, static_cast<unsigned>(line)} : source_place();
    static_cast<std::vector<code_frame>*>(to)->push_back({plain_name(function), place});
    return 0;
  };
  if (file.path != nullptr) backtrace_pcinfo(debug_information(file), address, add, ignore_error, &frames);
  if (frames.empty()) frames.emplace_back();
  if (const symbol outermost = find_symbol(file, address); outermost.bytes != 0)
    frames.back().function = outermost.name;
  for (auto& [function, place] : frames) {
    if (!place.file.empty()) continue;
    place.description = "code offset " + hexadecimal(address - file.base) +
                        (function.empty() ? "" : ", in " + short_name(function)) + "; for a line, compile with -g";
  }
  return frames;
}

template <class Item>
std::vector<Item> read_array(std::istream& file, std::uint64_t offset, std::uint64_t bytes) {
  std::vector<Item> items(bytes / sizeof(Item));
  file.seekg(static_cast<std::streamoff>(offset))
      .read(reinterpret_cast<char*>(items.data()), static_cast<std::streamsize>(items.size() * sizeof(Item)));
  return items;
}

}  // namespace

loaded_file file_holding(std::uintptr_t address) noexcept {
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
             file->dlpi_adds,
             file->dlpi_subs};
    return 1;
  };
  dl_iterate_phdr(visit, &wanted);
  return wanted.found;
}

symbol symbol_at(std::uintptr_t address) {
  const std::lock_guard lock(tables_mutex);
  return find_symbol(file_holding(address), address);
}

/// libbacktrace leaves thread-local symbols out, so these come straight from the symbol table.
const std::vector<symbol>& thread_variables(const loaded_file& file) {
  static auto& known = *new std::map<std::pair<std::uintptr_t, unsigned long long>, std::vector<symbol>>;
  const std::lock_guard lock(tables_mutex);
  const auto [entry, is_new] = known.try_emplace({file.base, file.unloads});
  if (!is_new || file.thread_storage_bytes == 0) return entry->second;
  std::ifstream in(file.path, std::ios::binary);
  const Elf64_Ehdr header = read_array<Elf64_Ehdr>(in, 0, sizeof header)[0];
  const auto sections = read_array<Elf64_Shdr>(in, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  const auto table = std::ranges::find(sections, Elf64_Word{SHT_SYMTAB}, &Elf64_Shdr::sh_type);
  if (table == sections.end()) return entry->second;
  const auto names = read_array<char>(in, sections[table->sh_link].sh_offset, sections[table->sh_link].sh_size);
  for (const Elf64_Sym& each : read_array<Elf64_Sym>(in, table->sh_offset, table->sh_size)) {
    if (ELF64_ST_TYPE(each.st_info) == STT_TLS && each.st_shndx != SHN_UNDEF && each.st_size != 0)
      entry->second.push_back({plain_name(&names[each.st_name]), each.st_value, each.st_size});
  }
  std::ranges::sort(entry->second, {}, &symbol::address);
  return entry->second;
}

source_place place_among(std::span<const void* const> codes) {
  static auto& known = *new std::map<const void*, std::vector<code_frame>>;
  const std::lock_guard lock(tables_mutex);
  static unsigned long long unloads = 0;
  const unsigned long long now = file_holding(reinterpret_cast<std::uintptr_t>(&unloads)).unloads;
  if (std::exchange(unloads, now) != now) known.clear();
  std::string stub;  // nvcc's launch stub. Its caller, which has the kernel's name and line, is skipped too.
  for (const void* const code : codes) {
    if (!known.contains(code)) known[code] = frames_at(code);
    for (const auto& [function, place] : known[code]) {
      if (function.find("__device_stub_") != std::string::npos) stub = function;
      if (!stub.empty() &&
          (function == stub || std::exchange(stub, {}).find(short_name(function)) != std::string::npos))
        continue;
      if (place.file.empty() ? !is_library_function(function) : !is_library_file(place.file)) return place;
    }
  }
  return codes.empty() ? source_place() : known[codes.front()].back().place;
}

}  // namespace curail::tools
