// Memory that can be mapped more than once, by this process or by another.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace curail::tools::device {

/// How another process finds a shared_file, for as long as its holder has it open.
struct file_name {
  [[nodiscard]] bool exists() const;

  std::int32_t process = 0, descriptor = 0;
  std::uint64_t inode = 0;
};

/// Its functions throw a refusal if the host has no room.
class shared_file {
 public:
  /// Makes one of zeros.
  explicit shared_file(std::size_t size);

  /// Opens another process's, or throws status::invalid_handle.
  explicit shared_file(const file_name& other);

  ~shared_file();
  shared_file(const shared_file&) = delete;
  shared_file& operator=(const shared_file&) = delete;

  /// Replaces the pages at the address. The mapping outlasts this.
  void map_at(void* address) const;

  file_name name;
  std::size_t bytes = 0;
  void* data = nullptr;

 private:
  void take(int descriptor);
};

}  // namespace curail::tools::device
