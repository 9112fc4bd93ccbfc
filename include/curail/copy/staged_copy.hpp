// One staged copy. Its bytes, in row order, are transferred in chunks, each through a slot of the pinned ring. Worker
// threads move a chunk between its slot and pageable memory in pieces; only the caller calls CUDA.
#pragma once

#include <cstddef>
#include <curail/copy/enqueue.hpp>
#include <curail/copy/host_copy.hpp>
#include <curail/copy/staging.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

class staged_copy {
 public:
  /// One slot pins faster, but the device writes slowly to a slot that a core has just read, so long copies get two.
  static constexpr std::size_t slots_per_thread(std::size_t bytes, bool is_upload) noexcept {
    return bytes >= (is_upload ? long_copy : long_copy / 4) ? 2 : 1;
  }

  /// The caller has the lease, and has pinned the ring.
  staged_copy(const region& host, const region& device, bool is_upload, source_location where) noexcept
      : host_(host.is_dense() ? host.as_bytes() : host),
        device_(device.is_dense() ? device.as_bytes() : device),
        is_upload_(is_upload),
        bytes_(host.bytes()),
        where_(where) {
    // More chunks shorten the pipeline's fill and drain, but each costs the link a few microseconds.
    const std::size_t largest = smaller(staging.ring_bytes / 4, 4 << 20);
    piece_bytes_ = smaller(largest, bytes_ >= long_copy ? 512 << 10 : 64 << 10);
    pieces_per_chunk_ = static_cast<unsigned>(smaller(largest / piece_bytes_, (bytes_ / 16 / piece_bytes_) + 2));
    chunk_bytes_ = pieces_per_chunk_ * piece_bytes_;
    pieces_ = static_cast<unsigned>(divide_rounding_up(bytes_, piece_bytes_));
    chunks_ = static_cast<unsigned>(divide_rounding_up(bytes_, chunk_bytes_));
    slots_ = static_cast<unsigned>(smaller(smaller(chunks_, most_slots), staging.ring_bytes / chunk_bytes_));
    staging.crew.begin(move_piece, this);
  }

  /// After a failure too, nothing is in flight when this returns.
  ~staged_copy() {
    while (moved_ < offered_) help();
    staging.crew.end();
    if (stream_ == nullptr) return;
    if (crossed_ < sent_ || sent_ < chunks_) static_cast<void>(succeeded(cudaStreamSynchronize(stream_)));
    for (cudaEvent_t event : events_) {
      if (event != nullptr) expect_in_destructor(cudaEventDestroy(event), "destroying an event");
    }
    expect_in_destructor(cudaStreamDestroy(stream_), "destroying a stream");
  }

  staged_copy(const staged_copy&) = delete;
  staged_copy& operator=(const staged_copy&) = delete;

  void run() {
    offer();
    expect(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "a copy", where_);
    while (crossed_ < chunks_ || moved_ < chunks_) {
      while (sent_ < smaller(chunks_, is_upload_ ? moved_ : moved_ + slots_)) send();
      // An upload need not poll its events while the ring has room for the rest.
      const bool awaits_link = crossed_ < sent_ && (offered_ < chunks_ || moved_ == chunks_);
      if (awaits_link && has_crossed(moved_ == offered_)) {
        ++crossed_;
        offer();
      } else {
        help();
      }
    }
  }

 private:
  static constexpr unsigned most_slots = 32;
  static constexpr std::size_t long_copy = std::size_t{128} << 20;  // Reuses the ring enough to keep it cached.

  void offer() noexcept {
    offered_ = static_cast<unsigned>(smaller(chunks_, is_upload_ ? crossed_ + slots_ : crossed_));
    staging.crew.offer(static_cast<unsigned>(smaller(pieces_, std::size_t{offered_} * pieces_per_chunk_)));
  }

  /// Counts a chunk that the workers have finished, or else copies one piece.
  [[gnu::noinline]] void help() noexcept {
    atomic<unsigned>& done = pieces_done_[moved_ % slots_];
    if (moved_ < offered_ && done.load() == smaller(pieces_per_chunk_, pieces_ - (moved_ * pieces_per_chunk_))) {
      done.store(0);
      ++moved_;
    } else if (!staging.crew.help()) {
      sched_yield();
    }
  }

  bool has_crossed(bool may_wait) {
    cudaEvent_t event = events_[crossed_ % slots_];
    const cudaError_t status = may_wait ? cudaEventSynchronize(event) : cudaEventQuery(event);
    if (status != cudaErrorNotReady) expect(status, "a copy", where_);
    return status == cudaSuccess;
  }

  /// Queues the next chunk, in at most five copies: the rest of a row, the rest of a slice, whole slices, whole rows
  /// and part of a row.
  void send() {
    const std::size_t row_bytes = device_.row_bytes();
    const std::size_t slice_bytes = row_bytes * device_.sides.y;
    char* slot = staging.ring + (sent_ % slots_ * chunk_bytes_);
    const std::size_t end = smaller(bytes_, (sent_ + 1) * chunk_bytes_);
    for (std::size_t at = sent_ * chunk_bytes_; at < end;) {
      triple sides{smaller(row_bytes - (at % row_bytes), end - at), 1, 1};
      if (sides.x == row_bytes) sides.y = smaller(slice_bytes - (at % slice_bytes), end - at) / row_bytes;
      if (sides.x * sides.y == slice_bytes) sides.z = (end - at) / slice_bytes;
      const region part{
          device_.row(at / row_bytes) + (at % row_bytes), 1, 3, sides, device_.pitch, device_.slice_pitch};
      const region staged{slot, 1, 3, sides, sides.x, sides.x * sides.y};
      enqueue_copy(is_upload_ ? part : staged, is_upload_ ? staged : part, stream_, where_);
      at += part.bytes();
      slot += part.bytes();
    }
    cudaEvent_t& event = events_[sent_++ % slots_];
    if (event == nullptr) expect(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "a copy", where_);
    expect(cudaEventRecord(event, stream_), "a copy", where_);
  }

  static void move_piece(void* job, unsigned piece) noexcept {
    staged_copy& self = *static_cast<staged_copy*>(job);
    const unsigned slot = piece / self.pieces_per_chunk_ % self.slots_;
    char* staged = staging.ring + (slot * self.chunk_bytes_) + (piece % self.pieces_per_chunk_ * self.piece_bytes_);
    const std::size_t row_bytes = self.host_.row_bytes();
    const std::size_t end = smaller(self.bytes_, (piece + 1) * self.piece_bytes_);
    for (std::size_t at = piece * self.piece_bytes_; at < end;) {
      char* const on_host = self.host_.row(at / row_bytes) + (at % row_bytes);
      const std::size_t bytes = smaller(row_bytes - (at % row_bytes), end - at);
      copy_in_stripes(self.is_upload_ ? staged : on_host, self.is_upload_ ? on_host : staged, bytes,
                      self.is_upload_ && self.bytes_ >= long_copy ? stores::cached : stores::streaming);
      at += bytes;
      staged += bytes;
    }
    self.pieces_done_[slot].fetch_add(1);
  }

  region host_;
  region device_;
  bool is_upload_;
  std::size_t bytes_;
  source_location where_;
  std::size_t piece_bytes_;
  std::size_t chunk_bytes_;
  unsigned pieces_per_chunk_, pieces_, chunks_, slots_;

  // Chunks offered to the workers, copied by them, queued with CUDA, and transferred.
  unsigned offered_ = 0, moved_ = 0, sent_ = 0, crossed_ = 0;
  atomic<unsigned> pieces_done_[most_slots];
  cudaStream_t stream_ = nullptr;
  cudaEvent_t events_[most_slots]{};
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
