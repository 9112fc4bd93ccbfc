#pragma once

#include <cstddef>
#include <curail/launch/arguments.hpp>
#include <curail/launch/overloads.hpp>
#include <curail/launch/preparation.hpp>
#include <type_traits>
#include <utility>

namespace curail::inline CURAIL_DETAIL_ABI {
namespace detail {

/// The block<...> at the head of these types, or void.
template <class... Types>
struct leading_block : std::type_identity<void> {};
template <unsigned Width, unsigned Height, unsigned Depth, class... Others>
struct leading_block<block<Width, Height, Depth>, Others...> : std::type_identity<block<Width, Height, Depth>> {};

/// `Supplied` is 1 if the first argument is launch's own, so that positions in messages are the caller's.
template <std::size_t Supplied, std::size_t... Index, class... Parameters, class... Arguments>
CURAIL_DETAIL_LOCAL void launch_converted(std::index_sequence<Index...> /*indices*/, const launch_plan& plan,
                                          void (*kernel)(Parameters...), Arguments&&... arguments) {
  constexpr std::size_t first_bad = first_problem<find_argument_problem<Parameters, Arguments>()...>();
  if constexpr (first_bad < sizeof...(Index)) {
    (refuse_argument<(Index == first_bad ? find_argument_problem<Parameters, Arguments>() : argument_problem::none),
                     Index + 1 - Supplied, Parameters, Arguments>(),
     ...);
  } else if constexpr (parameter_bytes<Parameters...>() > limits::parameter_bytes) {
    static_assert(never<Parameters...>,
                  "curail: a kernel's parameters total at most 32764 bytes; pass large data in a buffer");
  } else {
    const launch_request launch{plan, reinterpret_cast<const void*>(kernel)};
    if (!has_threads(launch)) return;
    using stated = typename leading_block<Parameters...>::type;
    if constexpr (!std::is_void_v<stated>) {
      if (!same(plan.block, sides_of<stated>())) {
        refuse_launch(launch, text("the kernel declares a block of %s", shape_text(sides_of<stated>()).c_str()));
      }
    }
    if (escapes_capture(plan.stream, plan.where)) {
      refuse_launch(launch, "inside capture, a launch needs the capture's stream; add .on(stream)");
    }
    const device_scope scope(device_of(plan.stream), plan.where);
    const native_config native(launch);
    watch_for_faults(plan.where);
    expect_launch_step(launch,
                       cudaLaunchKernelEx(native.get(), kernel,
                                          detail::convert_argument<Parameters>(launch, Index + 1 - Supplied,
                                                                               std::forward<Arguments>(arguments))...));
  }
}

template <class Block, class... Parameters, class... Arguments>
CURAIL_DETAIL_LOCAL void launch_function(const launch_plan& plan, void (*kernel)(Parameters...),
                                         Arguments&&... arguments) {
  using stated = typename leading_block<Parameters...>::type;
  constexpr std::size_t supplied = std::is_void_v<stated> ? 0 : 1;
  if constexpr (supplied == 1 && !std::is_void_v<Block> && !std::is_same_v<Block, stated>) {
    static_assert(never<Block>,
                  "curail: the kernel's block<...> parameter declares another block; launch it with that one");
  } else if constexpr (sizeof...(Parameters) != sizeof...(Arguments) + supplied) {
    static_assert(never<Block>,
                  "curail: the number of arguments is not the kernel's; pass one for each parameter but block<...>");
  } else if constexpr (supplied == 1) {
    detail::launch_converted<1>(std::index_sequence_for<Parameters...>(), plan, kernel, stated(),
                                std::forward<Arguments>(arguments)...);
  } else {
    detail::launch_converted<0>(std::index_sequence_for<Parameters...>(), plan, kernel,
                                std::forward<Arguments>(arguments)...);
  }
}

template <class Kernel>
constexpr bool is_kernel_pointer = false;
template <bool NoThrow, class... Parameters>
constexpr bool is_kernel_pointer<void (*)(Parameters...) noexcept(NoThrow)> = true;

}  // namespace detail

/// Queues the kernel and does not wait; what goes wrong while it runs is thrown by the next wait. Each argument is
/// converted to its parameter's type, an owner to its view or pointer. Throws usage_error for what curail refuses and
/// error for what CUDA does, naming the kernel, its shape and the cause.
template <class Block, class Grid, class... Arguments, class Kernel = detail::overloaded_kernel<Block, Arguments...>>
CURAIL_DETAIL_LOCAL void launch(const launch_config<Block, Grid>& configuration, [[maybe_unused]] Kernel&& kernel,
                                [[maybe_unused]] Arguments&&... arguments) {
  if constexpr (detail::is_kernel_pointer<std::decay_t<Kernel>>) {
    detail::launch_function<Block>(plan_of(configuration), kernel, std::forward<Arguments>(arguments)...);
  } else if constexpr (detail::is_overloaded_kernel<std::decay_t<Kernel>>) {
    kernel.launch(plan_of(configuration), kernel.kernel, std::forward<Arguments>(arguments)...);
  } else {
    static_assert(detail::never<Kernel>,
                  "curail: a kernel is a __global__ function that returns void; give a lambda to for_each instead");
  }
}

/// launch(config<Grid, Block>().on(stream), ...)
template <
    auto Grid, auto Block, class... Arguments,
    class Kernel = detail::overloaded_kernel<detail::constant_shape<Block, is_valid_launch(Grid, Block)>, Arguments...>>
CURAIL_DETAIL_LOCAL void launch(stream_ref stream, Kernel&& kernel, Arguments&&... arguments) {
  curail::launch(config<Grid, Block>(source_location()).on(stream), kernel, std::forward<Arguments>(arguments)...);
}

/// launch(config<Grid, Block>(), ...)
template <
    auto Grid, auto Block, class... Arguments,
    class Kernel = detail::overloaded_kernel<detail::constant_shape<Block, is_valid_launch(Grid, Block)>, Arguments...>>
  requires(!std::is_convertible_v<std::remove_reference_t<Kernel>&, stream_ref>)
CURAIL_DETAIL_LOCAL void launch(Kernel&& kernel, Arguments&&... arguments) {
  curail::launch(config<Grid, Block>(source_location()), kernel, std::forward<Arguments>(arguments)...);
}

}  // namespace curail::inline CURAIL_DETAIL_ABI
