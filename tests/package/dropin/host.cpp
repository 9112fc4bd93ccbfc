#include "large_project.hpp"
// The library comes second on purpose.
#include "solver.hpp"

using namespace curail;

int main() {
  solver problem;
  problem.cells = device_buffer<int>(N, 300);
  fill(problem.cells.subspan(0, 1), 500);
  problem.step();

  vector<int> result(N);
  memcpy(result, problem.cells);
  int first[1];
  memcpy(first, result.data(), sizeof first);  // Still the C library's.
  (check)(cudaGetLastError());
  return first[0] == 501 && result.back() == 301 && solver::size_there() == sizeof(solver) ? 0 : 1;
}
