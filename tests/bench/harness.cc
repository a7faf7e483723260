#include "tests/bench/harness.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <stdexcept>
#include <system_error>

namespace bench {
namespace {

template <typename... Values>
std::string format(const char* pattern, Values... values) {
  std::array<char, 256> text{};
  std::snprintf(text.data(), text.size(), pattern, values...);
  return text.data();
}

void print_row(std::string_view name, const std::string& ours, const std::string& peer,
               const std::string& theirs, const std::string& ratio, const std::string& verdict) {
  std::string row =
      format("  %-44s %-21s %-18s %-21s %7s  %s", std::string(name).c_str(), ours.c_str(),
             peer.c_str(), theirs.c_str(), ratio.c_str(), verdict.c_str());
  row.erase(row.find_last_not_of(' ') + 1);
  std::puts(row.c_str());
  std::fflush(stdout);
}

void report(std::string_view name, const std::string& ours, const std::string& peer,
            const std::string& theirs, const std::string& ratio, const std::string& verdict) {
  print_row(name, ours, peer, theirs, ratio, verdict);
  const char* path = std::getenv("BENCH_ROWS");
  if (path == nullptr) return;
  std::ofstream rows(path, std::ios::app);
  rows << name << '\t' << ours << '\t' << peer << '\t' << theirs << '\t' << ratio << '\t' << verdict
       << std::endl;
  if (!rows) throw std::runtime_error(format("cannot write %s", path));
}

std::string describe(const Summary& summary, std::string_view unit, int repeats) {
  const double size = std::abs(summary.median);
  const int decimals = size >= 100 ? 0 : (size >= 10 ? 1 : 2);
  return format("%9.*f %-5s", decimals, summary.median, std::string(unit).c_str()) +
         (repeats > 1 ? format("+-%.0f%%", 100 * summary.spread) : "");
}

std::string judge(double value, const std::optional<Target>& target) {
  if (!target) return "";
  const bool met = target->is_upper ? value <= target->bound : value >= target->bound;
  return format("%s %g %s", target->is_upper ? "<=" : ">=", target->bound, met ? "met" : "MISSED");
}

// noexcept, so that an exception cannot carry the child back into the benchmark.
[[noreturn]] void measure_and_exit(const Measurement& measure, int pipe) noexcept {
  const double result = measure();
  std::fflush(nullptr);
  _exit(write(pipe, &result, sizeof result) == sizeof result ? EXIT_SUCCESS : EXIT_FAILURE);
}

}  // namespace

Summary summarize(std::vector<double> samples) {
  if (samples.empty()) throw std::invalid_argument("a benchmark needs at least one repeat");
  std::ranges::sort(samples);
  const std::size_t last = samples.size() - 1;
  const double median = (samples[last / 2] + samples[(last + 1) / 2]) / 2;
  const double range = samples[last - last / 4] - samples[last / 4];
  return {median, median == 0 ? 0 : range / 2 / std::abs(median)};
}

Suite::Suite(std::string_view title, int argc, char** argv) : filters_(argv + 1, argv + argc) {
  if (std::ranges::any_of(filters_, [](const auto& text) { return text.starts_with("--"); })) {
    std::printf("usage: %s [TEXT...]\nRuns the rows whose names contain a TEXT, or all of them.\n",
                argv[0]);
    std::exit(filters_.front() == "--help" ? EXIT_SUCCESS : 2);
  }
  std::printf("\n%s\n", std::string(title).c_str());
  print_row("work", "     ours", "peer", "   theirs", "ratio", "target");
}

bool Suite::selected(std::string_view name) const {
  return filters_.empty() || std::ranges::any_of(filters_, [&](const std::string& filter) {
           return name.find(filter) != std::string_view::npos;
         });
}

std::vector<Summary> Suite::compare(std::string_view name, std::string_view unit,
                                    const Measurement& ours, const std::vector<Peer>& peers,
                                    int repeats) const {
  if (!selected(name)) return {};
  std::vector<std::vector<double>> samples(1 + peers.size());
  for (int repeat = 0; repeat < repeats; ++repeat) {
    samples[0].push_back(ours());
    for (std::size_t i = 0; i < peers.size(); ++i) samples[i + 1].push_back(peers[i].measure());
  }
  std::vector<Summary> summaries(samples.size());
  std::ranges::transform(samples, summaries.begin(), summarize);

  const std::string our_figure = describe(summaries[0], unit, repeats);
  if (peers.empty()) report(name, our_figure, "", "", "", "");
  for (std::size_t i = 0; i < peers.size(); ++i) {
    const double ratio = summaries[0].median / summaries[i + 1].median;
    report(name, our_figure, peers[i].name, describe(summaries[i + 1], unit, repeats),
           format("%.*fx", ratio < 0.01 ? 4 : (ratio < 0.1 ? 3 : 2), ratio),
           judge(ratio, peers[i].target));
  }
  return summaries;
}

std::optional<Summary> Suite::figure(std::string_view name, std::string_view unit,
                                     const Measurement& measure, std::optional<Target> limit,
                                     int repeats) const {
  if (!selected(name)) return {};
  std::vector<double> samples(repeats);
  std::ranges::generate(samples, std::cref(measure));
  const Summary summary = summarize(samples);
  report(name, describe(summary, unit, repeats), "", "", "", judge(summary.median, limit));
  return summary;
}

std::size_t resident_bytes() {
  // The counters behind /proc/self/statm lag by up to a batch of pages for each CPU.
  std::ifstream rollup("/proc/self/smaps_rollup");
  std::size_t kibibytes = 0;
  for (std::string word; rollup >> word;) {
    if (word == "Rss:" && rollup >> kibibytes) return kibibytes * 1024;
  }
  throw std::runtime_error("cannot read Rss from /proc/self/smaps_rollup");
}

double in_child(const Measurement& measure) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (child == 0) measure_and_exit(measure, ends[1]);
  close(ends[1]);
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  double result = 0;
  const bool measured = status == 0 && read(ends[0], &result, sizeof result) == sizeof result;
  close(ends[0]);
  if (measured) return result;
  throw std::runtime_error(WIFSIGNALED(status)
                               ? format("a measurement ended by signal %d", WTERMSIG(status))
                               : format("a measurement exited with %d", WEXITSTATUS(status)));
}

}  // namespace bench
