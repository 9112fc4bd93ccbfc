#include "report/suppressions.hpp"

#include <doctest/doctest.h>

#include <random>
#include <stdexcept>

#include "report/names.hpp"

namespace suppressions_test {

using curail::tools::suppressions;
using namespace std::string_literals;

bool silences(const std::string& file) {
  const curail::sim::finding_step step{
      "wrote it", "void app::sum<float, 2>(float*, int)", {"/src/my dir/süm.cu", 12}, {{}}, {{}}};
  return suppressions(file).silence({.steps{step}});
}

std::string refusal_of(const std::string& file) {
  try {
    return suppressions(file).text().substr(0, 0);
  } catch (const std::invalid_argument& problem) {
    return problem.what();
  }
}

TEST_CASE("a kernel or a line may be spelled in many ways") {
  for (const char* const entry :
       {"sum", "app::sum", "::app::sum", "sum<float,2>", "void app::sum<float, 2>(float*, int)", "\"sum\"",
        "_ZN3app3sumIfLi2EEEvPT_i", "süm.cu:12", "./süm.cu: 12", "my dir\\süm.cu(12)", "../my dir/süm.cu:12:5",
        "/src/my dir/süm.cu:12: error: a race", "\xEF\xBB\xBFsum", "other\rsum\r", "# A note\r\n\r\n\tsum  // Why"}) {
    CAPTURE(std::string(entry));
    CHECK(silences(entry));
  }
  CHECK(silences("\xFF\xFEs\0u\0m\0\r\0\n\0"s));
  CHECK(silences("\xFE\xFF\0s\0u\0m"s));
}

TEST_CASE("a part of a name silences nothing") {
  for (const char* const entry : {"", "su", "um", "app", "float", "sum<double, 2>", "süm.cu:1", "m.cu:12", "# sum"}) {
    CAPTURE(std::string(entry));
    CHECK(!silences(entry));
  }
}

TEST_CASE("an entry that cannot be read is named with its line") {
  for (const std::string entry : {"sum.cu", "sum.cu:0", "sum.cu:twelve", "12", "sum*", "race:sum", "sum<float"}) {
    CHECK(refusal_of("sum\r\n\n" + entry).starts_with("3: '" + entry + "' is neither"));
  }
  CHECK(refusal_of("\xFF\xFEs\0u"s) == "1: this is not valid UTF-16");
}

TEST_CASE("a toolkit's files are not the user's, wherever it is installed") {
  for (const std::string folder :
       {"/usr/local/cuda", "/usr/local/cuda-13.0", "/opt/cuda/12.4", "/env/nvidia/cu13", "/env/targets/x86_64-linux"}) {
    CHECK(curail::tools::is_library_file(folder + "/include/cuda_fp16.hpp"));
  }
  for (const std::string folder : {"", "13", "/src/cuda-samples", "/src/app-1.0"}) {
    CHECK(!curail::tools::is_library_file(folder + "/include/cuda_helpers.cuh"));
  }
}

TEST_CASE("a function is a library's by its whole name") {
  for (const char* const name :
       {"_ZN3cub4sortEv", "_ZNSt6vectorIiE4sizeEv", "_ZL10cudaMallocIiEiPPT_m", "__cudaLaunch"})
    CHECK(curail::tools::is_library_function(name));
  for (const char* const name : {"_Z4cubef", "_ZN7Stencil3runEv", "Stencil", "cuda_main", ""})
    CHECK(!curail::tools::is_library_function(name));
}

TEST_CASE("any text is refused, or reads the same when it has been passed on") {
  const std::string parts[] = {"sum", "süm.cu", "app", ":",  "::", "12", "(",  ")",  "<",
                               ">",   " ",      "\n",  "\r", "#",  "/",  "\\", "\0"s};
  std::minstd_rand engine(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  int silencing = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::string file;
    for (auto count = engine() % 7; count != 0; --count) file += parts[engine() % std::size(parts)];
    if (!refusal_of(file).empty()) continue;
    CAPTURE(file);
    REQUIRE(silences(suppressions(file).text()) == silences(file));
    silencing += silences(file) ? 1 : 0;
  }
  CHECK(silencing > 100);
}

}  // namespace suppressions_test
