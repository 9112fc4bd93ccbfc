// What core/system.hpp declares by hand is what the system's headers say.
#include <dirent.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include <csignal>
#include <curail/core/system.hpp>

#include "support/support.cuh"

namespace system_test {

namespace os = curail::detail::os;

TEST_CASE("the system's numbers") {
  CHECK(os::futex_wait_private == FUTEX_WAIT_PRIVATE);
  CHECK(os::futex_wake_private == FUTEX_WAKE_PRIVATE);
  CHECK(os::prot_read == PROT_READ);
  CHECK(os::prot_write == PROT_WRITE);
  CHECK(os::map_private == MAP_PRIVATE);
  CHECK(os::map_anonymous == MAP_ANONYMOUS);
  CHECK(os::madv_hugepage == MADV_HUGEPAGE);
#ifdef MADV_POPULATE_WRITE  // glibc names it from 2.35.
  CHECK(os::madv_populate_write == MADV_POPULATE_WRITE);
#endif
  CHECK(os::is_map_failed(MAP_FAILED));
  CHECK(os::sigbus == SIGBUS);
  CHECK(os::sigsegv == SIGSEGV);
  CHECK(os::sig_setmask == SIG_SETMASK);
}

TEST_CASE("the system's layouts") {
  CHECK(offsetof(os::dirent, name) == offsetof(dirent, d_name));
  CHECK(sizeof(os::iovec) == sizeof(iovec));
  CHECK(offsetof(os::iovec, bytes) == offsetof(iovec, iov_len));
}

}  // namespace system_test
