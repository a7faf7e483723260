// What every benchmark shares: it measures our side and its peers in one run and prints the ratios.
//
//   int main(int argc, char** argv) {
//     const bench::Suite suite("Switching", argc, argv);
//     suite.compare("static yield", "ns", time_our_yield,
//                   {{"Boost.Fiber", time_fiber_yield, bench::at_most(0.15)}});
//     suite.figure("parked thread", "B", [] { return bench::in_child(bytes_per_thread); },
//                  bench::at_most(192));
//   }
//
// Rows appear as they complete. A missed target is shown as MISSED, and is not a failure.
// If BENCH_ROWS names a file, each row is also added to it, for `tools/run bench --publish`.

#ifndef TESTS_BENCH_HARNESS_H_
#define TESTS_BENCH_HARNESS_H_

#include <chrono>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bench {

// Does the work once and returns its figure, usually the cost of one operation.
using Measurement = std::function<double()>;

struct Target {
  double bound;
  bool is_upper;
};

constexpr Target at_most(double bound) { return {bound, true}; }
constexpr Target at_least(double bound) { return {bound, false}; }

struct Peer {
  std::string name;
  Measurement measure;
  std::optional<Target> target = {};  // For our median divided by this peer's.
};

struct Summary {
  double median;
  double spread;  // Half the range of the repeats' middle half, as a fraction of the median.
};

Summary summarize(std::vector<double> samples);

class Suite {
 public:
  static constexpr int kRepeats = 7;

  // Prints the title. The program's arguments, if any, select the rows whose names contain one.
  Suite(std::string_view title, int argc, char** argv);

  // For skipping costly set-up; compare and figure make this check themselves.
  bool selected(std::string_view name) const;

  // Runs the sides in turn, `repeats` times over, and prints a row for each peer. Returns our
  // summary and then each peer's, or nothing if the row is not selected. Names of up to 44
  // characters, peers of up to 18 and units of up to 5 keep the columns aligned.
  std::vector<Summary> compare(std::string_view name, std::string_view unit,
                               const Measurement& ours, const std::vector<Peer>& peers,
                               int repeats = kRepeats) const;

  // Prints a figure that has no peer. `limit` bounds the figure itself.
  std::optional<Summary> figure(std::string_view name, std::string_view unit,
                                const Measurement& measure, std::optional<Target> limit = {},
                                int repeats = 1) const;

 private:
  std::vector<std::string> filters_;
};

// Runs `work`, which performs `operations` operations, and returns the nanoseconds for each.
template <typename Work>
double nanoseconds_per(std::size_t operations, Work&& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  const std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;
  return elapsed.count() / static_cast<double>(operations);
}

// Makes the compiler hold `value` in memory and assume that it is read and changed here.
template <typename Value>
inline void do_not_optimize(Value& value) {
  asm volatile("" : : "r"(&value) : "memory");
}

// This process's resident memory, counted page by page.
std::size_t resident_bytes();

// Measures in a forked child, which leaves this process's heap and libraries as they were.
// Throws if the child fails.
double in_child(const Measurement& measure);

}  // namespace bench

#endif  // TESTS_BENCH_HARNESS_H_
