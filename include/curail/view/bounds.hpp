// The index parameter of every view, and what checked mode does with a bad one.
#pragma once

#include <cstddef>
#include <curail/core/fault_channel.hpp>
#include <curail/core/shape.hpp>
#include <type_traits>

namespace curail::inline CURAIL_DETAIL_ABI::detail::inline CURAIL_DETAIL_MODE {

struct no_location {
  __host__ __device__ static constexpr no_location current() noexcept { return {}; }
};

/// The place of an access; empty unless accesses are checked.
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

#if CURAIL_DETAIL_CHECKED && CURAIL_DETAIL_COMPILES_KERNELS

static __device__ fault_channel this_files_channel;

static const checked_file this_file([](const fault_channel& channel, cudaStream_t stream) {
  return cudaMemcpyToSymbolAsync(this_files_channel, &channel, sizeof channel, 0, cudaMemcpyHostToDevice, stream);
});

/// Keeps the end of a long text: that is where a path has the file's name. No loop has a count for the compiler to
/// unroll, since every checked kernel pays for these registers.
template <std::size_t Capacity>
__device__ void copy_text(char (&to)[Capacity], const char* from) noexcept {
  const char* end = from;
  while (*end != '\0') ++end;
  if (static_cast<std::size_t>(end - from) >= Capacity) from = end - (Capacity - 1);
  for (char* next = to; (*next = *from) != '\0'; ++next) ++from;
}

/// Records the first bad access since the last wait, and returns: a thread that left would strand those that wait for
/// it at a grid barrier, a flag or a lock.
[[gnu::cold]] __device__ __noinline__ inline void report_bad_access(source_location site, int rank, triple index,
                                                                    triple extent) noexcept {
  fault_record* const record = this_files_channel.record;
  if (record == nullptr) {  // No curail launch or allocation came before this kernel, so no wait is listening.
    fail_assertion("curail: an index is out of bounds", site.file_name(), site.line(), site.function_name());
  }
  const unsigned long long earlier = atomicAdd(&this_files_channel.bad_accesses, 1ULL);
  if (earlier == 0 && atomicCAS(&record->claimed, 0U, 1U) == 0) {
    bad_access& access = record->access;
    access.line = site.line();
    access.block = blockIdx;
    access.thread = threadIdx;
    access.rank = rank;
    access.index = index;
    access.extent = extent;
    copy_text(access.function, site.function_name());
    copy_text(access.file, site.file_name());
    __threadfence_system();
    atomicExch(&record->complete, 1U);
  }
  // So many bad accesses suggest a loop that runs until it reads some value. It ends here, unless this thread speaks
  // for its block at the grid barrier.
  constexpr unsigned long long runaway = 1 << 20;
  const bool leads_block = (threadIdx.x | threadIdx.y | threadIdx.z) == 0;
  if (earlier >= runaway && !(leads_block && is_cooperative_launch())) exit_thread();
}

#endif

/// Where a bad access goes instead: a cell that belongs to nobody and reads as zero.
template <class T>
__device__ T* spare_cell() noexcept {
  alignas(T) static unsigned char cell[sizeof(T)];
  for (unsigned char& byte : cell) byte = 0;
  return reinterpret_cast<T*>(cell);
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
      report_bad_access(at.site, Rank, padded(at.position, 0), padded(extent, 1));
      return false;
    }
  }
  return true;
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
      report_bad_access(site, Rank, starts_inside ? corner : from, padded(whole, 1));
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
