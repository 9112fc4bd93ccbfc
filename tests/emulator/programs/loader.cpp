// Knows nothing of CUDA. Opens, uses and closes the library twice.
#include <dlfcn.h>

#include <cstdio>

int main(int count, char** arguments) {
  for (int round = 0; round < 2; ++round) {
    void* const library = dlopen(arguments[count - 1], RTLD_NOW);
    if (library == nullptr) return 1;
    std::printf("%d", reinterpret_cast<int (*)()>(dlsym(library, "other_file"))());
    dlclose(library);
  }
}
