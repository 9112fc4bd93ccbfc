// For the file that the build writes, with a row for each name in a library of the toolkit's.
#pragma once

extern "C" [[noreturn]] void curail_refuse(const char* name, const void* caller);

#define REFUSE(name)                                                 \
  extern "C" [[gnu::weak, gnu::visibility("default")]] void name() { \
    curail_refuse(#name, __builtin_return_address(0));               \
  }
