// A child process fills a buffer, and its parent reads it.
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <curail/ipc.hpp>

#include "show.hpp"

int produce(int socket) {
  curail::ipc_buffer<float> results(1000);
  curail::fill(results, 2.5F);
  const curail::ipc_handle handle = results.handle();
  if (write(socket, &handle, sizeof handle) != sizeof handle) return EXIT_FAILURE;
  char nothing = 0;
  return read(socket, &nothing, 1) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;  // Stays until the parent hangs up.
}

void consume(int socket) {
  curail::ipc_handle handle;
  recv(socket, &handle, sizeof handle, MSG_WAITALL);
  const curail::imported_buffer<float> results(handle);
  expect("the child's results", results.to_vector(), std::vector(1000, 2.5F));
}

int main() {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) return EXIT_FAILURE;
  if (fork() == 0) return produce(ends[0]);  // Before the first use of CUDA, as it must be.
  close(ends[0]);
  consume(ends[1]);
  shutdown(ends[1], SHUT_WR);
  int status = 0;
  return wait(&status) > 0 && status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
