// Host code sees a __device__ or __constant__ variable as a host shadow (a stand-in), and a copy to that is silently
// lost. This finds the variable that a host range lies in, if any, so that the copy can go to the device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <curail/copy/symbol_table.hpp>
#include <curail/core/count.hpp>
#include <curail/runtime/current_device.hpp>

// The bounds of this module's .bss. It holds the stand-ins, apart from those of constants, which have the right values.
extern "C" CURAIL_DETAIL_LOCAL char __bss_start[], _end[];  // NOLINT(bugprone-reserved-identifier)

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// CUDA knows a variable only by its first address, which the symbol table gives. In a stripped program this tries the
/// addresses below the given one. Nothing writes to a stand-in, so the first byte that is not 0 ends that search.
class CURAIL_DETAIL_LOCAL stand_in_search {
 public:
  struct variable {
    std::uintptr_t first;
    std::size_t bytes;  ///< 0 for none.
  };

  /// The nearest variable at or below the address, which need not reach it.
  [[gnu::cold, gnu::noinline]] static variable below(std::uintptr_t address) noexcept {
    const lock held(memory_mutex);
    for (const searched& each : memory) {
      if (each.highest == address || (each.is_object && each.lowest <= address && address <= each.highest))
        return each.found;
    }
    if (const area object = object_at(address); !object.empty()) {
      return (memory[next_place++ % capacity] = {object.first, object.end - 1, starting_at(object.first), true}).found;
    }
    variable found{};
    std::uintptr_t at = address;
    for (; at >= reinterpret_cast<std::uintptr_t>(__bss_start); at = next_try(at, address)) {
      // An earlier search may have stepped over a short variable, so it counts only where this one takes long steps
      // too.
      if (const searched* const known = address - at >= near_bytes ? remembered(at) : nullptr) {
        found = known->found;
        break;
      }
      found = starting_at(at);
      if (found.bytes != 0 || !is_zero(at)) break;
    }
    memory[next_place++ % capacity] = {at, address, found, false};
    return found;
  }

 private:
  struct searched {
    std::uintptr_t lowest, highest;
    variable found;
    bool is_object;
  };

  static variable starting_at(std::uintptr_t address) noexcept {
    std::size_t bytes = 0;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return {address, succeeded(cudaGetSymbolSize(&bytes, reinterpret_cast<const void*>(address))) ? bytes : 0};
  }

  /// The next address to probe. Steps grow with distance, since larger variables are more strictly aligned.
  static std::uintptr_t next_try(std::uintptr_t at, std::uintptr_t from) noexcept {
    const std::uintptr_t far_step = from - at < near_bytes ? 4 : 16;
    const std::uintptr_t step = from - at < 16 ? 1 : far_step;
    return (at - 1) / step * step;
  }

  __attribute__((no_sanitize("address", "thread"))) static bool is_zero(std::uintptr_t byte) noexcept {
    return *reinterpret_cast<const volatile char*>(byte) == 0;  // NOLINT(performance-no-int-to-ptr)
  }

  static const searched* remembered(std::uintptr_t at) noexcept {
    for (const searched& each : memory) {
      if (each.lowest <= at && at <= each.highest) return &each;
    }
    return nullptr;
  }

  static constexpr std::size_t near_bytes = 65536;
  static constexpr unsigned capacity = 32;
  static inline mutex memory_mutex;
  static inline searched memory[capacity];
  static inline unsigned next_place = 0;
};

/// The device's address for a byte of a stand-in, and any other address as it is. On the simulator the two are one.
[[gnu::noinline]] CURAIL_DETAIL_LOCAL inline char* device_address_if_symbol(char* data, source_location where) {
  const auto address = reinterpret_cast<std::uintptr_t>(data);
  if (is_simulated || address < reinterpret_cast<std::uintptr_t>(__bss_start) ||
      address >= reinterpret_cast<std::uintptr_t>(_end)) {
    return data;
  }
  const int device = current_device(where);
  stand_in_search::variable found{};
  sparing_last_error([&] {
    const relaxed_capture_mode relaxed;  // The first use loads the variable's module.
    if (succeeded(cudaSetDevice(device))) found = stand_in_search::below(address);
  });
  if (address - found.first >= found.bytes) return data;
  const relaxed_capture_mode relaxed;
  void* on_device = nullptr;
  expect(cudaGetSymbolAddress(&on_device, static_cast<const void*>(data - (address - found.first))), "finding a symbol",
         where);
  return static_cast<char*>(on_device) + (address - found.first);
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
