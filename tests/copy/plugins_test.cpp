// Staging and the ordering rule are shared by every library in the process, and survive the unloading of any. This
// program uses no curail.
#include <dlfcn.h>
#include <doctest/doctest.h>

#include <chrono>
#include <cstdlib>
#include <thread>

#include "support/workers.hpp"

namespace {

class plugin {
 public:
  /// `variable` is the environment variable that holds its path.
  explicit plugin(const char* variable) : path_(std::getenv(variable)), library_(dlopen(path_, RTLD_NOW)) {
    REQUIRE(library_ != nullptr);
  }

  /// Whether a copy was right, and left the two staging threads waiting.
  [[nodiscard]] bool stages(bool sets_options = false) const {
    const bool right = reinterpret_cast<bool (*)(bool)>(dlsym(library_, "round_trip"))(sets_options);
    for (int turn = 0; turn < 500 && support::workers().size() > 2; ++turn) {  // The system lists ended ones a while.
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    return right && support::workers().size() == 2;
  }

  template <class Signature>
  Signature* find(const char* name) const {
    return reinterpret_cast<Signature*>(dlsym(library_, name));
  }

  void unload() const {
    REQUIRE(dlclose(library_) == 0);
    REQUIRE(dlopen(path_, RTLD_NOW | RTLD_NOLOAD) == nullptr);
  }

 private:
  const char* path_;
  void* library_;
};

}  // namespace

TEST_CASE("unloading") {
  const plugin staying("FIRST_PLUGIN");
  for (int round = 0; round < 2; ++round) {
    const plugin leaving("SECOND_PLUGIN");
    CHECK(leaving.stages(true));  // It copies first, and starts the threads.
    CHECK(staying.stages());
    leaving.unload();
    CHECK(staying.stages());
  }
}

TEST_CASE("one library waits for another's work") {
  const plugin first("FIRST_PLUGIN"), second("SECOND_PLUGIN");
  for (const int value : {1, 2, 3, 4}) {
    void* const buffer = (value % 2 == 0 ? first : second).find<void*(int)>("start_writing")(value);
    CHECK((value % 2 == 0 ? second : first).find<int(void*)>("read_and_free")(buffer) == value);
  }
}
