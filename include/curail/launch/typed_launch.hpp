// The one function that every form of launch ends in.
#pragma once

#include <cstddef>
#include <curail/launch/arguments.hpp>
#include <curail/launch/preparation.hpp>
#include <curail/launch/queue_kernel.hpp>
#include <type_traits>
#include <utility>

namespace curail::inline CURAIL_DETAIL_ABI::detail::inline CURAIL_DETAIL_MODE {

/// The block<...> at the head of these types, or void.
template <class... Types>
struct leading_block : std::type_identity<void> {};
template <unsigned Width, unsigned Height, unsigned Depth, class... Others>
struct leading_block<block<Width, Height, Depth>, Others...> : std::type_identity<block<Width, Height, Depth>> {};

template <class... Types>
struct list {};

/// Refuses each bad argument, as far as both lists go. Returns whether all were good.
template <std::size_t Position, class... Parameters, class... Arguments>
constexpr bool judge_arguments(list<Parameters...> /*parameters*/, list<Arguments...> /*arguments*/) noexcept {
  return true;
}
template <std::size_t Position, class Parameter, class... Parameters, class Argument, class... Arguments>
constexpr bool judge_arguments(list<Parameter, Parameters...> /*parameters*/,
                               list<Argument, Arguments...> /*arguments*/) noexcept {
  refuse_argument<find_argument_problem<Parameter, Argument>(), Position, Parameter, Argument>();
  return judge_arguments<Position + 1>(list<Parameters...>(), list<Arguments...>());
}

/// Orders and queues the launch. `position` is the first parameter's number in messages.
template <class... Parameters>
CURAIL_DETAIL_LOCAL void submit(launch_accesses& accesses, native_config& config, [[maybe_unused]] std::size_t position,
                                void (*kernel)(Parameters...), std::type_identity_t<Parameters>&&... values) {
  (detail::add_parameter(accesses, position++, values), ...);
  ordered_launch order(accesses, config);
  {
#if CURAIL_DETAIL_CHECKED
    const announced_launch announced(accesses.launch, order.stream, *config.get());
#endif
    expect_launch_step(accesses.launch, detail::queue_kernel(*config.get(), kernel, values...));
#if CURAIL_DETAIL_CHECKED
    announced.close();
#endif
  }
  order.finish();
#if CURAIL_DETAIL_CHECKED
  wait_if_asked(order.stream, accesses.launch.plan.where);
#endif
}

/// `Supplied` is 1 if launch added a block<...> argument, so that messages number arguments as the caller does.
template <std::size_t Supplied, std::size_t... Index, class... Parameters, class... Arguments>
CURAIL_DETAIL_LOCAL void launch_converted(std::index_sequence<Index...> /*indices*/, const launch_plan& plan,
                                          void (*kernel)(Parameters...), Arguments&&... arguments) {
  if constexpr (sizeof...(Parameters) != sizeof...(Arguments)) {
    static_assert(sizeof...(Parameters) < sizeof...(Arguments),
                  "curail: the number of arguments is not the kernel's; pass one for each parameter but block<...>, "
                  "even for one that has a default");
    static_assert(sizeof...(Parameters) > sizeof...(Arguments),
                  "curail: the number of arguments is not the kernel's; pass one for each parameter but block<...>, "
                  "and a stream before the kernel");
    if constexpr (sizeof...(Parameters) > sizeof...(Arguments)) {
      judge_arguments<1 - Supplied>(list<Parameters...>(), list<Arguments...>());
    }
  } else if constexpr (((find_argument_problem<Parameters, Arguments>() != argument_problem::none) || ...)) {
    judge_arguments<1 - Supplied>(list<Parameters...>(), list<Arguments...>());
  } else if constexpr (parameter_bytes<Parameters...>() > limits::parameter_bytes) {
    static_assert(never<Parameters...>,
                  "curail: a kernel's parameters total at most 32764 bytes; pass large data in a buffer");
  } else {
    const launch_request launch{plan, reinterpret_cast<const void*>(kernel)};
    if (!has_threads(launch)) {
      if constexpr (is_checked) (detail::note_unused(launch, arguments), ...);
      return;
    }
    using stated = typename leading_block<Parameters...>::type;
    if constexpr (!std::is_void_v<stated>) {
      if (!same(plan.block, sides_of<stated>())) {
        refuse_launch(launch, text("the kernel declares a block of %s", shape_text(sides_of<stated>()).c_str()));
      }
    }
    native_config config(launch);
    launch_accesses accesses(launch);
    detail::submit(
        accesses, config, 1 - Supplied, kernel,
        detail::convert_argument<Parameters>(accesses, Index + 1 - Supplied, std::forward<Arguments>(arguments))...);
  }
}

template <class Block, class... Parameters, class... Arguments>
CURAIL_DETAIL_LOCAL void launch_function(const launch_plan& plan, void (*kernel)(Parameters...),
                                         Arguments&&... arguments) {
  using stated = typename leading_block<Parameters...>::type;
  if constexpr (std::is_void_v<stated>) {
    detail::launch_converted<0>(std::index_sequence_for<Arguments...>(), plan, kernel,
                                std::forward<Arguments>(arguments)...);
  } else {
    static_assert(std::is_void_v<Block> || std::is_same_v<Block, stated>,
                  "curail: the kernel's block<...> parameter declares another block; launch it with that one");
    detail::launch_converted<1>(std::index_sequence_for<stated, Arguments...>(), plan, kernel, stated(),
                                std::forward<Arguments>(arguments)...);
  }
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail::inline CURAIL_DETAIL_MODE
