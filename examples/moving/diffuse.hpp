#pragma once

#include <vector>

/// Spreads heat along a rod whose ends stay as they are.
std::vector<float> diffuse(const std::vector<float>& rod, int steps);
