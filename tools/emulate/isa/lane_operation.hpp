// Turns a C++ function of one lane's values into a handler for a warp.
#pragma once

#include <array>
#include <bit>
#include <type_traits>
#include <utility>

#include "emulate/isa/vectors.hpp"
#include "emulate/state/warp.hpp"
#include "ptx/types.hpp"

namespace curail::tools::emulate {

using ptx::type;

/// A handler, and the types of its operands.
struct lane_operation {
  handler run = nullptr;
  type result = type::b32;
  std::array<type, 5> inputs{};
  std::size_t arity = 0;
};

/// The register type that holds a T.
template <class T>
using stored = std::conditional_t<sizeof(T) == 8, u64, u32>;

template <class T>
constexpr type type_of() noexcept {
  if (std::is_same_v<T, bool>) return type::pred;
  if (std::is_floating_point_v<T>) return sizeof(T) == 8 ? type::f64 : type::f32;
  if (std::is_signed_v<T>) return sizeof(T) == 8 ? type::s64 : type::s32;
  return sizeof(T) == 8 ? type::b64 : type::b32;
}

template <class T>
constexpr stored<T> to_register(T value) noexcept {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<stored<T>>(value);  // NOLINT(bugprone-signed-char-misuse): the sign is to be extended.
  } else {
    return std::bit_cast<stored<T>>(value);
  }
}

template <class T>
constexpr T from_register(stored<T> bits) noexcept {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(bits);
  } else {
    return std::bit_cast<T>(bits);
  }
}

template <class To, class From>
To cast(From value) {
  return static_cast<To>(value);
}

template <class T>
struct input {
  input(const warp& running, slot where) noexcept : values(running.values<stored<T>>(where)) {}
  T operator[](unsigned lane) const noexcept { return from_register<T>(values[lane]); }

  const row<stored<T>>& values;
};

template <>
struct input<bool> {
  input(const warp& running, slot where) noexcept : lanes(running.predicate(where)) {}
  bool operator[](unsigned lane) const noexcept { return (lanes & lane_bit[lane]) != 0; }

  lane_mask lanes;
};

template <auto Function, class Signature = decltype(Function)>
struct lanewise;

template <auto Function, class Result, class... Inputs>
struct lanewise<Function, Result (*)(Inputs...)> {
  static constexpr bool is_test = std::is_same_v<Result, bool>;

  /// Computes every lane, which vectorises, and keeps the active ones. A predicate is flipped by `immediate`.
  static void on_all(const instruction& step, warp& running, lane_mask lanes, input<Inputs>... inputs) {
    if constexpr (std::is_same_v<Result, bool>) {
      row<s8> answers;
      for (unsigned lane = 0; lane < warp_lanes; ++lane) answers[lane] = Function(inputs[lane]...) ? -1 : 0;
      running.set_predicate(step.operands[0], negative_lanes(answers) ^ static_cast<lane_mask>(step.immediate), lanes);
    } else {
      running.compute<stored<Result>>(step.operands[0], lanes,
                                      [=](unsigned lane) { return to_register(Function(inputs[lane]...)); });
    }
  }

  static void on_active(const instruction& step, warp& running, lane_mask lanes, input<Inputs>... inputs) {
    row<stored<Result>>& result = running.values<stored<Result>>(step.operands[0]);
    for (const unsigned lane : lanes_in(lanes)) result[lane] = to_register(Function(inputs[lane]...));
  }

  template <bool OnAll>
  static void run(const instruction& step, warp& running, lane_mask lanes) {
    [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      if constexpr (OnAll) {
        on_all(step, running, lanes, input<Inputs>(running, step.operands[Index + 1])...);
      } else {
        on_active(step, running, lanes, input<Inputs>(running, step.operands[Index + 1])...);
      }
    }(std::index_sequence_for<Inputs...>());
  }

  static lane_operation with(handler run) noexcept {
    return {run, type_of<Result>(), {type_of<Inputs>()...}, sizeof...(Inputs)};
  }
};

/// For common operations that vectorise. The handler is compiled once for each of the host's vector extensions.
template <auto Function>
lane_operation vectorised() noexcept {
  return lanewise<Function>::with(fastest<lanewise<Function>::template run<true>>());
}

/// For other operations: a scalar loop over the active lanes, or over all lanes for a predicate result.
template <auto Function>
lane_operation each_lane() noexcept {
  if constexpr (lanewise<Function>::is_test) {
    return lanewise<Function>::with(lanewise<Function>::template run<true>);
  } else {
    return lanewise<Function>::with(lanewise<Function>::template run<false>);
  }
}

/// Options that a lane_operation takes as one more operand.
template <class Options>
concept packed_options = std::is_class_v<Options> && sizeof(Options) == 8;

}  // namespace curail::tools::emulate
