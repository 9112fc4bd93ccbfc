#pragma once

#include <cstddef>
#include <curail/copy/copy.hpp>
#include <curail/view/device_span.hpp>
#include <vector>

namespace curail::inline CURAIL_DETAIL_ABI::detail::inline CURAIL_DETAIL_MODE {

/// What follows from an owner's data() and size(). A const owner gives views of const elements, and a temporary none.
template <class Owner, class T>
class linear_owner {
 public:
  using value_type = T;
  static constexpr role curail_role = role::owner;

  [[nodiscard]] std::size_t size_bytes() const noexcept { return self().size() * sizeof(T); }
  [[nodiscard]] bool empty() const noexcept { return self().size() == 0; }

  [[nodiscard]] device_span<T> span() & noexcept { return self(); }
  [[nodiscard]] device_span<const T> span() const& noexcept { return self(); }
  [[nodiscard]] device_span<T> span() const&& noexcept { return refused(); }

  /// Throws usage_error unless the range fits.
  [[nodiscard]] device_span<T> subspan(any_count offset, any_count count,
                                       source_location where = source_location::current()) & {
    return span().subspan(offset, count, where);
  }
  [[nodiscard]] device_span<const T> subspan(any_count offset, any_count count,
                                             source_location where = source_location::current()) const& {
    return span().subspan(offset, count, where);
  }
  [[nodiscard]] device_span<T> subspan(any_count /*offset*/, any_count /*count*/) const&& noexcept { return refused(); }

  /// Waits, as memcpy does.
  [[nodiscard]] std::vector<T> to_vector(source_location where = source_location::current()) const {
    return curail::to_vector(self(), where);
  }

  template <class Index>
  T& operator[](const Index& /*index*/) const noexcept {
    refuse_host_access<T>();
    return *const_cast<T*>(self().data());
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

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail::inline CURAIL_DETAIL_MODE
