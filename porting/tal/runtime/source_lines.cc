// Gives the package's backtraces their files and lines, from the program's debug information.

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string_view>

extern "C" {

[[gnu::weak]] extern const char tal_is_linked;

// GCC's libbacktrace, whose header other compilers do not find. It never takes the heap.
struct backtrace_state;
using OnError = void (*)(void* data, const char* message, int error);
using OnLine = int (*)(void* data, std::uintptr_t pc, const char* file, int line,
                       const char* function);
backtrace_state* backtrace_create_state(const char* program, int threaded, OnError on_error,
                                        void* data);
int backtrace_pcinfo(backtrace_state* state, std::uintptr_t pc, OnLine on_line, OnError on_error,
                     void* data);
}

namespace {

struct Description {
  char* text;
  std::size_t size;
  const char* joint = " at";
};

// A frame with no debug information is shown without a line.
void ignore(void* /*data*/, const char* /*message*/, int /*error*/) {}

// Called for the innermost of the calls that were inlined in a frame, then for each around it.
int add_line(void* data, std::uintptr_t /*pc*/, const char* file, int line,
             const char* /*function*/) {
  if (file == nullptr || line == 0) return 0;
  const std::string_view path = file;
  const bool is_kit = path.ends_with(".h") && path.find("/tal/") != path.npos;
  if (is_kit || path.find("/include/c++/") != path.npos) return 0;
  auto& description = *static_cast<Description*>(data);
  const std::size_t used = std::strlen(description.text);
  std::snprintf(description.text + used, description.size - used, "%s %s:%d", description.joint,
                file + (path.rfind('/') + 1), line);
  description.joint = ", called at";
  return 0;
}

}  // namespace

extern "C" void nonstop_gthread_source_lines(std::uintptr_t frame, char* text, std::size_t size) {
  // The program lies below 2 GiB, and shared libraries above.
  if (&tal_is_linked == nullptr || frame > INT32_MAX) return;
  static backtrace_state* const state =
      backtrace_create_state("/proc/self/exe", 1, ignore, nullptr);
  Description description{text, size};
  if (state != nullptr) backtrace_pcinfo(state, frame, add_line, ignore, &description);
}
