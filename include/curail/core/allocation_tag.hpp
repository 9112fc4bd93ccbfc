// Which allocation an address belongs to. A view that remembers this can be told from one whose address was reused.
#pragma once

#include <cstddef>
#include <cstdint>
#include <curail/core/check.hpp>
#include <type_traits>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// What the driver knows of the allocation that holds an address. All 0 if none does.
struct allocation_facts {
  std::uint64_t number = 0;  ///< Never used twice in a process.
  std::uintptr_t first = 0;
  std::size_t bytes = 0;
  std::uint64_t is_from_malloc = 0;

  [[nodiscard]] std::size_t bytes_from(const volatile void* address) const noexcept {
    return first + bytes - reinterpret_cast<std::uintptr_t>(address);
  }
};

/// The runtime hands out the driver's functions, so nothing more is linked. Null if there is none of this name.
template <class Signature>
Signature* driver_function(const char* name, atomic<void*>& found) noexcept {
  void* function = found.load();
  if (function == nullptr && succeeded(find_driver_function(name, &function))) found.store(function);
  return reinterpret_cast<Signature*>(function);
}

/// The runtime has no call for this.
[[gnu::noinline]] inline allocation_facts facts_of(const volatile void* address) noexcept {
  static atomic<void*> found;
  const auto query =
      driver_function<int(unsigned, const int*, void**, unsigned long long)>("cuPointerGetAttributes", found);

  allocation_facts facts;
  // CU_POINTER_ATTRIBUTE_BUFFER_ID, _RANGE_START_ADDR, _RANGE_SIZE and _IS_LEGACY_CUDA_IPC_CAPABLE.
  const int wanted[] = {7, 11, 12, 10};
  void* results[] = {&facts.number, &facts.first, &facts.bytes, &facts.is_from_malloc};
  if (query != nullptr) query(4, wanted, results, reinterpret_cast<std::uintptr_t>(address));
  return facts;
}

/// An allocation's number beneath a pattern, by which a launch finds the views in a struct or a lambda's captures.
/// In a view, the pointer comes straight after it.
class allocation_tag {
 public:
  constexpr allocation_tag() noexcept = default;

  /// Empty if the address is in no allocation, or in a range that is mapped in pieces, each with a number of its own.
  [[nodiscard]] static allocation_tag of(const volatile void* address) noexcept {
    const allocation_facts facts = facts_of(address);
    if (facts.bytes == 0) return {};
    const auto* const end = static_cast<const volatile char*>(address) + facts.bytes_from(address);
    const bool is_whole =
        facts_of(end - facts.bytes).number == facts.number && facts_of(end - 1).number == facts.number;
    return is_whole ? allocation_tag(static_cast<std::uint32_t>(facts.number)) : allocation_tag();
  }

  /// For memory that a graph allocates, which has a new number at each replay and none between.
  [[nodiscard]] static constexpr allocation_tag unnumbered() noexcept { return allocation_tag(0); }
  [[nodiscard]] __host__ __device__ static constexpr allocation_tag freed() noexcept { return allocation_tag(~0U); }

  [[nodiscard]] constexpr allocation_tag or_unnumbered() const noexcept { return is_set() ? *this : unnumbered(); }
  [[nodiscard]] constexpr bool is_set() const noexcept { return pattern_ == pattern; }
  [[nodiscard]] constexpr bool is_unnumbered() const noexcept { return is_set() && number_ == 0; }
  [[nodiscard]] __host__ __device__ constexpr bool is_freed() const noexcept { return number_ == ~0U; }

  /// Whether it names an allocation, and not this one.
  [[nodiscard]] constexpr bool contradicts(const allocation_facts& facts) const noexcept {
    return number_ != 0 && (facts.bytes == 0 || number_ != static_cast<std::uint32_t>(facts.number));
  }

 private:
  static constexpr std::uint32_t pattern = 0x7FF5'A7C3;  // A signalling NaN as a double, so no ordinary number.

  __host__ __device__ constexpr explicit allocation_tag(std::uint32_t number) noexcept
      : number_(number), pattern_(pattern) {}

  alignas(8) std::uint32_t number_ = 0;
  std::uint32_t pattern_ = 0;
};

/// Takes its place in unchecked views and owners.
struct no_tag {
  constexpr no_tag() noexcept = default;
  constexpr no_tag(allocation_tag /*dropped*/) noexcept {}
  constexpr operator allocation_tag() const noexcept { return {}; }

  [[nodiscard]] static constexpr no_tag of(const volatile void* /*address*/) noexcept { return {}; }
  [[nodiscard]] static constexpr allocation_tag or_unnumbered() noexcept { return allocation_tag::unnumbered(); }
  [[nodiscard]] __host__ __device__ static constexpr bool is_freed() noexcept { return false; }
};

inline namespace CURAIL_DETAIL_MODE {

using view_tag = std::conditional_t<is_checked, allocation_tag, no_tag>;

/// Carries a type to a function that only checked mode declares.
template <class T>
struct type_tag {};

}  // namespace CURAIL_DETAIL_MODE
}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
