// Converts accepted arguments to the kernel's own parameter types, with the checks that need a value.
#pragma once

#include <cstddef>
#include <cstdint>
#include <curail/core/tensor_problem.hpp>
#include <curail/launch/argument_rules.hpp>
#include <curail/launch/ordered_launch.hpp>
#include <type_traits>
#include <utility>

#if CURAIL_DETAIL_CHECKED
#include <curail/launch/checked_launch.hpp>
#endif

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// Subtracts as an integer, since pointer arithmetic outside an object is undefined.
inline const void* byte_before(const void* address) noexcept {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(address) - 1);
}

/// Throws usage_error unless a kernel on the current device can follow the pointer. Null and one past the end pass.
CURAIL_DETAIL_LOCAL inline void require_reachable(const launch_request& launch, std::size_t position,
                                                  const volatile void* pointer) {
  if (pointer == nullptr) return;
  const source_location where = launch.plan.where;
  const auto* const address = const_cast<const char*>(static_cast<const volatile char*>(pointer));
  cudaPointerAttributes found{};
  expect_launch_step(launch, cudaPointerGetAttributes(&found, address));
  if (found.type == cudaMemoryTypeUnregistered)
    expect_launch_step(launch, cudaPointerGetAttributes(&found, byte_before(address)));

  if (found.type == cudaMemoryTypeUnregistered) {
    if (device_attribute(cudaDevAttrPageableMemoryAccess, current_device(where), where) != 0) return;
    // Memory that a graph allocates does not exist until the graph runs, so it looks like the host's.
    if (is_capturing(native(launch.plan.stream), where)) return;
    refuse_launch(launch, text("argument %zu, %p, points to memory that the device cannot reach; pass a buffer or a "
                               "device_value, or unchecked(pointer) if the kernel never follows it",
                               position, static_cast<const void*>(address)));
  }
  if (found.type == cudaMemoryTypeDevice && found.devicePointer == nullptr) {
    if (const int device = current_device(where); device != found.device) {
      refuse_launch(launch, text("argument %zu is on device %d and the launch on device %d; use a device_guard, a "
                                 "stream of that device, or enable_access_to",
                                 position, found.device, device));
    }
  }
}

template <class Pointer, class Element = std::remove_pointer_t<Pointer>>
constexpr access_mode mode_of_pointer = [] {
  if (std::is_volatile_v<Element>) return access_mode::unordered;
  return std::is_const_v<Element> ? access_mode::read : access_mode::write;
}();

[[gnu::noinline]] CURAIL_DETAIL_LOCAL inline void add_checked_pointer(launch_accesses& accesses, std::size_t position,
                                                                      const volatile void* pointer, access_mode mode) {
  if (!accesses.add_pointer(pointer, mode, true) || may_have_several_devices()) {
    require_reachable(accesses.launch, position, pointer);
  }
}

inline namespace CURAIL_DETAIL_MODE {

template <class Memory>
CURAIL_DETAIL_LOCAL void require_usable(const launch_request& launch, std::size_t position, const Memory& memory) {
  if constexpr (!requires { memory.empty(); }) {  // A device_value, which reaches the kernel with no size.
    if (memory.size() == 0) refuse_launch(launch, text("argument %zu is a device_value that was moved from", position));
  }
  if constexpr (is_checked) {
    check_memory_argument(launch, position, range_of(memory), alignof(element_of<const Memory>));
  }
  if constexpr (owner<Memory>) {
    if (Memory::memory_type == cudaMemoryTypeDevice && may_have_several_devices() &&
        memory.device_index() != current_device(launch.plan.where)) {
      require_reachable(launch, position, memory.curail_data());
    }
  } else if constexpr (is_checked) {
    if (may_have_several_devices() && !memory.empty()) require_reachable(launch, position, memory.curail_data());
  }
}

/// Records the empty buffers of a skipped launch, so that a graph is known to be stale once they grow.
template <class Argument>
void note_unused([[maybe_unused]] const launch_request& launch, [[maybe_unused]] const Argument& argument) {
  if constexpr (device_memory<Argument>) {
    if (argument.size() == 0) note_use(range_of(argument), launch.plan.where);
  }
}

/// Adds the views in a parameter's value. convert_argument adds the memory of pointer parameters.
template <class Value>
CURAIL_DETAIL_LOCAL void add_parameter([[maybe_unused]] launch_accesses& accesses,
                                       [[maybe_unused]] std::size_t position, [[maybe_unused]] const Value& value) {
  if constexpr (has_role<Value>) {
    const view_tag tag = value.curail_tag();
    accesses.add_view(position, tag, area_of(value), mode_of(tag, tag.writes()));
  } else if constexpr (requires { typename Value::curail_tensor; }) {
    detail::add_parameter(accesses, position, value.tensor());
  } else if constexpr (may_hold_addresses<Value> && !std::is_pointer_v<Value>) {
    const Value* const object = __builtin_addressof(value);
    accesses.add_hidden(position, object, sizeof value);
    if constexpr (is_checked) check_hidden_views(accesses.launch, position, object, sizeof value);
  }
}

template <class Parameter, class Argument>
CURAIL_DETAIL_LOCAL Parameter convert_argument(launch_accesses& accesses, [[maybe_unused]] std::size_t position,
                                               Argument&& argument) {
  [[maybe_unused]] const launch_request& launch = accesses.launch;
  using given = std::remove_cvref_t<Argument>;
  if constexpr (owner<given> || (is_checked && has_role<given>)) detail::require_usable(launch, position, argument);
  if constexpr (is_unchecked_pointer<given>) {
    if constexpr (std::is_pointer_v<Parameter> && !std::is_function_v<std::remove_pointer_t<Parameter>>) {
      accesses.add_pointer(argument.value, mode_of_pointer<Parameter>, false);
    }
    return argument.value;
  } else if constexpr (requires { requires std::is_same_v<decltype(argument.curail_view({})), Parameter>; }) {
    return argument.curail_view(launch.plan.where);
  } else if constexpr (has_role<given> && std::is_pointer_v<Parameter>) {
    const view_tag tag = argument.curail_tag();
    accesses.add_view(position, tag, area_of(argument),
                      tag.is_unordered() ? access_mode::unordered : mode_of_pointer<Parameter>);
    return argument.curail_data();
  } else if constexpr (has_role<given> && requires { typename Parameter::curail_tensor; }) {
    return Parameter(std::forward<Argument>(argument), launch.plan.where);
  } else if constexpr (has_role<given> && strided<Parameter>) {
    const typename Parameter::curail_general view(argument, launch.plan.where);
    if (const tensor_problem problem = Parameter::curail_problem(view.curail_layout());
        problem.what != tensor_problem::none) {
      refuse_launch(launch, text("in argument %zu, %s", position, problem_text(problem).c_str()));
    }
    return view;
  } else if constexpr (std::is_pointer_v<Parameter> && !std::is_function_v<std::remove_pointer_t<Parameter>>) {
    const Parameter pointer = argument;
    add_checked_pointer(accesses, position, pointer, mode_of_pointer<Parameter>);
    if constexpr (is_checked) note_pointer_argument(launch, pointer);
    return pointer;
  } else if constexpr (integer<number_of<given>> && integer<Parameter>) {
    const auto value = static_cast<number_of<given>>(argument);
    if (!fits<Parameter>(value)) {
      refuse_launch(launch, text("in argument %zu, %s", position, misfit_text<Parameter>(value).c_str()));
    }
    return static_cast<Parameter>(value);
  } else if constexpr (is_checked && has_role<Parameter> && !has_role<given>) {  // Through a conversion operator.
    const Parameter view = std::forward<Argument>(argument);
    detail::require_usable(launch, position, view);
    return view;
  } else {
    return std::forward<Argument>(argument);
  }
}

}  // namespace CURAIL_DETAIL_MODE
}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
