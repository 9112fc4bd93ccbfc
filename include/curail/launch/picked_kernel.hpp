// launch's kernel parameter. A function that ends in a pack cannot have a defaulted source_location, but the
// constructor of one of its parameters can.
#pragma once

#include <curail/launch/typed_launch.hpp>
#include <type_traits>
#include <utility>

namespace curail::inline CURAIL_DETAIL_ABI::detail::inline CURAIL_DETAIL_MODE {

template <class Kernel>
constexpr bool is_kernel_pointer = false;
template <bool NoThrow, class... Parameters>
constexpr bool is_kernel_pointer<void (*)(Parameters...) noexcept(NoThrow)> = true;

/// A kernel as a function pointer. That of a program's kernel is its cudaKernel_t, which the runtime takes alike.
template <class Kernel>
auto function_of(Kernel& kernel) noexcept {
  if constexpr (requires { kernel.curail_function(); }) {
    return kernel.curail_function();
  } else if constexpr (is_kernel_pointer<std::decay_t<Kernel>>) {
    return +kernel;
  }
}

/// A type-erased kernel, its typed launch function, and the caller's source location.
template <class Block, class... Arguments>
class picked_kernel {
 public:
  template <class Kernel>
    requires(!stream_like<Kernel&> && !std::is_base_of_v<picked_kernel, std::remove_cvref_t<Kernel>>)
  CURAIL_DETAIL_LOCAL picked_kernel([[maybe_unused]] Kernel&& kernel,
                                    source_location named_at = source_location::current()) noexcept
      : where(named_at) {
    using pointer = decltype(detail::function_of(kernel));
    static_assert(is_kernel_pointer<pointer>,
                  "curail: a kernel is a __global__ function that returns void; give a lambda to for_each instead");
    if constexpr (is_kernel_pointer<pointer>) {
      kernel_ = reinterpret_cast<void (*)()>(detail::function_of(kernel));
      launch_ = launch_as<pointer>;
    }
  }

  void launch(const launch_plan& plan, Arguments&&... arguments) const {
    launch_(plan, kernel_, std::forward<Arguments>(arguments)...);
  }

  source_location where;

 private:
  template <class Pointer>
  CURAIL_DETAIL_LOCAL static void launch_as(const launch_plan& plan, void (*kernel)(), Arguments&&... arguments) {
    detail::launch_function<Block>(plan, reinterpret_cast<Pointer>(kernel), std::forward<Arguments>(arguments)...);
  }

  void (*kernel_)() = nullptr;
  void (*launch_)(const launch_plan&, void (*)(), Arguments&&...) = nullptr;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail::inline CURAIL_DETAIL_MODE
