#pragma once

#include <exception>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "support/support.cuh"

namespace support {

/// Runs work(index) on each of `count` threads, and returns what they threw.
template <class Work>
std::string run_together(int count, Work work) {
  std::mutex mutex;
  std::string failures;
  std::vector<std::thread> threads;
  threads.reserve(static_cast<std::size_t>(count));
  for (int index = 0; index < count; ++index) {
    threads.emplace_back([&, index] {
      const std::string message = message_of<std::exception>([&] { work(index); });
      const std::lock_guard lock(mutex);
      failures += message;
    });
  }
  for (std::thread& thread : threads) thread.join();
  return failures;
}

}  // namespace support
