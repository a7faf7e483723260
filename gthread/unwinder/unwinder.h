// libunwind on this process's code, with registers and stack memory that the caller supplies.
//
// Its local unwinder is never stepped. That tests an address by writing from it to a hidden pipe,
// and goes on using the pipe's numbers after a program has closed them and opened its own files.

#ifndef GTHREAD_UNWINDER_UNWINDER_H_
#define GTHREAD_UNWINDER_UNWINDER_H_

#include <fcntl.h>
#include <libunwind.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdint>

#include "gthread/arch/arch.h"
#include GTHREAD_ARCH_FILE(unwinding.h)

namespace gthread::unwinder {

// For questions about code. Async-signal-safe.
inline unw_addr_space_t local_space() {
  static constinit std::atomic<bool> started = false;
  if (started) return unw_local_addr_space;
  // libunwind may open that pipe as it starts, and must not take a closed 0, 1 or 2 for it.
  const int saved_errno = errno;
  std::array<int, 3> held{};
  for (int& fd : held) {
    fd = open("/", O_PATH | O_CLOEXEC);
    if (fd > 2) syscall(SYS_close, fd);  // A program may have replaced close().
  }
  unw_get_accessors(unw_local_addr_space);
  for (const int fd : held) {
    if (fd >= 0 && fd <= 2) syscall(SYS_close, fd);
  }
  errno = saved_errno;
  started = true;
  return unw_local_addr_space;
}

[[gnu::no_sanitize_address]] inline uintptr_t load(uintptr_t address) {
  using Word [[gnu::may_alias, gnu::aligned(1)]] = uintptr_t;
  return *reinterpret_cast<const Word*>(address);
}

// A stack to unwind. Register kInstructionPointer must be inside the instruction that is being
// executed, so for a function that is making a call it is the return address less one.
class Stack {
 public:
  virtual bool read_register(unw_regnum_t number, uintptr_t& value) = 0;

  // A damaged frame may lead anywhere, and must end the unwinding, not the process.
  virtual bool read_memory(uintptr_t address, uintptr_t& value) {
    for (const uintptr_t byte : {address, address + sizeof value - 1}) {
      const uintptr_t page = byte / arch::kSmallestPageBytes;
      uintptr_t& known = readable_pages_[page % readable_pages_.size()];
      if (page == 0 || (known != page && !is_readable(byte))) return false;
      known = page;
    }
    value = load(address);
    return true;
  }

  // Allocates what `begin` needs, after which that is async-signal-safe. False if out of memory.
  static bool prepare() { return space() != nullptr; }

  // Puts the cursor on the innermost frame. It must not outlive this.
  bool begin(unw_cursor_t& cursor) {
    static constinit std::atomic<bool> caches = false;
    if (!prepare()) return false;
    local_space();
    if (!caches.exchange(true)) unw_set_caching_policy(space(), UNW_CACHE_GLOBAL);
    return unw_init_remote(&cursor, space(), this) == 0;
  }

  // Moves the cursor to the caller's frame. False if there is none.
  bool step(unw_cursor_t& cursor) { return aid_.step(cursor, *this); }

  // libunwind caches what it knows of code, which dlclose may have replaced since.
  static void forget_code() {
    unw_flush_cache(local_space(), 0, 0);
    if (prepare()) unw_flush_cache(space(), 0, 0);
  }

 protected:
  ~Stack() = default;

 private:
  // If the kernel refuses to say, the unwinder is trusted.
  static bool is_readable(uintptr_t address) {
    char byte = 0;
    const iovec to{&byte, 1};
    const iovec from{reinterpret_cast<void*>(address), 1};
    return process_vm_readv(gettid(), &to, 1, &from, 1, 0) == 1 || errno != EFAULT;
  }

  static unw_addr_space_t make_space() {
    // A later libunwind than the header's copies more accessors, which may be null.
    struct {
      unw_accessors_t known;
      std::array<void*, 8> later;
    } all{};
    // The local accessors need their own space, and would take our argument for one of theirs.
    all.known.find_proc_info = [](unw_addr_space_t, unw_word_t address, unw_proc_info_t* info,
                                  int needs_rules, void* stack) {
      const unw_addr_space_t local = local_space();
      const int result =
          unw_get_accessors(local)->find_proc_info(local, address, info, needs_rules, nullptr);
      if (result >= 0 && needs_rules != 0) static_cast<Stack*>(stack)->aid_.expect(*info);
      return result;
    };
    all.known.put_unwind_info = [](unw_addr_space_t, unw_proc_info_t* info, void*) {
      const unw_addr_space_t local = local_space();
      unw_get_accessors(local)->put_unwind_info(local, info, nullptr);
    };
    all.known.get_dyn_info_list_addr = [](unw_addr_space_t, unw_word_t*, void*) -> int {
      return -UNW_ENOINFO;
    };
    all.known.access_mem = [](unw_addr_space_t, unw_word_t address, unw_word_t* value, int write,
                              void* stack) -> int {
      Stack& self = *static_cast<Stack*>(stack);
      return write == 0 && self.aid_.read(address, *value, self) ? 0 : -UNW_EINVAL;
    };
    all.known.access_reg = [](unw_addr_space_t, unw_regnum_t number, unw_word_t* value, int write,
                              void* stack) -> int {
      return write == 0 && static_cast<Stack*>(stack)->read_register(number, *value) ? 0
                                                                                     : -UNW_EBADREG;
    };
    all.known.access_fpreg = [](unw_addr_space_t, unw_regnum_t, unw_fpreg_t*, int, void*) -> int {
      return -UNW_EBADREG;
    };
    return unw_create_addr_space(&all.known, 0);
  }

  // Null if out of memory, and then it is tried again.
  static unw_addr_space_t space() {
    static constinit std::atomic<unw_addr_space_t> kept = nullptr;
    if (kept == nullptr) {
      unw_addr_space_t none = nullptr;
      const unw_addr_space_t made = make_space();
      if (made != nullptr && !kept.compare_exchange_strong(none, made))
        unw_destroy_addr_space(made);
    }
    return kept;
  }

  std::array<uintptr_t, 16> readable_pages_{};
  arch::UnwindAid aid_;
};

}  // namespace gthread::unwinder

#endif  // GTHREAD_UNWINDER_UNWINDER_H_
