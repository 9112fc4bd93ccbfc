// Ownership of streams, events, graphs and pools.
#pragma once

#include <cstdint>
#include <curail/core/threading.hpp>
#include <curail/runtime/timeline_table.hpp>
#include <type_traits>
#include <utility>

namespace curail::inline CURAIL_DETAIL_ABI {

class stream_ref;

namespace detail {

inline cudaError_t destroy(cudaStream_t handle) noexcept { return cudaStreamDestroy(handle); }
inline cudaError_t destroy(cudaEvent_t handle) noexcept { return cudaEventDestroy(handle); }
inline cudaError_t destroy(cudaGraph_t handle) noexcept { return cudaGraphDestroy(handle); }
inline cudaError_t destroy(cudaGraphExec_t handle) noexcept { return cudaGraphExecDestroy(handle); }
inline cudaError_t destroy(cudaMemPool_t handle) noexcept { return cudaMemPoolDestroy(handle); }

/// Side data that a graph owns and destroys.
struct graph_note {
  graph_note() noexcept = default;
  graph_note(const graph_note&) = delete;
  graph_note& operator=(const graph_note&) = delete;
  virtual ~graph_note() = default;

  virtual void before_replay(const stream_ref& /*stream*/, source_location /*where*/) const {}

  graph_note* next = nullptr;
};

/// A shared_handle's control block. Pooled and never freed, so a handle_watcher can always read it.
struct handle_state {
  [[gnu::noinline]] static handle_state* take(int device) {
    const lock held(spares_mutex);
    handle_state* const state = spares != nullptr ? std::exchange(spares, spares->next_spare) : new handle_state;
    state->handle = nullptr;
    state->device = device;
    state->owned = false;
    state->line = nullptr;
    state->is_given_out.store(false);
    return state;
  }

  [[gnu::noinline]] void retire() noexcept {
    while (notes != nullptr) delete std::exchange(notes, notes->next);
    checked_note = nullptr;
    if (!owned) last_released_life.store(life.load());
    life.fetch_add(1);
    const lock held(spares_mutex);
    next_spare = std::exchange(spares, this);
  }

  void add(graph_note* note) noexcept { note->next = std::exchange(notes, note); }

  void* handle = nullptr;
  int device = any_device;
  bool owned = false;
  timeline* line = nullptr;   ///< Streams only: the timeline.
  atomic<bool> is_given_out;  ///< Events only: the handle is exposed, so raw calls may have recorded it.
  atomic<long> users;
  atomic<std::uint64_t> life{1};
  atomic<std::uint64_t> last_released_life;
  graph_note* notes = nullptr;
  graph_note* checked_note = nullptr;  ///< The checked_graph among `notes`.
  handle_state* next_spare = nullptr;

  CURAIL_DETAIL_PROCESS_WIDE static inline mutex spares_mutex;
  CURAIL_DETAIL_PROCESS_WIDE static inline handle_state* spares = nullptr;
};

/// A weak reference to a shared_handle.
class handle_watcher {
 public:
  handle_watcher() noexcept = default;
  explicit handle_watcher(handle_state& state) noexcept : state_(&state), life_(state.life.load()) {}

  /// Null unless the handle still has an owner.
  [[nodiscard]] handle_state* owner() const noexcept {
    return state_ != nullptr && state_->life.load() == life_ ? state_ : nullptr;
  }

  /// False after release(), since curail cannot see what the new owner does.
  [[nodiscard]] bool is_destroyed() const noexcept {
    return state_ != nullptr && owner() == nullptr && life_ > state_->last_released_life.load();
  }

 private:
  handle_state* state_ = nullptr;
  std::uint64_t life_ = 0;
};

/// Owns a runtime handle, with its device; the last copy destroys it. std::shared_ptr would do, but <memory> adds a
/// quarter to the time that a small CUDA file takes to compile.
template <class Handle>
class shared_handle {
 public:
  shared_handle() noexcept = default;

  explicit shared_handle(handle_state* shared) noexcept : state_(shared) {
    if (state_ != nullptr) state_->users.fetch_add(1);
  }

  /// An empty owner on the current device, for own() to fill.
  static shared_handle awaiting(source_location where) {
    return shared_handle(handle_state::take(current_device(where)));
  }

  /// Owns what `make` writes through its Handle* argument, for the current device.
  template <class Make>
  static shared_handle create(const char* action, source_location where, Make make) {
    shared_handle created = awaiting(where);
    Handle handle = nullptr;
    expect(make(&handle), action, where);
    created.own(handle);
    return created;
  }

  static shared_handle adopt(Handle handle, source_location where) {
    if (handle == nullptr) refuse("cannot adopt a null handle", where);
    shared_handle adopted = awaiting(where);
    adopted.own(handle);
    return adopted;
  }

  shared_handle(const shared_handle& other) noexcept : shared_handle(other.state_) {}
  shared_handle(shared_handle&& other) noexcept : state_(std::exchange(other.state_, nullptr)) {}
  shared_handle& operator=(shared_handle other) noexcept {
    std::swap(state_, other.state_);
    return *this;
  }

  ~shared_handle() {
    if (state_ == nullptr || state_->users.fetch_add(-1) != 1) return;
    if constexpr (std::is_same_v<Handle, cudaStream_t>) {
      if (state_->line != nullptr) close_timeline(*state_->line);
    }
    if (state_->owned) release_on(state_->device, "destroying a handle", [this] { return destroy(get()); });
    state_->retire();
  }

  void own(Handle handle) const noexcept {
    state_->handle = handle;
    state_->owned = true;
  }

  [[nodiscard]] Handle get() const noexcept {
    return state_ != nullptr ? static_cast<Handle>(state_->handle) : nullptr;
  }
  [[nodiscard]] int device() const noexcept { return state_ != nullptr ? state_->device : any_device; }
  [[nodiscard]] handle_state* shared_state() const noexcept { return state_; }

  /// get() for a call that needs a handle.
  Handle require(const char* kind, source_location where) const {
    if (state_ == nullptr) refuse(text("this %s is empty: it was moved from, released or never made", kind), where);
    return get();
  }

  /// The caller now destroys the handle.
  [[nodiscard]] Handle release() noexcept {
    const shared_handle dropped = std::move(*this);
    if (dropped.state_ != nullptr) dropped.state_->owned = false;
    return dropped.get();
  }

 private:
  handle_state* state_ = nullptr;
};

}  // namespace detail
}  // namespace curail::inline CURAIL_DETAIL_ABI
