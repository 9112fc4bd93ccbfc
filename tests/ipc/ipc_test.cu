// Each case starts this program again as the other process, which runs the case "peer".
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <curail/ipc.hpp>

#include "support/order.cuh"

namespace ipc_test {

constexpr int peers_end = 20;

struct point {
  float x, y;
};

enum class order { make, write_and_record, record_never, free, add_one, exit };

struct channel {
  template <class T>
  void send(const T& value) const {
    REQUIRE(write(socket, &value, sizeof value) == sizeof value);
  }

  template <class T>
  T receive() const {
    T value{};
    REQUIRE(recv(socket, &value, sizeof value, MSG_WAITALL) == sizeof value);
    return value;
  }

  int socket = peers_end;
};

__global__ void spin(cr::device_span<volatile int> never) {
  while (never[0] != -1) __nanosleep(100'000);
}

TEST_CASE("peer" * doctest::skip()) {
  const channel parent;
  const cr::stream stream(cr::non_blocking);
  cr::ipc_buffer<int> cells;
  cr::ipc_event written;
  for (order next{}; (next = parent.receive<order>()) != order::exit; parent.send(true)) {
    if (next == order::make) {
      cells = cr::ipc_buffer<int>(100);
      cr::launch<1, 32>(stream, support::slow_fill<int>, cells, 1);
      parent.send(cells.handle());
      parent.send(written.handle());
    }
    if (next == order::write_and_record) cr::launch<1, 32>(stream, support::slow_fill<int>, cells, 2);
    if (next == order::record_never) cr::launch<1, 1>(stream, spin, cr::unordered(cells));
    if (next == order::write_and_record) written.record();  // On another stream than the kernel's.
    if (next == order::record_never) written.record(stream);
    if (next == order::free) cells = cr::ipc_buffer<int>(100), cr::fill(cells, 9);
    if (next == order::add_one) {
      cr::imported_buffer<int> theirs(parent.receive<cr::ipc_handle>());
      cr::launch<1, 32>(support::add_to_each<int>, theirs, 1);
    }
  }
}

struct two_processes : channel {
  two_processes() {
    int ends[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], peers_end);
    const char* const arguments[] = {"peer", "--no-skip", "--test-case=peer", "--minimal", nullptr};
    REQUIRE(posix_spawn(&peer, "/proc/self/exe", &actions, nullptr, const_cast<char**>(arguments), environ) == 0);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    socket = ends[0];
    send(order::make);
    buffer = receive<cr::ipc_handle>();
    event = receive<cr::ipc_handle>();
    receive<bool>();
  }

  ~two_processes() {
    if (peer != 0) CHECK(end(false) == 0);
    close(socket);
  }

  two_processes(const two_processes&) = delete;
  two_processes& operator=(const two_processes&) = delete;

  void have_peer(order wanted) const { send(wanted), receive<bool>(); }

  int end(bool is_killed) {
    is_killed ? static_cast<void>(kill(peer, SIGKILL)) : send(order::exit);
    int status = 0;
    waitpid(std::exchange(peer, 0), &status, 0);
    return status;
  }

  pid_t peer = 0;
  cr::ipc_handle buffer, event;
};

TEST_CASE_FIXTURE(two_processes, "a handle covers the work before it, and an event the work before its record") {
  static_assert(std::has_unique_object_representations_v<cr::ipc_handle>);
  const cr::imported_buffer<int> cells(buffer);
  const cr::imported_event written(event);
  CHECK(cells.to_vector() == std::vector(100, 1));
  const cr::stream stream(cr::non_blocking);
  have_peer(order::write_and_record);
  stream.wait(written);
  CHECK(cells.to_vector() == std::vector(100, 2));
  CHECK(written.is_done());
}

TEST_CASE_FIXTURE(two_processes, "a buffer that is opened twice is ordered as one") {
  const support::two_streams streams;
  cr::imported_buffer<int> one(buffer), other(buffer);
  streams.write_slowly(one, 5);
  one = {};
  CHECK(other.to_vector() == std::vector(100, 5));
}

TEST_CASE_FIXTURE(two_processes, "a bad handle is refused") {
  CHECK_REFUSED(cr::imported_buffer<float>(buffer), "its elements are int of 4 bytes, not float of 4");
  CHECK_REFUSED(cr::imported_buffer<point>(buffer), "not point of 8");
  CHECK_REFUSED(cr::imported_buffer<int>(event), "it is an event's");
  CHECK_REFUSED(cr::imported_event(buffer), "it is a buffer's");
  CHECK_REFUSED(cr::imported_buffer<int>(cr::ipc_handle()), "it is empty");
  for (std::size_t bytes = 0; bytes < sizeof buffer; ++bytes) {
    cr::ipc_handle changed = buffer;
    reinterpret_cast<unsigned char*>(&changed)[bytes] ^= 1;
    CHECK_REFUSED(cr::imported_buffer<int>(changed), "cannot open the ipc_handle");
  }
  cr::ipc_handle part;
  std::memcpy(static_cast<void*>(&part), &buffer, 64);
  CHECK_REFUSED(cr::imported_buffer<int>(part), "cut short");
  cr::ipc_handle foreign = buffer;
  foreign.curail_message.gpu[0] ^= 1;
  foreign.curail_message.checksum = foreign.curail_message.digest();
  CHECK_REFUSED(cr::imported_buffer<int>(foreign), "another machine's");

  const cr::ipc_buffer<int> own(1), none;
  CHECK_REFUSED(cr::imported_buffer<int>(own.handle()), "this process made it");
  CHECK_REFUSED(cr::imported_event(cr::ipc_event().handle()), "this process made it");
  send(order::add_one), send(none.handle()), receive<bool>();
}

TEST_CASE_FIXTURE(two_processes, "the exporter keeps what an importer wrote, when that is killed") {
  cr::ipc_buffer<int> cells(10);
  send(order::add_one), send(cells.handle()), receive<bool>();
  end(true);
  cr::launch<1, 32>(support::add_to_each<int>, cells, 1);
  CHECK(cells.to_vector() == std::vector(10, 2));
}

TEST_CASE_FIXTURE(two_processes, "an importer keeps the memory when the exporter frees it, exits or is killed") {
  cr::imported_buffer<int> cells(buffer);
  SUBCASE("frees") { have_peer(order::free); }
  SUBCASE("exits") { CHECK(end(false) == 0); }
  SUBCASE("is killed") { end(true); }
  cr::launch<1, 32>(support::add_to_each<int>, cells, 1);
  CHECK(cells.to_vector() == std::vector(100, 2));
}

TEST_CASE_FIXTURE(two_processes, "a handle cannot be opened after that") {
  SUBCASE("frees") { have_peer(order::free); }
  SUBCASE("exits") { CHECK(end(false) == 0); }
  SUBCASE("is killed") { end(true); }
  CHECK_SAYS(cr::error, cr::imported_buffer<int>(buffer), "opening an ipc_handle failed",
             "has destroyed what it shared, has ended");
  CHECK(cr::device_buffer<int>(1).to_vector()[0] == 0);
}

TEST_CASE_FIXTURE(two_processes, "a record stays pending if its process is killed before reaching it") {
  const cr::imported_event written(event);
  have_peer(order::record_never);
  CHECK(!written.is_done());
  end(true);
  CHECK(!written.is_done());
}

}  // namespace ipc_test
