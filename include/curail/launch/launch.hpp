#pragma once

#include <curail/launch/overloads.hpp>
#include <curail/launch/picked_kernel.hpp>
#include <type_traits>
#include <utility>

namespace curail::inline CURAIL_DETAIL_ABI {
namespace detail::inline CURAIL_DETAIL_MODE {

/// launch's kernel parameter, when the name is neither overloaded nor a template.
template <class Block, class... Arguments>
using one_kernel = std::type_identity_t<picked_kernel<Block, Arguments...>>;

template <auto Grid, auto Block>
using constant_block = constant_shape<Block, is_valid_launch(Grid, Block)>;

}  // namespace detail::inline CURAIL_DETAIL_MODE

inline namespace CURAIL_DETAIL_MODE {

/// Queues the kernel and does not wait; what goes wrong while it runs is thrown by the next wait. Each argument is
/// converted to its parameter's type, an owner to its view or pointer. Throws usage_error for what curail refuses and
/// error for what CUDA does, naming the kernel, its shape and the cause.
///
///     curail::launch(curail::cover<256>(sum.size()), add, a, b, sum);
template <class Block, class Grid, class... Arguments>
CURAIL_DETAIL_LOCAL void launch(const launch_config<Block, Grid>& configuration,
                                detail::one_kernel<Block, Arguments...> kernel, Arguments&&... arguments) {
  kernel.launch(plan_of(configuration), std::forward<Arguments>(arguments)...);
}

/// Queues the kernel on a stream, and on that stream's device. It does not wait, and converts the arguments and throws
/// as `launch(config, kernel, arguments...)` does.
///
///     curail::launch(stream, curail::cover<256>(sum.size()), add, a, b, sum);
template <class Block, class Grid, class... Arguments>
CURAIL_DETAIL_LOCAL void launch(stream_ref stream, const launch_config<Block, Grid>& configuration,
                                detail::one_kernel<Block, Arguments...> kernel, Arguments&&... arguments) {
  kernel.launch(plan_of(configuration, stream), std::forward<Arguments>(arguments)...);
}

/// Queues the kernel with a constant grid and block, each an integer or a dim3, and does not wait. A bad shape does not
/// compile. Each argument is converted to its parameter's type, an owner to its view or pointer. Throws `usage_error`
/// for what curail refuses and `error` for what CUDA does.
///
///     curail::launch<2, 128>(add, a, b, sum);
template <auto Grid, auto Block, class... Arguments>
CURAIL_DETAIL_LOCAL void launch(detail::one_kernel<detail::constant_block<Grid, Block>, Arguments...> kernel,
                                Arguments&&... arguments) {
  kernel.launch(plan_of(config<Grid, Block>(kernel.where)), std::forward<Arguments>(arguments)...);
}

/// Queues the kernel on a stream, with a constant grid and block. It does not wait, and converts the arguments and
/// throws as `launch<Grid, Block>(kernel, arguments...)` does.
template <auto Grid, auto Block, class... Arguments>
CURAIL_DETAIL_LOCAL void launch(stream_ref stream,
                                detail::one_kernel<detail::constant_block<Grid, Block>, Arguments...> kernel,
                                Arguments&&... arguments) {
  kernel.launch(plan_of(config<Grid, Block>(kernel.where), stream), std::forward<Arguments>(arguments)...);
}

// The same four for an overloaded or template name, from which no type can be deduced for Kernel.

/// Launches the overload or instance of the kernel that suits the arguments.
template <class Block, class Grid, class... Arguments, class Kernel = detail::kernel_picker<Block, Arguments...>>
  requires detail::is_kernel_picker<Kernel>
CURAIL_DETAIL_LOCAL void launch(const launch_config<Block, Grid>& configuration, Kernel&& kernel,
                                Arguments&&... arguments) {
  kernel.launch(plan_of(configuration), std::forward<Arguments>(arguments)...);
}

/// Launches the overload or instance of the kernel that suits the arguments, on a stream.
template <class Block, class Grid, class... Arguments, class Kernel = detail::kernel_picker<Block, Arguments...>>
  requires detail::is_kernel_picker<Kernel>
CURAIL_DETAIL_LOCAL void launch(stream_ref stream, const launch_config<Block, Grid>& configuration, Kernel&& kernel,
                                Arguments&&... arguments) {
  kernel.launch(plan_of(configuration, stream), std::forward<Arguments>(arguments)...);
}

/// Launches the overload or instance of the kernel that suits the arguments, in a constant shape.
template <auto Grid, auto Block, class... Arguments,
          class Kernel = detail::kernel_picker<detail::constant_block<Grid, Block>, Arguments...>>
  requires detail::is_kernel_picker<Kernel>
CURAIL_DETAIL_LOCAL void launch(Kernel&& kernel, Arguments&&... arguments) {
  kernel.launch(plan_of(config<Grid, Block>(kernel.where)), std::forward<Arguments>(arguments)...);
}

/// Launches the overload or instance of the kernel that suits the arguments, in a constant shape and on a stream.
template <auto Grid, auto Block, class... Arguments,
          class Kernel = detail::kernel_picker<detail::constant_block<Grid, Block>, Arguments...>>
  requires detail::is_kernel_picker<Kernel>
CURAIL_DETAIL_LOCAL void launch(stream_ref stream, Kernel&& kernel, Arguments&&... arguments) {
  kernel.launch(plan_of(config<Grid, Block>(kernel.where), stream), std::forward<Arguments>(arguments)...);
}

}  // namespace CURAIL_DETAIL_MODE
}  // namespace curail::inline CURAIL_DETAIL_ABI
