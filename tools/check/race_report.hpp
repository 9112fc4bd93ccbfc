// Turns what race detection has seen into findings, with names and lines.
#pragma once

#include "check/races.hpp"
#include "device/work.hpp"

namespace curail::tools::check {

source_place place_of(const call_stack& stack);
void name_memory(finding& found, const memory_label& memory);
finding finding_of(const race& found, history& past);
finding overlapping_copy(const memory_label& memory, const device::call_site& copy);
finding rewritten_source(const memory_label& memory, const device::call_site& copy);

}  // namespace curail::tools::check
