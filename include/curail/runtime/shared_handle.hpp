#pragma once

#include <curail/core/threading.hpp>
#include <curail/runtime/current_device.hpp>
#include <utility>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

inline cudaError_t destroy(cudaStream_t handle) noexcept { return cudaStreamDestroy(handle); }
inline cudaError_t destroy(cudaEvent_t handle) noexcept { return cudaEventDestroy(handle); }
inline cudaError_t destroy(cudaGraph_t handle) noexcept { return cudaGraphDestroy(handle); }
inline cudaError_t destroy(cudaGraphExec_t handle) noexcept { return cudaGraphExecDestroy(handle); }
inline cudaError_t destroy(cudaMemPool_t handle) noexcept { return cudaMemPoolDestroy(handle); }

/// Owns a runtime handle, with its device; the last copy destroys it. std::shared_ptr would do, but <memory> adds a
/// quarter to the time that a small CUDA file takes to compile.
template <class Handle>
class shared_handle {
 public:
  struct state {
    Handle handle;
    int device;
    atomic<long> users;
    bool owned;
  };

  shared_handle() noexcept = default;

  explicit shared_handle(state* shared) noexcept : state_(shared) {
    if (state_ != nullptr) state_->users.fetch_add(1);
  }

  /// Owns what `make` writes through its Handle* argument, for the current device.
  template <class Make>
  static shared_handle create(const char* action, source_location where, Make make) {
    const int device = current_device(where);
    shared_handle created(new state{nullptr, device, 0, false});
    expect(make(&created.state_->handle), action, where);
    created.state_->owned = true;
    return created;
  }

  static shared_handle adopt(Handle handle, source_location where) {
    if (handle == nullptr) refuse("cannot adopt a null handle", where);
    return create("adopting a handle", where, [handle](Handle* owned) {
      *owned = handle;
      return cudaSuccess;
    });
  }

  shared_handle(const shared_handle& other) noexcept : shared_handle(other.state_) {}
  shared_handle(shared_handle&& other) noexcept : state_(std::exchange(other.state_, nullptr)) {}
  shared_handle& operator=(shared_handle other) noexcept {
    std::swap(state_, other.state_);
    return *this;
  }

  ~shared_handle() {
    if (state_ == nullptr || state_->users.fetch_add(-1) != 1) return;
    if (state_->owned) release_on(state_->device, "destroying a handle", [this] { return destroy(state_->handle); });
    delete state_;
  }

  [[nodiscard]] Handle get() const noexcept { return state_ != nullptr ? state_->handle : nullptr; }
  [[nodiscard]] int device() const noexcept { return state_ != nullptr ? state_->device : any_device; }
  [[nodiscard]] state* shared_state() const noexcept { return state_; }

  /// get() for a call that needs a handle.
  Handle require(const char* kind, source_location where) const {
    if (state_ == nullptr) refuse(text("this %s is empty: it was moved from, released or never made", kind), where);
    return state_->handle;
  }

  /// The caller now destroys the handle.
  [[nodiscard]] Handle release() noexcept {
    const shared_handle dropped = std::move(*this);
    if (dropped.state_ != nullptr) dropped.state_->owned = false;
    return dropped.get();
  }

 private:
  state* state_ = nullptr;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
