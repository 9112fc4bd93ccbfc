// The few calls of the C library that curail needs from <unistd.h>, <signal.h>, <dirent.h> and <sys/mman.h>. Those
// headers would give every user's file global names such as link, pause and DIR, so the calls are declared here.
// tests/core/system_test.cu compares the numbers and layouts with the system's.
#pragma once

#include <asm/unistd.h>  // Has only reserved names.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <curail/config.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail::os {

pid_t getpid() noexcept __asm__("getpid");
long syscall(long number, ...) noexcept __asm__("syscall");

inline constexpr int futex_wait_private = 128, futex_wake_private = 129;

inline constexpr int prot_read = 1, prot_write = 2, map_private = 2, map_anonymous = 32;
inline constexpr int madv_hugepage = 14, madv_populate_write = 23;
void* mmap(void* address, std::size_t bytes, int protection, int flags, int file, long offset) noexcept __asm__("mmap");
int munmap(void* address, std::size_t bytes) noexcept __asm__("munmap");
int madvise(void* address, std::size_t bytes, int advice) noexcept __asm__("madvise");

inline bool is_map_failed(const void* mapping) noexcept { return reinterpret_cast<std::intptr_t>(mapping) == -1; }

struct iovec {
  void* base;
  std::size_t bytes;
};
long process_vm_readv(pid_t process, const iovec* to, unsigned long to_count, const iovec* from,
                      unsigned long from_count, unsigned long flags) noexcept __asm__("process_vm_readv");

inline constexpr int sigbus = 7, sigsegv = 11, sig_setmask = 2;
int sigfillset(sigset_t* set) noexcept __asm__("sigfillset");
int sigdelset(sigset_t* set, int signal) noexcept __asm__("sigdelset");
int pthread_sigmask(int how, const sigset_t* set, sigset_t* before) noexcept __asm__("pthread_sigmask");

struct dirent {
  std::uint64_t inode, offset;
  unsigned short bytes;
  unsigned char type;
  char name[256];
};
void* opendir(const char* path) __asm__("opendir");
dirent* readdir(void* folder) __asm__("readdir");
int closedir(void* folder) __asm__("closedir");

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail::os
