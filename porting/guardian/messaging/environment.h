// The environment variables that place a process.

#ifndef PORTING_GUARDIAN_MESSAGING_ENVIRONMENT_H_
#define PORTING_GUARDIAN_MESSAGING_ENVIRONMENT_H_

#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>

namespace guardian {

// Null if the variable is empty, too.
inline const char* environment(const char* variable) {
  const char* value = secure_getenv(variable);
  return value != nullptr && *value != '\0' ? value : nullptr;
}

// A relative path keeps the meaning that it first had, even if the program then changes folder.
class PinnedPath {
 public:
  const std::string& of(std::string path) {
    if (path != given_) {
      std::error_code error;
      const std::filesystem::path full = std::filesystem::absolute(path, error);
      full_ = error ? path : full.string();
      given_ = std::move(path);
    }
    return full_;
  }

 private:
  std::string given_;
  std::string full_;
};

}  // namespace guardian

#endif  // PORTING_GUARDIAN_MESSAGING_ENVIRONMENT_H_
