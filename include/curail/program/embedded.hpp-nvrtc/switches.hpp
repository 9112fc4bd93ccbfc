// Replaces curail/switches.hpp. The host's file decides, since it is the host that collects the faults.
#pragma once

#if defined(CURAIL_CHECKED) || defined(CURAIL_TRAP_ON_FAULT) || defined(CURAIL_RACECHECK)
#error "curail: a program is checked if the file that makes it is; set the switch there, and not in the source"
#endif

inline void __assert_fail(const char* message, const char* file, unsigned line, const char* function) {
  __assertfail(message, file, line, function, 1);
}
