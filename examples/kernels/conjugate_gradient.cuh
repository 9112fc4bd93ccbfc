// Solves A x = b, where A has `diagonal` on its diagonal and -1 on each side of that.
#pragma once

#include <curail/curail.hpp>
#include <vector>

namespace cr = curail;

namespace gradient {

inline constexpr float diagonal = 2.01F;

struct scalars {
  float error = 1;       ///< The residual's squared length.
  float next_error = 0;  ///< Being summed.
  float curvature = 0;   ///< Being summed.
  float beta = 0;
  int steps = -1;
};

struct vectors {
  cr::device_span<float> x, residual, direction, product;
};

struct goal {
  [[nodiscard]] __host__ __device__ bool is_missed_by(const scalars& now) const {
    return now.error > error && now.steps < most_steps;
  }

  float error;
  int most_steps;
};

__device__ inline void add_up(float& total, float part) {
  for (unsigned distance = 16; distance != 0; distance /= 2) part += __shfl_down_sync(~0U, part, distance);
  if (threadIdx.x % 32 == 0) atomicAdd(&total, part);
}

static __global__ void turn(vectors v, const scalars* now) {
  const auto i = cr::global_index();
  if (i < v.x.size()) v.direction[i] = v.residual[i] + (now->beta * v.direction[i]);
}

static __global__ void multiply(vectors v, scalars* now) {
  const auto i = cr::global_index();
  const auto at = [&](std::size_t index) { return index < v.x.size() ? v.direction[index] : 0; };
  const float product = (diagonal * at(i)) - at(i - 1) - at(i + 1);
  if (i < v.x.size()) v.product[i] = product;
  add_up(now->curvature, product * at(i));
}

static __global__ void move(vectors v, scalars* now) {
  const auto i = cr::global_index();
  const float alpha = now->error / now->curvature;
  float residual = 0;
  if (i < v.x.size()) {
    v.x[i] += alpha * v.direction[i];
    residual = v.residual[i] -= alpha * v.product[i];
  }
  add_up(now->next_error, residual * residual);
}

__device__ inline void end_step(scalars& now) {
  now = {now.next_error, 0, 0, now.next_error / now.error, now.steps + 1};
}

static __global__ void decide(scalars* now, goal wanted, cr::condition again) {
  end_step(*now);
  again.set(wanted.is_missed_by(*now));
}

struct solver {
  explicit solver(const std::vector<float>& b) : x(b.size()), residual(b), direction(b.size()), product(b.size()) {
    scalars first;
    for (const float each : b) first.next_error += each * each;
    now.set(first);
  }

  void step(cr::stream_ref stream) {
    const vectors all{x, residual, direction, product};
    const auto everywhere = cr::cover<256>(x.size());
    cr::launch(stream, everywhere, turn, all, now);
    cr::launch(stream, everywhere, multiply, all, now);
    cr::launch(stream, everywhere, move, all, now);
  }

  cr::graph steps_until(goal wanted) {
    return cr::capture([&](cr::stream_ref recording) {
      cr::capture_while(
          recording, [&](cr::stream_ref on, cr::condition again) { cr::launch<1, 1>(on, decide, now, wanted, again); },
          [&](cr::stream_ref on) { step(on); });
    });
  }

  cr::device_buffer<float> x, residual, direction, product;
  cr::device_value<scalars> now;
};

}  // namespace gradient
