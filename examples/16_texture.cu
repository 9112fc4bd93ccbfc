// Turns a picture with bilinear sampling, and writes it to the file that the argument names, or to turned.pgm.
#include <cmath>
#include <fstream>

#include "kernels/rotation.cuh"
#include "show.hpp"

int main(int count, char** arguments) {
  constexpr std::size_t side = 256;
  std::vector<unsigned char> board(side * side);
  for (std::size_t i = 0; i < board.size(); ++i) board[i] = (i % side / 32 + i / side / 32) % 2 == 0 ? 255 : 85;

  using enum cr::sampling;
  const cr::texture<unsigned char, 2, linear, as_float, border> picture({side, side}, board);
  cr::pitched_buffer<float, 2> turned(picture.shape());
  const auto everywhere = cr::cover<dim3{16, 16}>(turned.shape());
  cr::launch(everywhere, rotate, picture, float2{std::cos(0.5F), std::sin(0.5F)}, side / 2.0F, turned);

  const char* const path = count > 1 ? arguments[1] : "turned.pgm";
  const std::vector<float> pixels = turned.to_vector();
  std::ofstream file(path, std::ios::binary);
  file << "P5 " << side << ' ' << side << " 255\n";
  for (const float each : pixels) file.put(static_cast<char>(std::lround(each * 255)));
  if (!file.flush()) return std::cerr << "cannot write " << path << '\n', EXIT_FAILURE;
  std::cout << "  wrote " << path << '\n';
  expect("a corner and a square", {pixels[0], pixels[(side * 140) + 148]}, std::vector{0.0F, 1.0F});
}
