#include "threadimp/debug/symbols.h"

#include <cxxabi.h>
#include <libunwind.h>
#include <link.h>

#include <algorithm>
#include <cerrno>
#include <cinttypes>
#include <cstdlib>

#include "gthread/unwinder/unwinder.h"
#include "threadimp/debug/symbol_table.h"

// A language's run-time may define this, to append a frame's place in the source to `text`, which
// has room for `size` bytes. It must not take the heap.
extern "C" [[gnu::weak]] void nonstop_gthread_source_lines(uintptr_t frame, char* text,
                                                           size_t size);

namespace threadimp::debug {
namespace {

// The demangler refuses anything longer.
using Symbol = std::array<char, 1024>;

// From the file's full symbol table, so static functions have names too. Empty if there is none.
// It takes the heap, but also finds a file that was loaded by a relative path.
std::string_view find_symbol(uintptr_t frame, Symbol& symbol) {
  unw_addr_space_t space = gthread::unwinder::local_space();
  unw_word_t offset = 0;
  const int error = unw_get_accessors(space)->get_proc_name(space, frame, symbol.data(),
                                                            symbol.size(), &offset, nullptr);
  if (error != 0 && error != -UNW_ENOMEM) return {};
  // In a stripped file the nearest symbol is often that of an earlier function.
  unw_proc_info_t function;
  if (unw_get_proc_info_by_ip(space, frame, &function, nullptr) == 0 &&
      function.start_ip > frame - offset) {
    return {};
  }
  return symbol.data();
}

struct Location {
  const char* file;
  uintptr_t offset;
  const char* path = "";
};

Location locate(uintptr_t frame) {
  Location location{"?", frame};
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t /*size*/, void* result) {
        auto& found = *static_cast<Location*>(result);
        const uintptr_t offset = found.offset - object->dlpi_addr;
        for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
          if (segment.p_type != PT_LOAD || offset - segment.p_vaddr >= segment.p_memsz) continue;
          const std::string_view path =
              *object->dlpi_name != '\0' ? object->dlpi_name : program_invocation_name;
          found = {path.data() + (path.rfind('/') + 1), offset,
                   *object->dlpi_name != '\0' ? object->dlpi_name : "/proc/self/exe"};
          return 1;
        }
        return 0;
      },
      &location);
  return location;
}

}  // namespace

std::string_view describe_frame(uintptr_t frame, Names names, FrameText& text) {
  Symbol symbol{};
  const Location location = locate(frame);
  const std::string_view found = names == Names::kDemangled
                                     ? find_symbol(frame, symbol)
                                     : read_function_name(location.path, location.offset, symbol);
  const char* name = found.empty() ? "??" : symbol.data();
  // Any other name would be taken for a type's: "f" for float.
  char* demangled = names == Names::kDemangled && found.starts_with("_Z")
                        ? abi::__cxa_demangle(name, nullptr, nullptr, nullptr)
                        : nullptr;
  std::snprintf(text.data(), text.size(), "%.800s (%.150s+0x%" PRIxPTR ")",
                demangled != nullptr ? demangled : name, location.file, location.offset);
  if (demangled != nullptr) std::free(demangled);
  if (nonstop_gthread_source_lines != nullptr) {
    nonstop_gthread_source_lines(frame, text.data(), text.size());
  }
  return text.data();
}

bool may_be_in_allocator(std::span<const uintptr_t> frames) {
  constexpr size_t kDeepestAllocator = 12;
  constexpr std::array kOperators{"_Znw", "_Zna", "_Zdl", "_Zda"};
  constexpr std::array kFunctions{"alloc", "free", "memalign", "mall", "fork"};
  if (frames.empty()) return true;
  const char* innermost_file = locate(frames[0]).file;
  bool has_entry = false;  // Whether the outermost frame so far in the innermost file has a name.
  bool has_left_file = false;
  for (size_t index = 0; index < std::min(frames.size(), kDeepestAllocator); ++index) {
    Symbol symbol{};
    const Location location = locate(frames[index]);
    const std::string_view name = read_function_name(location.path, location.offset, symbol);
    const auto begins = [&](const char* word) { return name.starts_with(word); };
    const auto holds = [&](const char* word) { return name.find(word) != name.npos; };
    // The inner functions of a stripped library have no names, and some are reached by a jump.
    has_left_file = has_left_file || location.file != innermost_file;
    if (!has_left_file) has_entry = !name.empty();
    if (begins("_Z") ? std::ranges::any_of(kOperators, begins)
                     : std::ranges::any_of(kFunctions, holds)) {
      return true;
    }
  }
  return !has_entry;
}

}  // namespace threadimp::debug
