// Boost.Fiber, set up for speed.

#ifndef TESTS_BENCH_WORKLOADS_FIBERS_H_
#define TESTS_BENCH_WORKLOADS_FIBERS_H_

#include <boost/fiber/fiber.hpp>
#include <boost/fiber/pooled_fixedsize_stack.hpp>
#include <cstddef>
#include <memory>

namespace bench {

// Stacks that lie a power of two apart would all compete for the same few cache lines.
constexpr size_t kFiberStackStride = (64 << 10) + 768;

// A fiber whose stack comes from a pool, as a static thread's does.
boost::fibers::fiber pooled_fiber(auto body) {
  thread_local boost::fibers::pooled_fixedsize_stack stacks(kFiberStackStride);
  return boost::fibers::fiber(std::allocator_arg, stacks, body);
}

// Makes `count` fibers and runs them. Joining only the last is the cheapest way to do that.
void run_fibers(size_t count, auto body) {
  for (; count > 1; --count) pooled_fiber(body).detach();
  pooled_fiber(body).join();
}

}  // namespace bench

#endif  // TESTS_BENCH_WORKLOADS_FIBERS_H_
