// The index parameter of every view, and what checked mode does with a bad one.
#pragma once

#include <cstddef>
#include <curail/core/shape.hpp>
#include <curail/core/view_tag.hpp>
#include <type_traits>

#if CURAIL_DETAIL_CHECKED && CURAIL_DETAIL_COMPILES_KERNELS
#include <curail/checked/fault_report.hpp>
#endif

namespace curail::inline CURAIL_DETAIL_ABI::detail::inline CURAIL_DETAIL_MODE {

struct no_location {
  __host__ __device__ static constexpr no_location current() noexcept { return {}; }
};

/// The source location of an access; empty unless accesses are checked.
using access_site = std::conditional_t<is_checked, source_location, no_location>;

/// What operator[] takes: an operator cannot have a default argument, but its parameter's constructor can.
template <int Rank>
struct subscript {
  template <integer_like Column>
    requires(Rank == 1)
  __host__ __device__ constexpr subscript(Column x, access_site here = access_site::current()) noexcept
      : position(x), site(here) {}

  template <integer_like Column, integer_like Row>
    requires(Rank == 2)
  __host__ __device__ constexpr subscript(Column x, Row y, access_site here = access_site::current()) noexcept
      : position(x, y), site(here) {}

  template <integer_like Column, integer_like Row, integer_like Layer>
    requires(Rank == 3)
  __host__ __device__ constexpr subscript(Column x, Row y, Layer z, access_site here = access_site::current()) noexcept
      : position(x, y, z), site(here) {}

  template <class Index>
  __host__ __device__ constexpr subscript(const coord<Rank, Index>& at,
                                          access_site here = access_site::current()) noexcept
      : site(here) {
    position.x = static_cast<std::size_t>(at.x);
    if constexpr (Rank > 1) position.y = static_cast<std::size_t>(at.y);
    if constexpr (Rank > 2) position.z = static_cast<std::size_t>(at.z);
  }

  coord<Rank> position;
  access_site site;
};

/// The dummy target of an out-of-bounds access. Reads as zero until the thread counts as a runaway (guessing_count).
template <class T>
__device__ T* spare_cell() noexcept {
  if constexpr (is_checked && compiles_kernels<T> && std::is_arithmetic_v<T> && sizeof(T) <= 8) {
    auto* const cell = guessing_cell(type_tag<std::remove_cv_t<T>>());
    // The compiler forwards this store to a read of the element. The good path can then load from its own address
    // space, where a pointer that might be either needs a generic load.
    *cell = *static_cast<const volatile T*>(cell);
    return cell;
  } else {
    alignas(T) static unsigned char cell[sizeof(T)];
    for (unsigned char& byte : cell) byte = 0;
    return reinterpret_cast<T*>(cell);
  }
}

template <class Dependent>
__device__ inline void require_device_code() noexcept {
  static_assert(compiles_kernels<Dependent>,
                "curail: only device code indexes a device view; copy the elements to the host with memcpy");
  require_kernel();
}

/// Whether the access may go ahead. Always true, at no cost, unless accesses are checked.
template <int Rank>
__device__ __forceinline__ bool in_bounds([[maybe_unused]] const subscript<Rank>& at,
                                          [[maybe_unused]] const shape<Rank>& extent) noexcept {
  require_device_code<shape<Rank>>();
  if constexpr (is_checked && compiles_kernels<shape<Rank>>) {
    if (!extent.contains(at.position)) [[unlikely]] {
      fault(at.site, Rank, padded(at.position, 0), padded(extent, 1));
      return false;
    }
  }
  return true;
}

/// Before access to a possible lock or flag, checks whether the launch was aborted: its setter may have exited.
template <class T>
__device__ __forceinline__ void before_access() noexcept {
  constexpr bool could_be_flag = std::is_volatile_v<T> || (!std::is_const_v<T> && integer<T> && sizeof(T) >= 4);
  if constexpr (is_checked && compiles_kernels<T> && could_be_flag) follow_ended_launch(type_tag<T>());
}

/// Whether a kernel may take the part of `whole` that begins at `origin`. A bad one is reported by its far corner.
template <int Rank>
__device__ bool part_in_bounds([[maybe_unused]] const coord<Rank>& origin, [[maybe_unused]] const shape<Rank>& part,
                               [[maybe_unused]] const shape<Rank>& whole,
                               [[maybe_unused]] source_location site) noexcept {
  if constexpr (is_checked && compiles_kernels<shape<Rank>>) {
    if (!is_part(origin, part, whole)) [[unlikely]] {
      const triple from = padded(origin, 0);
      const triple sides = padded(part, 1);
      const triple corner{from.x + sides.x - 1, from.y + sides.y - 1, from.z + sides.z - 1};
      const bool starts_inside = is_part(origin, shape<Rank>(), whole);
      fault(site, Rank, starts_inside ? corner : from, padded(whole, 1));
      return false;
    }
  }
  return true;
}

/// Throws usage_error on the host. In a kernel it is checked like an access.
template <int Rank>
__host__ __device__ bool may_take_part(const coord<Rank>& origin, const shape<Rank>& part, const shape<Rank>& whole,
                                       source_location where) {
  return CURAIL_DETAIL_ON_DEVICE_ELSE(part_in_bounds(origin, part, whole, where),
                                      (require_part(origin, part, whole, where), true));
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail::inline CURAIL_DETAIL_MODE
