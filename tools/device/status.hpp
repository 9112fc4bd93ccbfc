// How the device refuses a call.
#pragma once

#include <string>

namespace curail::tools::device {

/// The numbers are CUDA's, so an entry point only casts.
enum class status : int {
  success = 0,
  invalid_value = 1,
  out_of_memory = 2,
  not_initialized = 3,
  invalid_pitch = 12,
  invalid_symbol = 13,
  invalid_direction = 21,
  insufficient_driver = 35,
  invalid_function = 98,
  no_device = 100,
  invalid_device = 101,
  invalid_context = 201,
  no_code_for_device = 209,
  no_peer_path = 217,
  invalid_handle = 400,
  illegal_state = 401,
  not_found = 500,
  not_ready = 600,
  illegal_address = 700,
  out_of_resources = 701,
  peer_already_enabled = 704,
  assertion = 710,
  already_registered = 712,
  not_registered = 713,
  launch_failure = 719,
  cooperative_too_large = 720,
  not_permitted = 800,
  not_supported = 801,
  capture_unsupported = 900,
  capture_invalidated = 901,
  capture_merge = 902,
  capture_unmatched = 903,
  capture_unjoined = 904,
  capture_isolation = 905,
  capture_implicit = 906,
  captured_event = 907,
  capture_wrong_thread = 908,
  update_failure = 910,
  invalid_cluster = 912,
  finding = 9999,  ///< Not CUDA's: a fault that a GPU would not have reported.
};

/// Thrown by the device, and caught by the API entry point.
struct refusal {
  status code;
  const char* unmodelled = nullptr;  ///< The unsupported feature, if a GPU would have accepted the call.
  std::string mistake{};             ///< Set if no correct program makes such a call, even as a probe.
  const char* kernel = nullptr;      ///< The mangled name, for a mistaken launch.
};

inline void demand(bool condition, status otherwise = status::invalid_value) {
  if (!condition) throw refusal{otherwise};
}

/// Also reports the call as a finding, with explain() as its message.
template <class Explain>
void demand(bool condition, status otherwise, Explain explain) {
  if (!condition) throw refusal{otherwise, nullptr, explain()};
}

inline void demand_modelled(bool condition, const char* what, status otherwise = status::not_supported) {
  if (!condition) throw refusal{otherwise, what};
}

}  // namespace curail::tools::device
