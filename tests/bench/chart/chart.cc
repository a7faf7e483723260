// Draws the cost of a turn and the bytes per thread against the size of the live stack, for the
// workload of workloads/turns.h, into bench-chart.svg in the current folder.

#include <array>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

#include "tests/bench/harness.h"
#include "tests/bench/workloads/turns.h"

namespace {

constexpr std::array<size_t, 5> kLiveBytes{64, 256, 1024, 4096, 16384};
constexpr int kRepeats = 3;

struct Library {
  const char* name;
  const char* colour;
  const char* dashes;
  double (*turns)(const bench::Turns&);
  size_t lanes = 1;
};

constexpr std::array kLibraries{
    Library{"swapped threads", "#0072b2", "none", bench::swapped_turns},
    Library{"swapped, 64 lanes", "#56b4e9", "none", bench::swapped_turns, 64},
    Library{"static threads", "#009e73", "none", bench::static_turns},
    Library{"copy baseline", "#777777", "2 4", bench::copy_baseline_turns},
    Library{"Boost.Fiber", "#d55e00", "7 4", bench::boost_fiber_turns},
    Library{"State Threads", "#cc79a7", "12 4", bench::state_threads_turns}};

// One plot, with both axes logarithmic.
struct Panel {
  const char* title;
  size_t threads;
  bool weighed;
  int left;
  int lowest_power;
  int highest_power;

  static constexpr int kTop = 40;
  static constexpr int kWidth = 250;
  static constexpr int kHeight = 260;

  [[nodiscard]] double x(size_t column) const {
    return left + (kWidth * static_cast<double>(column) / (kLiveBytes.size() - 1));
  }

  [[nodiscard]] double y(double value) const {
    return kTop + (kHeight * (highest_power - std::log10(value)) / (highest_power - lowest_power));
  }
};

double measure(const Library& library, size_t live_bytes, const Panel& panel) {
  const bench::Turns turns{.threads = panel.threads,
                           .live_bytes = live_bytes,
                           .timed_turns = 50'000,
                           .weighed = panel.weighed,
                           .lanes = library.lanes};
  std::vector<double> samples(panel.weighed ? 1 : kRepeats);
  for (double& sample : samples) sample = bench::in_child([&] { return library.turns(turns); });
  return bench::summarize(samples).median;
}

void draw_text(std::ostream& svg, double x, double y, const char* anchor, const std::string& text) {
  svg << "<text x='" << x << "' y='" << y << "' text-anchor='" << anchor << "'>" << text
      << "</text>\n";
}

void begin_line(std::ostream& svg, const char* colour, const char* dashes, double width) {
  svg << "<polyline fill='none' stroke='" << colour << "' stroke-dasharray='" << dashes
      << "' stroke-width='" << width << "' points='";
}

void draw_axes(std::ostream& svg, const Panel& panel) {
  const double middle = panel.x(kLiveBytes.size() / 2);
  draw_text(svg, middle, Panel::kTop - 18, "middle", panel.title);
  draw_text(svg, middle, Panel::kTop + Panel::kHeight + 38, "middle", "live stack, bytes");
  for (int power = panel.lowest_power; power <= panel.highest_power; ++power) {
    const auto value = std::lround(std::pow(10, power));
    const double y = panel.y(static_cast<double>(value));
    begin_line(svg, "#dddddd", "none", 1);
    svg << panel.left << ',' << y << ' ' << panel.left + Panel::kWidth << ',' << y << "'/>\n";
    draw_text(svg, panel.left - 8, y + 4, "end", std::to_string(value));
  }
  for (size_t column = 0; column < kLiveBytes.size(); ++column) {
    draw_text(svg, panel.x(column), Panel::kTop + Panel::kHeight + 18, "middle",
              std::to_string(kLiveBytes[column]));
  }
}

void draw_panel(std::ostream& svg, const Panel& panel) {
  draw_axes(svg, panel);
  std::cout << "  " << panel.title << ", with live bytes of";
  for (const size_t live_bytes : kLiveBytes) std::cout << ' ' << live_bytes;
  for (const Library& library : kLibraries) {
    std::cout << "\n    " << library.name << ':';
    begin_line(svg, library.colour, library.dashes, 2.5);
    for (size_t column = 0; column < kLiveBytes.size(); ++column) {
      std::cout.flush();
      const double value = measure(library, kLiveBytes[column], panel);
      std::cout << ' ' << std::lround(value);
      svg << panel.x(column) << ',' << panel.y(value) << ' ';
    }
    svg << "'/>\n";
  }
  std::cout << '\n';
}

void draw_legend(std::ostream& svg) {
  int x = 60;
  for (const Library& library : kLibraries) {
    begin_line(svg, library.colour, library.dashes, 2.5);
    svg << x << ",366 " << x + 30 << ",366'/>\n";
    draw_text(svg, x + 36, 370, "start", library.name);
    x += 160;
  }
}

}  // namespace

int main(int argc, char** argv) {
  const bench::Suite suite("Chart", argc, argv);
  if (!suite.selected("chart")) return 0;
  std::ostringstream svg;
  svg << "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 1020 390' width='1020' height='390' "
         "font-family='sans-serif' font-size='13'>\n<rect width='1020' height='390' "
         "fill='white'/>\n";
  draw_panel(svg, {"Nanoseconds per switch, 16 threads", 16, false, 60, 0, 4});
  draw_panel(svg, {"Nanoseconds per switch, 10,000 threads", 10'000, false, 395, 0, 4});
  draw_panel(svg, {"Resident bytes for each of 10,000", 10'000, true, 735, 2, 5});
  draw_legend(svg);

  const std::filesystem::path path = std::filesystem::absolute("bench-chart.svg");
  if (!(std::ofstream(path) << svg.str() << "</svg>\n" << std::flush)) {
    std::cerr << "cannot write " << path << '\n';
    return 1;
  }
  std::cout << "  drawn in " << path.string() << '\n';
}
