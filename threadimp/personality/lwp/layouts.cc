#include "threadimp/personality/lwp/layouts.h"

#include <link.h>

#include <algorithm>
#include <cerrno>
#include <span>
#include <unordered_map>

#include "threadimp/scheduler/interface.h"

namespace threadimp::lwp {
namespace {

using gthread::arch::CallerState;
using gthread::arch::FrameLayout;

struct Site {
  FrameLayout layout;
  // A library may be unloaded, and other code loaded at its address. The program itself cannot.
  bool is_in_program;
  uint64_t unloads;
};

// The loader lists the program first, and with it a count of all that it has ever unloaded.
dl_phdr_info program_info() {
  dl_phdr_info info{};
  dl_iterate_phdr(
      [](dl_phdr_info* program, size_t /*size*/, void* result) {
        *static_cast<dl_phdr_info*>(result) = *program;
        return 1;
      },
      &info);
  return info;
}

[[gnu::noinline]] Site study(const CallerState& caller, const char* call) {
  const int saved_errno = errno;
  const std::optional layout = gthread::arch::find_layout(caller);
  errno = saved_errno;
  if (!layout) {
    sched::fault(call,
                 "the caller at %#zx has no usable unwind information; compile it with "
                 "-fasynchronous-unwind-tables",
                 caller.resume_address);
  }
  const dl_phdr_info program = program_info();
  const auto holds_caller = [&](const ElfW(Phdr) & segment) {
    return segment.p_type == PT_LOAD &&
           caller.resume_address - program.dlpi_addr - segment.p_vaddr < segment.p_memsz;
  };
  return {*layout,
          std::ranges::any_of(std::span(program.dlpi_phdr, program.dlpi_phnum), holds_caller),
          program.dlpi_subs};
}

}  // namespace

const FrameLayout& layout_of(const CallerState& caller, const char* call) {
  static auto& sites = *new std::unordered_map<uintptr_t, Site>;
  const auto known = sites.find(caller.resume_address);
  if (known != sites.end() &&
      (known->second.is_in_program || known->second.unloads == program_info().dlpi_subs)) {
    return known->second.layout;
  }
  return sites.insert_or_assign(caller.resume_address, study(caller, call)).first->second.layout;
}

}  // namespace threadimp::lwp
