// The processors that staging may use.
#pragma once

#include <sched.h>

#include <cstdio>
#include <cstring>
#include <curail/core/count.hpp>
#include <curail/core/system.hpp>
#include <curail/core/threading.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// The union of the calling and main threads' affinity masks, since either may be pinned to one CPU.
[[gnu::noinline]] inline cpu_set_t usable_cpus() noexcept {
  cpu_set_t own{}, main{};
  sched_getaffinity(0, sizeof own, &own);
  sched_getaffinity(os::getpid(), sizeof main, &main);
  CPU_OR(&own, &own, &main);
  return own;
}

/// Reads up to two numbers from a file; one that is not there stays as it was.
inline void read_numbers(const char* folder, const char* name, long& first, long& second) noexcept {
  std::FILE* const file = std::fopen(text("%s/%s", folder, name).c_str(), "re");
  if (file == nullptr) return;
  [[maybe_unused]] const int count = std::fscanf(file, "%ld %ld", &first, &second);
  static_cast<void>(std::fclose(file));
}

/// The process's cgroup CPU quota, in CPUs. `groups` is the file that lists its cgroups, and `root` their mount.
inline std::size_t cpu_quota(const char* groups = "/proc/self/cgroup", const char* root = "/sys/fs/cgroup") noexcept {
  std::size_t least = CPU_SETSIZE;
  std::FILE* const list = std::fopen(groups, "re");
  if (list == nullptr) return least;
  for (char line[1024], folder[2048]; std::fscanf(list, "%*d:%1023[^\n]", line) == 1;) {
    char* const path = std::strchr(line, ':');
    if (path == nullptr) continue;
    *path = '\0';  // Leaves the controllers, which name a folder in version 1 and are empty in version 2.
    static_cast<void>(std::snprintf(folder, sizeof folder, "%s/%s%s", root, line, path + 1));
    for (char* end = folder + std::strlen(folder); end >= folder + std::strlen(root); end = std::strrchr(folder, '/')) {
      *end = '\0';
      long quota = 0, period = 0;
      read_numbers(folder, "cpu.max", quota, period);
      read_numbers(folder, "cpu.cfs_quota_us", quota, quota);
      read_numbers(folder, "cpu.cfs_period_us", period, period);
      if (quota > 0 && period > 0) least = smaller(least, static_cast<std::size_t>(quota / period));
    }
  }
  static_cast<void>(std::fclose(list));
  return least;
}

/// Half of the processors that this thread may use, up to 8. One thread alone is no faster than the driver.
inline unsigned default_staging_threads() noexcept {
  static atomic<std::size_t> quota_plus_one;
  if (quota_plus_one.load() == 0) quota_plus_one.store(cpu_quota() + 1);
  const cpu_set_t usable = usable_cpus();
  const std::size_t count = smaller(static_cast<std::size_t>(CPU_COUNT(&usable)), quota_plus_one.load() - 1);
  return count < 4 ? 0 : static_cast<unsigned>(smaller(8, count / 2));
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
