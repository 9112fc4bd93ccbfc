#include "check/shadow.hpp"

#include "report/findings.hpp"

namespace curail::tools::check {

[[gnu::noinline]] void shadow_page::refine(int bits) {
  const int shift = std::exchange(cell_bits, bits) - bits;
  for (std::vector<entry>& plane : planes) {
    plane.resize(plane.size() << shift);
    for (std::size_t cell = plane.size(); cell-- > 0;) plane[cell] = plane[cell >> shift];
  }
}

watched_memory::watched_memory(memory_label called, void* stored)
    : label(std::move(called)),
      contents(static_cast<unsigned char*>(stored)),
      pages_((label.bytes + shadow_page::bytes - 1) / shadow_page::bytes) {}

std::string name_of(const memory_label& memory) {
  if (!memory.name.empty()) return memory.name;
  return "the " + std::to_string(memory.bytes) + "-byte allocation at " + hexadecimal(memory.first);
}

std::string part_of(const memory_label& memory, std::size_t offset) {
  return (memory.is_shared ? "shared memory, byte " : "global memory, byte ") + std::to_string(offset) + " of " +
         name_of(memory);
}

}  // namespace curail::tools::check
