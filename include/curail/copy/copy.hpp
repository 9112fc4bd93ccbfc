// Either side of a copy is an owner, a view or a contiguous host range; the destination comes first.
#pragma once

#include <cstddef>
#include <curail/copy/operand.hpp>
#include <curail/copy/strided_copy.hpp>
#include <curail/copy/transfer.hpp>
#include <type_traits>
#include <vector>

namespace curail::inline CURAIL_DETAIL_ABI {

/// Copies `from` into `to`, and returns when the copy has finished on the device. It runs after the earlier work on
/// either side's memory, on the default stream and on every blocking stream, and throws what went wrong in that work.
/// Either side may be an owner, a view or a contiguous host range. Throws `usage_error`, leaving `to` untouched, if the
/// sizes differ, the sides overlap, a view's memory is gone, or elements of `to` may alias each other.
///
///     curail::memcpy(host_vector, buffer);
template <class To, class From>
CURAIL_DETAIL_LOCAL void memcpy(To&& to, From&& from, source_location where = source_location::current()) {
  if constexpr (detail::accepts_operands<false, To, From>) {
    detail::wait_for_own_stream(to, where);
    detail::wait_for_own_stream(from, where);
    if constexpr (detail::strided<To> || detail::strided<From>) {
      detail::copy_tensor_view(to, from, nullptr, where);
    } else {
      if constexpr (detail::tensor<To> || detail::tensor<From>) detail::common_extents(to, from, where);
      detail::copy_and_wait(detail::usable_region(to, cudaStreamLegacy, where),
                            detail::usable_region(from, cudaStreamLegacy, where), where);
    }
  } else {
    detail::refuse_operands<false, To, From>();
  }
}

/// Queues a copy of `from` into `to` on the stream, after the earlier work on either side's memory. It takes and
/// refuses what `memcpy` does. With pinned memory it does not block. With pageable memory it may. curail cannot see the
/// host use a range that is not a buffer's, so leave that alone until you have waited.
///
///     curail::memcpy_async(stream, buffer, pinned);
template <detail::stream_like Stream, class To, class From>
CURAIL_DETAIL_LOCAL void memcpy_async(Stream&& stream, To&& to, From&& from,
                                      source_location where = source_location::current()) {
  if constexpr (detail::accepts_operands<true, To, From>) {
    const stream_ref queue = stream;
    detail::require_alive(queue, where);
    if constexpr (detail::strided<To> || detail::strided<From>) {
      detail::copy_tensor_view(to, from, &queue, where);
    } else {
      if constexpr (detail::tensor<To> || detail::tensor<From>) detail::common_extents(to, from, where);
      detail::copy_async(detail::usable_region(to, detail::native(queue), where),
                         detail::usable_region(from, detail::native(queue), where), queue, where);
    }
  } else {
    detail::refuse_operands<true, To, From>();
  }
}

namespace detail {

/// A T of zero bytes, whether or not T has a default constructor.
template <class T>
struct blank {
  T& value() noexcept { return *reinterpret_cast<T*>(bytes); }
  alignas(T) unsigned char bytes[sizeof(T)]{};
};

}  // namespace detail

/// Downloads any owner or view into a new vector, row after row. It waits and throws as `memcpy` does.
///
///     const std::vector<float> first_ten = curail::to_vector(buffer.subspan(0, 10));
template <detail::has_role Memory>
[[nodiscard]] std::vector<detail::value_of<Memory>> to_vector(const Memory& from,
                                                              source_location where = source_location::current()) {
  using value = detail::value_of<Memory>;
  std::vector<value> values;
  if constexpr (std::is_same_v<value, bool>) {  // std::vector<bool> packs its bits.
    std::vector<detail::blank<bool>> bytes(from.size());
    curail::memcpy(std::span(reinterpret_cast<bool*>(bytes.data()), bytes.size()), from, where);
    for (auto& byte : bytes) values.push_back(byte.value());
  } else if constexpr (detail::device_copyable<value>) {
    values.reserve(from.size());
    {
      const detail::prefault_scope prefault(values.data(), from.size() * sizeof(value));
      if constexpr (std::is_default_constructible_v<value>) {
        values.resize(from.size());
      } else {
        values.resize(from.size(), detail::blank<value>().value());
      }
    }
    curail::memcpy(values, from, where);
  } else {
    detail::check_element_type<value>();
  }
  return values;
}

}  // namespace curail::inline CURAIL_DETAIL_ABI
