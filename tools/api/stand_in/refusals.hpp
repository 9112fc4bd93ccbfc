// Weak stubs that abort the run. The build writes a REFUSE row for each symbol of a toolkit library.
#pragma once

extern "C" [[noreturn]] void curail_refuse(const char* name, const void* caller);

#define REFUSE(name)                                                 \
  extern "C" [[gnu::weak, gnu::visibility("default")]] void name() { \
    curail_refuse(#name, __builtin_return_address(0));               \
  }
