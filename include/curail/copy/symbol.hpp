// __constant__ and __device__ variables, seen from the host. Each device has its own; these reach the current one's.
#pragma once

#include <cstddef>
#include <curail/copy/copy.hpp>
#include <curail/view/device_span.hpp>
#include <span>
#include <type_traits>

namespace curail::inline CURAIL_DETAIL_ABI::inline CURAIL_DETAIL_MODE {

/// A span of a `__constant__` or `__device__` variable on the current device, for a copy or a fill. It holds an array's
/// innermost elements, or else one element. Throws `error` for any other variable.
/// Any kernel may use a variable, so a copy or a fill of one is ordered against all kernels.
///
///     curail::memcpy(curail::symbol(weights), host_vector);
template <class Variable>
[[nodiscard]] CURAIL_DETAIL_LOCAL device_span<std::remove_all_extents_t<Variable>> symbol(
    Variable& variable, source_location where = source_location::current()) {
  using element = std::remove_all_extents_t<Variable>;
  const detail::relaxed_capture_mode relaxed;  // The first use loads the variable's module.
  void* address = nullptr;
  const cudaError_t status = cudaGetSymbolAddress(&address, std::as_const(variable));
  if (!detail::succeeded(status)) {
    detail::fail(
        status, "finding a symbol",
        status == cudaErrorInvalidSymbol ? "it is not a __constant__ or __device__ variable" : detail::explain(status),
        where);
  }
  constexpr std::size_t element_bytes = sizeof(element);
  return {detail::variables_tag(where), static_cast<element*>(address), sizeof(Variable) / element_bytes};
}

/// Downloads a `__constant__` or `__device__` variable that is not an array. It waits and throws as `memcpy` does.
template <class T>
[[nodiscard]] CURAIL_DETAIL_LOCAL std::remove_const_t<T> read_symbol(
    T& variable, source_location where = source_location::current()) {
  detail::blank<std::remove_const_t<T>> result;
  curail::memcpy(std::span(&result.value(), 1), curail::symbol(variable, where), where);
  return result.value();
}

/// Uploads a value to a `__constant__` or `__device__` variable that is not an array. It waits and throws as `memcpy`
/// does.
template <class T>
CURAIL_DETAIL_LOCAL void write_symbol(T& variable, const std::type_identity_t<T>& value,
                                      source_location where = source_location::current()) {
  curail::memcpy(curail::symbol(variable, where), std::span(&value, 1), where);
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::inline CURAIL_DETAIL_MODE
