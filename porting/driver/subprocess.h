// Running another program, with no shell, and the files that pass between the two.

#ifndef PORTING_DRIVER_SUBPROCESS_H_
#define PORTING_DRIVER_SUBPROCESS_H_

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace driver {

using Words = std::vector<std::string>;

inline void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

// Files to take a program's output. An empty path leaves it the caller's.
struct Redirection {
  std::filesystem::path out = {};
  std::filesystem::path err = {};
};

// Runs a program, which is searched for on PATH, and returns its exit status. Throws if it cannot
// start or a signal ends it.
int run(const Words& command, const Redirection& redirection = {});

// Both throw an error that names the file.
std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, std::string_view text);

// A private folder in TMPDIR, removed with all that it holds. While it exists, a signal that would
// end the command goes to the program that `run` waits for, and ends the command after the removal.
// There may be one at a time.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace driver

#endif  // PORTING_DRIVER_SUBPROCESS_H_
