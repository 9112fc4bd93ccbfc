#pragma once

#include <cstddef>
#include <curail/copy/copy.hpp>
#include <curail/view/device_span.hpp>
#include <vector>

namespace curail::inline CURAIL_DETAIL_ABI::detail::inline CURAIL_DETAIL_TYPES {

/// Members derived from data() and size(). A const owner gives views of const elements, and a temporary gives none.
template <class Owner, class T>
class linear_owner {
 public:
  using value_type = T;  ///< The type of the elements.
  static constexpr role curail_role = role::owner;

  /// The size of all the elements, in bytes.
  [[nodiscard]] std::size_t size_bytes() const noexcept { return self().size() * sizeof(T); }
  /// Whether there are no elements.
  [[nodiscard]] bool empty() const noexcept { return self().size() == 0; }

  /// A view of all the elements, for a struct or a lambda's captures. It is valid until they move or are freed.
  [[nodiscard]] device_span<T> span() & noexcept { return self(); }
  /// A view of all the elements, for reading.
  [[nodiscard]] device_span<const T> span() const& noexcept { return self(); }
  /// Does not compile, because a temporary's memory is about to be freed.
  [[nodiscard]] device_span<T> span() const&& noexcept { return refused(); }

  /// A view of the `count` elements that begin at `offset`. Throws `usage_error` unless they fit.
  [[nodiscard]] device_span<T> subspan(any_count offset, any_count count,
                                       source_location where = source_location::current()) & {
    return span().subspan(offset, count, where);
  }
  /// A view of the `count` elements that begin at `offset`, for reading. Throws `usage_error` unless they fit.
  [[nodiscard]] device_span<const T> subspan(any_count offset, any_count count,
                                             source_location where = source_location::current()) const& {
    return span().subspan(offset, count, where);
  }
  /// Does not compile, because a temporary's memory is about to be freed.
  [[nodiscard]] device_span<T> subspan(any_count /*offset*/, any_count /*count*/) const&& noexcept { return refused(); }

  /// Downloads the elements into a new vector. It waits and throws as `memcpy` does.
  ///
  ///     const std::vector<float> result = buffer.to_vector();
  [[nodiscard]] std::vector<T> to_vector(source_location where = source_location::current()) const {
    return curail::to_vector(self(), where);
  }

  /// Does not compile, because the host cannot index device memory. Use `to_vector` or `memcpy`.
  template <class Index>
  T& operator[](const Index& /*index*/) const noexcept {
    refuse_host_access<T>();
    return *const_cast<T*>(self().curail_data());
  }

 protected:
  linear_owner() noexcept { check_element_type<T>(); }

 private:
  Owner& self() noexcept { return static_cast<Owner&>(*this); }
  const Owner& self() const noexcept { return static_cast<const Owner&>(*this); }

  static device_span<T> refused() noexcept {
    refuse_temporary_owner<Owner>();
    return {};
  }
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail::inline CURAIL_DETAIL_TYPES
