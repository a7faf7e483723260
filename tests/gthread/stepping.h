// Stopping at each instruction and unwinding from there, in the way that each CPU allows.

#ifndef TESTS_GTHREAD_STEPPING_H_
#define TESTS_GTHREAD_STEPPING_H_

#define UNW_LOCAL_ONLY
#include <libunwind.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <map>
#include <span>

inline void handle(int signal, void (*handler)(int, siginfo_t*, void*)) {
  struct sigaction action{};
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigaction(signal, &action, nullptr);
}

struct Procedure {
  explicit Procedure(const void* inside = nullptr) {
    unw_proc_info_t info{};
    unw_get_proc_info_by_ip(unw_local_addr_space, reinterpret_cast<unw_word_t>(inside), &info,
                            nullptr);
    start = info.start_ip;
    end = info.end_ip;
  }

  bool holds(unw_word_t address) const { return start <= address && address < end; }

  unw_word_t start, end;
};

// The frames above interrupted code, or above the caller.
struct Trace {
  explicit Trace(ucontext_t* interrupted = nullptr);

  void add(uint64_t value) { digest = (digest * 1000003) ^ value; }

  int frames = 0;
  int last_step = 0;
  unw_word_t last_address = 0;
  uint64_t digest = 0;  // Of the return addresses, and of the first frame's preserved registers.
};

inline void (*at_each_step)(ucontext_t*) = nullptr;

#ifdef __x86_64__

constexpr std::array kCopyLoops{"sse2", "avx2", "avx512", ""};

inline unw_word_t address_in(const ucontext_t& context) {
  return context.uc_mcontext.gregs[REG_RIP];
}

inline Trace::Trace(ucontext_t* interrupted) {
  unw_context_t own;
  unw_cursor_t cursor;
  if (interrupted != nullptr) {
    unw_init_local2(&cursor, interrupted, UNW_INIT_SIGNAL_FRAME);
  } else {
    unw_getcontext(&own);
    unw_init_local(&cursor, &own);
  }
  while ((last_step = unw_step(&cursor)) > 0 && ++frames < 200) {
    for (const int reg : {UNW_X86_64_RSP, UNW_X86_64_RBX, UNW_X86_64_RBP, UNW_X86_64_R12,
                          UNW_X86_64_R13, UNW_X86_64_R14, UNW_X86_64_R15, UNW_X86_64_RIP}) {
      unw_get_reg(&cursor, reg, &last_address);
      if (frames == 1 || reg == UNW_X86_64_RIP) add(last_address);
    }
  }
}

// Runs `body`, and calls `judge` at least before each instruction of these procedures.
void step_through(std::span<const Procedure> /*procedures*/, void (*judge)(ucontext_t*),
                  auto body) {
  at_each_step = judge;
  handle(SIGTRAP, [](int, siginfo_t*, void* at) { at_each_step(static_cast<ucontext_t*>(at)); });
  handle(SIGUSR1, [](int, siginfo_t*, void* at) {
    constexpr int kTrapFlag = 0x100;
    static_cast<ucontext_t*>(at)->uc_mcontext.gregs[REG_EFL] ^= kTrapFlag;
  });
  std::raise(SIGUSR1);
  body();
  std::raise(SIGUSR1);
}

#else

constexpr std::array kCopyLoops{"neon", ""};

inline unw_word_t address_in(const ucontext_t& context) { return context.uc_mcontext.pc; }

// By libgcc, which checks each signed return address, where Debian 12's libunwind would stop.
inline Trace::Trace(ucontext_t* interrupted) {
  bool is_above = interrupted == nullptr;
  auto visit = [&](_Unwind_Context* frame) {
    const uintptr_t address = _Unwind_GetIP(frame);
    if (!is_above) {
      is_above = address == address_in(*interrupted);
    } else if (address != 0) {
      if (++frames == 1 && interrupted != nullptr) {
        add(_Unwind_GetCFA(frame));
        for (int number = 19; number <= 29; ++number) add(_Unwind_GetGR(frame, number));
      }
      add(last_address = address);
    }
    return frames < 200 ? _URC_NO_REASON : _URC_NORMAL_STOP;
  };
  const _Unwind_Reason_Code end = _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* to) { return (*static_cast<decltype(visit)*>(to))(frame); },
      &visit);
  last_step = end == _URC_END_OF_STACK && is_above ? 0 : -1;
}

// There is no trap flag, so every instruction is a breakpoint but the one that is about to run.
void step_through(std::span<const Procedure> procedures, void (*judge)(ucontext_t*), auto body) {
  constexpr uint32_t kBreakpoint = 0xD4200000;
  static std::map<uintptr_t, uint32_t> original;
  static uintptr_t running;
  static constexpr auto write = [](uintptr_t address, uint32_t instruction) {
    *reinterpret_cast<uint32_t*>(address) = instruction;
    __builtin___clear_cache(reinterpret_cast<char*>(address), reinterpret_cast<char*>(address + 4));
  };
  for (const Procedure& procedure : procedures) {
    for (running = procedure.start; running < procedure.end; running += 4) {
      mprotect(reinterpret_cast<void*>(running & -getpagesize()), 1,
               PROT_READ | PROT_WRITE | PROT_EXEC);
      original[running] = *reinterpret_cast<uint32_t*>(running);
      write(running, kBreakpoint);
    }
  }
  running = procedures[0].start;
  at_each_step = judge;
  handle(SIGTRAP, [](int, siginfo_t*, void* at) {
    write(running, kBreakpoint);
    running = address_in(*static_cast<ucontext_t*>(at));
    write(running, original.at(running));
    at_each_step(static_cast<ucontext_t*>(at));
  });
  body();
  for (const auto& [address, instruction] : original) write(address, instruction);
}

#endif

#endif  // TESTS_GTHREAD_STEPPING_H_
