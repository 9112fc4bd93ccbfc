#pragma once

#include <cuda_runtime.h>
#include <doctest/doctest.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#define CHECK_OK(call) CHECK((call) == cudaSuccess)

namespace plain {

inline void require_ok(cudaError_t status) {
  REQUIRE_MESSAGE(status == cudaSuccess, std::string(cudaGetErrorString(status)));
}

/// Managed memory, so that these tests need nothing of curail's.
template <class T>
class cells {
 public:
  explicit cells(std::size_t count, T value = T()) : count_(count) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer.
    require_ok(cudaMallocManaged(&data_, count * sizeof(T)));
    std::fill_n(data_, count, value);
  }
  ~cells() { cudaFree(data_); }
  cells(const cells&) = delete;
  cells& operator=(const cells&) = delete;

  operator T*() const noexcept { return data_; }

  /// Waits for the device first.
  std::vector<T> results() const {
    require_ok(cudaGetLastError());
    require_ok(cudaDeviceSynchronize());
    return {data_, data_ + count_};
  }

 private:
  T* data_ = nullptr;
  std::size_t count_;
};

template <class Function>
auto tabulate(int count, Function value_at) {
  std::vector<decltype(value_at(0))> values(static_cast<std::size_t>(count));
  for (int index = 0; auto& value : values) value = value_at(index++);
  return values;
}

}  // namespace plain
