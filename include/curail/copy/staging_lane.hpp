// One thread's part in a staged copy: two pinned slots, one on the link while the CPU works on the other.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <curail/copy/host_copy.hpp>
#include <curail/core/check.hpp>
#include <curail/core/count.hpp>
#include <curail/core/threading.hpp>
#include <new>
#include <utility>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// Work that several lanes take in chunks.
struct staged_job {
  enum class kind { upload, download, prefault };

  struct chunk {
    std::size_t offset;
    std::size_t bytes;  ///< 0 when none is left.
  };

  chunk take() noexcept {
    const std::size_t offset = taken.fetch_add(chunk_bytes);
    if (offset >= bytes || status.load() != cudaSuccess) return {0, 0};
    return {offset, smaller(chunk_bytes, bytes - offset)};
  }

  /// Keeps the first failure, which stops every lane.
  bool note(cudaError_t result) noexcept {
    if (succeeded(result)) return true;
    status.replace(cudaSuccess, result);
    return false;
  }

  kind what;
  char* to;
  const char* from;
  std::size_t bytes;
  int device = 0;
  std::size_t chunk_bytes = 0;
  cudaStream_t stream = nullptr;  ///< One for all lanes: with one each, the link idles between chunks.
  atomic<std::size_t> taken{0};
  atomic<cudaError_t> status{cudaSuccess};
};

/// Between jobs it holds no handle, which would belong to one device and die in cudaDeviceReset.
class staging_lane {
 public:
  explicit staging_lane(std::size_t slot_bytes) noexcept : slot_bytes_(slot_bytes) {}
  ~staging_lane() { reset(0); }
  staging_lane(const staging_lane&) = delete;
  staging_lane& operator=(const staging_lane&) = delete;

  /// Frees the slots; the next are of this size.
  void reset(std::size_t slot_bytes) noexcept {
    // This fails only if the runtime or the context has gone, and the pages are then no longer pinned.
    if (registered_) static_cast<void>(succeeded(cudaHostUnregister(memory_)));
    ::operator delete(memory_, page);
    memory_ = nullptr;
    registered_ = false;
    slot_bytes_ = slot_bytes;
  }

  /// Takes no chunk if it cannot get pinned memory. When it returns, none of its transfers is in flight.
  [[gnu::noinline]] void work(staged_job& job) noexcept {
    if (job.what == staged_job::kind::prefault) {
      prefault(job);
      return;
    }
    cudaEvent_t crossed = nullptr;  // Follows this lane's latest transfer.
    if (!pin() || !succeeded(cudaEventCreateWithFlags(&crossed, cudaEventDisableTiming))) return;
    if (job.what == staged_job::kind::upload) {
      upload(job, crossed, memory_, memory_ + slot_bytes_);
    } else {
      download(job, crossed, memory_, memory_ + slot_bytes_);
    }
    job.note(cudaStreamSynchronize(job.stream));
    job.note(cudaEventDestroy(crossed));
  }

 private:
  static constexpr std::align_val_t page{4096};

  bool pin() noexcept {
    if (memory_ == nullptr) memory_ = static_cast<char*>(::operator new(2 * slot_bytes_, page, std::nothrow));
    if (memory_ == nullptr) return false;
    // If cudaDeviceReset unpins the slots later, copies through them are slower and still right.
    if (!registered_) registered_ = succeeded(cudaHostRegister(memory_, 2 * slot_bytes_, cudaHostRegisterPortable));
    return registered_;
  }

  static void upload(staged_job& job, cudaEvent_t crossed, char* idle, char* busy) noexcept {
    for (auto next = job.take(); next.bytes != 0; next = job.take()) {
      copy_in_stripes(idle, job.from + next.offset, next.bytes, stores::cached);
      if (!job.note(cudaEventSynchronize(crossed))) return;
      job.note(cudaMemcpyAsync(job.to + next.offset, idle, next.bytes, cudaMemcpyHostToDevice, job.stream));
      job.note(cudaEventRecord(crossed, job.stream));
      std::swap(idle, busy);
    }
  }

  static void download(staged_job& job, cudaEvent_t crossed, char* idle, char* busy) noexcept {
    staged_job::chunk arrived{0, 0};
    do {
      const auto next = job.take();
      if (next.bytes != 0) {
        job.note(cudaMemcpyAsync(busy, job.from + next.offset, next.bytes, cudaMemcpyDeviceToHost, job.stream));
        job.note(cudaEventRecord(crossed, job.stream));
      }
      copy_in_stripes(job.to + arrived.offset, idle, arrived.bytes, stores::streaming);
      if (!job.note(cudaEventSynchronize(crossed)) || job.status.load() != cudaSuccess) return;
      std::swap(idle, busy);
      arrived = next;
    } while (arrived.bytes != 0);
  }

  /// Changes no byte, so the owner may write meanwhile. Before Linux 5.14 it does nothing, and the owner takes the
  /// faults.
  static void prefault(staged_job& job) noexcept {
    constexpr int populate_write = 23;  // MADV_POPULATE_WRITE, which glibc names only from 2.35.
    for (auto next = job.take(); next.bytes != 0; next = job.take()) {
      if (madvise(job.to + next.offset, next.bytes, populate_write) != 0) return;
    }
  }

  std::size_t slot_bytes_;
  char* memory_ = nullptr;
  bool registered_ = false;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
