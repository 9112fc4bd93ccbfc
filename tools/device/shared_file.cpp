#include "device/shared_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "device/status.hpp"

namespace curail::tools::device {
namespace {

std::string path_of(const file_name& name) {
  return "/proc/" + std::to_string(name.process) + "/fd/" + std::to_string(name.descriptor);
}

}  // namespace

bool file_name::exists() const {
  struct stat found{};
  return stat(path_of(*this).c_str(), &found) == 0 && found.st_ino == inode && S_ISREG(found.st_mode) &&
         found.st_nlink == 0;
}

shared_file::shared_file(std::size_t size) {
  const int made = memfd_create("curail", MFD_CLOEXEC);
  demand(made >= 0, status::out_of_memory);
  [[maybe_unused]] const int result = ftruncate(made, static_cast<off_t>(size));  // An empty file cannot be mapped.
  take(made);
}

shared_file::shared_file(const file_name& other) {
  const int opened = other.exists() ? open(path_of(other).c_str(), O_RDWR | O_CLOEXEC) : -1;
  demand(opened >= 0, status::invalid_handle);
  take(opened);
}

shared_file::~shared_file() {
  munmap(data, bytes);
  close(name.descriptor);
}

void shared_file::take(int descriptor) {
  struct stat found{};
  fstat(descriptor, &found);
  name = {getpid(), descriptor, found.st_ino};
  bytes = static_cast<std::size_t>(found.st_size);
  data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (data == MAP_FAILED) close(descriptor);
  demand(data != MAP_FAILED, status::out_of_memory);
}

void shared_file::map_at(void* address) const {
  demand(mmap(address, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, name.descriptor, 0) != MAP_FAILED,
         status::out_of_memory);
}

}  // namespace curail::tools::device
