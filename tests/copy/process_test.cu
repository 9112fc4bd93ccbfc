// Whatever a program may do around cudaMemcpy, it may do around a staged copy. Each case runs in a process of its own.
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "support/staging.hpp"
#include "support/workers.hpp"

namespace {

using support::eager_staging;

/// The status of a child that releases staging, or not, and exits.
int status_of_child(bool releases) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    if (releases) cr::release_staging();
    std::exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

/// Makes the staged copy that reads it stop there, in the middle, with a signal.
char* page_that_faults(std::size_t bytes) {
  auto* memory = static_cast<char*>(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  REQUIRE(mprotect(memory + (bytes / 2), 4096, PROT_NONE) == 0);
  return memory;
}

TEST_CASE("fork") {
  const eager_staging staging(4);
  support::generator random(26);
  REQUIRE(support::survives_round_trip(1 << 20, 0, random));
  CHECK(status_of_child(false) == 0);
  CHECK(status_of_child(true) == 0);
  CHECK(support::survives_round_trip(1 << 20, 0, random));
}

std::atomic<bool> is_copying, may_go_on;
constexpr std::size_t paused_bytes = 1 << 20;
char* paused_source;

TEST_CASE("fork_during_copy") {
  const eager_staging staging(4);
  cr::device_buffer<char> device(paused_bytes, 'x');
  paused_source = page_that_faults(paused_bytes);
  static_cast<void>(std::signal(SIGSEGV, [](int) {
    is_copying = true;
    while (!may_go_on) sched_yield();
    mprotect(paused_source, paused_bytes, PROT_READ);
  }));
  std::thread copier([&] { cr::memcpy(device, std::span(paused_source, paused_bytes)); });
  while (!is_copying) sched_yield();
  CHECK(status_of_child(false) == 0);
  CHECK(status_of_child(true) == 0);
  may_go_on = true;
  copier.join();
  CHECK(device.to_vector() == std::vector<char>(paused_bytes));
}

TEST_CASE("exit_in_signal_handler") {
  cr::set_staging({4, 1 << 20, 1 << 20, 0});
  cr::device_buffer<char> device(64 << 20);
  // The runtime itself is not safe to end from inside one of its calls, so the signal must find curail's code running.
  static const pthread_t copier = pthread_self();
  static_cast<void>(std::signal(SIGSEGV, [](int) {
    if (pthread_equal(pthread_self(), copier) != 0) std::exit(std::puts("left during the copy") < 0 ? 1 : 0);
    mprotect(paused_source, 64 << 20, PROT_READ);
  }));
  for (int round = 0; round < 1000; ++round) {
    paused_source = static_cast<char*>(mmap(nullptr, 64 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    cr::memcpy(device, std::span(paused_source, 64 << 20));
    munmap(paused_source, 64 << 20);
  }
  FAIL("the caller never took a piece");
}

TEST_CASE("affinity") {
  const eager_staging staging(3);
  support::generator random(27);
  std::thread([&] {
    cpu_set_t one{};
    CPU_SET(static_cast<std::size_t>(sched_getcpu()), &one);
    REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
    CHECK(support::survives_round_trip(1 << 20, 0, random));
  }).join();
  CHECK(support::survives_round_trip(1 << 20, 0, random));
  cpu_set_t own{}, theirs{};
  REQUIRE(sched_getaffinity(0, sizeof own, &own) == 0);
  REQUIRE(support::workers().size() == 2);
  for (const int worker : support::workers()) {
    REQUIRE(sched_getaffinity(worker, sizeof theirs, &theirs) == 0);
    CHECK(CPU_EQUAL(&own, &theirs));
  }
}

TEST_CASE("idle") {
  const eager_staging staging(3);
  support::generator random(28);
  REQUIRE(support::survives_round_trip(1 << 20, 0, random));
  REQUIRE(support::workers().size() == 2);
  for (const int worker : support::workers()) {
    for (int turn = 0; turn < 500 && !support::status_of(worker, "State").starts_with('S'); ++turn) usleep(10'000);
    CHECK(support::status_of(worker, "State").starts_with('S'));
  }

  // This signal would end the process if a worker took it.
  for (const int worker : support::workers()) REQUIRE(tgkill(getpid(), worker, SIGUSR2) == 0);
  CHECK(support::survives_round_trip(1 << 20, 0, random));
}

TEST_CASE("quota") {
  const std::filesystem::path root = "cgroups_" + std::to_string(getpid());
  const auto write = [&](const std::string& file, const char* text) {
    std::filesystem::create_directories((root / file).parent_path());
    std::ofstream(root / file) << text;
  };
  const auto quota_in = [&](const char* groups) {
    write("list", groups);
    return cr::detail::cpu_quota((root / "list").c_str(), root.c_str());
  };
  write("pod/cpu.max", "650000 100000\n");
  write("pod/app/cpu.max", "max 100000\n");
  write("cpu,cpuacct/cpu.cfs_quota_us", "200000\n");
  write("cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  write("cpu/cpu.cfs_quota_us", "-1\n");
  write("cpu/cpu.cfs_period_us", "100000\n");
  CHECK(quota_in("0::/pod/app\n") == 6);
  CHECK(quota_in("5:memory:/docker/1\n4:cpu,cpuacct:/docker/1\n") == 2);
  CHECK(quota_in("4:cpu:/\n0::/\n") == CPU_SETSIZE);
  std::filesystem::remove_all(root);
}

}  // namespace
