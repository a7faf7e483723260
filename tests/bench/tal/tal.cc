// Compiled TAL against plain C, and the time that nonstop-tal takes.

#include <sys/resource.h>
#include <threadimp.h>

#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>

#include "porting/driver/subprocess.h"
#include "tests/bench/harness.h"
#include "tests/bench/tal/work.h"

namespace {

namespace fs = std::filesystem;
using Work = int32_t (*)(int16_t, int16_t);

double time_work(Work work, Kind kind) {
  constexpr size_t kPasses = 20'000;
  work(kSetUp, kItems);
  c_work(kSetUp, kItems);
  for (int pass = 0; pass < 2; ++pass) {
    if (work(kind, kItems) != c_work(kind, kItems) && work != c_work)
      throw std::runtime_error("TAL and C disagree");
  }
  return bench::nanoseconds_per(kPasses * kItems, [&] {
    for (size_t pass = 0; pass < kPasses; ++pass) work(kind, kItems);
  });
}

void compare_work(const bench::Suite& suite, const std::string& variant, Work work,
                  std::optional<bench::Target> target = {}) {
  for (const auto& row : {std::pair{"arrays, ", kArrays}, std::pair{"records, ", kRecords},
                          std::pair{"moves, ", kMoves}, std::pair{"scans, ", kScans}}) {
    suite.compare(row.first + variant, "ns", [&] { return time_work(work, row.second); },
                  {{"C", [&] { return time_work(c_work, row.second); }, target}});
  }
}

double time_yields(Thread_Proc* yielder) {
  constexpr size_t kYields = 1'000'000;
  for (int thread = 0; thread < 2; ++thread) Thread_Create(yielder, kYields, 0, 0);
  return bench::nanoseconds_per(2 * kYields, Thread_Run);
}

// Procedures of ten lines, each of which calls the one before.
fs::path write_program(const fs::path& folder, int lines) {
  fs::path path = folder / (std::to_string(lines) + ".tal");
  std::ofstream file(path);
  for (int number = 1; number <= lines / 10; ++number) {
    file << "INT PROC p" << number << "(text, count);\n"
         << "  STRING .text; INT count;\n"
         << "BEGIN\n"
         << "  STRING copy[0:79], .next; INT i, sum := " << number << ";\n"
         << "  copy ':=' text FOR count BYTES & 0;  ! A comment\n"
         << "  SCAN copy UNTIL \",\" -> @next;\n"
         << "  FOR i := 0 TO @next '-' @copy DO sum := sum + copy[i].<12:15>;\n"
         << "  IF sum > 9 THEN sum := p" << std::max(number - 1, 1) << "(next, count - i);\n"
         << "  RETURN sum;\n"
         << "END;\n";
  }
  return path;
}

double milliseconds_of(const driver::Words& command) {
  return bench::nanoseconds_per(1'000'000, [&] {
    if (driver::run(command) != 0) throw std::runtime_error(command[0] + " failed");
  });
}

double peak_mebibytes_of(const driver::Words& command) {
  return bench::in_child([&] {
    milliseconds_of(command);
    rusage usage{};
    getrusage(RUSAGE_CHILDREN, &usage);
    return static_cast<double>(usage.ru_maxrss) / 1024;
  });
}

void compare_builds(const bench::Suite& suite) {
  constexpr int kRepeats = 3;
  const fs::path here = fs::read_symlink("/proc/self/exe").parent_path();
  const fs::path compiler = here / "../../../porting/tal/prefix/bin/nonstop-tal";
  const driver::TemporaryFolder folder;
  const fs::path output = folder.path() / "output";

  const auto translation = [&](int lines) -> driver::Words {
    return {compiler, "--emit-cpp", write_program(folder.path(), lines), "-o", output};
  };
  const driver::Words large = translation(100'000);
  const driver::Words small = translation(10'000);
  suite.compare(
      "translate 100,000 lines", "ms", [&] { return milliseconds_of(large); },
      {{"10,000 lines", [&] { return milliseconds_of(small); }, bench::at_most(11)}}, kRepeats);
  suite.compare(
      "translate 100,000 lines, memory", "MiB", [&] { return peak_mebibytes_of(large); },
      {{"10,000 lines", [&] { return peak_mebibytes_of(small); }, bench::at_most(11)}}, 1);

  const fs::path empty = folder.path() / "empty.cc";
  driver::write_file(empty, "#include <string>\nint main() {}\n");
  const driver::Words ours = {compiler, here / "stock.tal", "-o", output};
  const driver::Words theirs = {"c++", "-std=c++20", "-O2", empty, "-o", output};
  suite.compare(
      "build stock.tal", "ms", [&] { return milliseconds_of(ours); },
      {{"empty C++ main", [&] { return milliseconds_of(theirs); }, bench::at_most(3)}}, kRepeats);
}

}  // namespace

int main(int argc, char** argv) {
  const bench::Suite suite("Compiled TAL", argc, argv);
  compare_work(suite, "traps off", untrapped_work, bench::at_most(1.3));
  compare_work(suite, "traps on", trapped_work);
  compare_work(suite, "old TAL", old_work);
  suite.compare("Thread^Yield", "ns", [] { return time_yields(tal_yielder); },
                {{"Thread_Yield", [] { return time_yields(c_yielder); }, bench::at_most(1.2)}});
  compare_builds(suite);
}
