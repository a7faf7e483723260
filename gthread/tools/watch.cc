#include "gthread/tools/watch.h"

#include <pthread.h>

#include <algorithm>
#include <cerrno>
#include <exception>
#include <unordered_map>
#include <utility>

#include "gthread/arch/arch.h"
#include "gthread/internal/control_block.h"
#include "gthread/internal/fault.h"
#include "gthread/memory/leaks.h"
#include "gthread/memory/memcheck.h"
#include "gthread/memory/pages.h"
#include "gthread/tools/asan.h"
#include "gthread/tools/stack.h"

extern "C" {
[[gnu::used]] constinit std::atomic<int32> gthread_unwatched_marker = GTHREAD_VERSION;
}

namespace gthread::tools {

using internal::has;

// Signal handlers and a swapper's Resize run there too.
constexpr size_t kTransitBytes = 512 << 10;

// A context that a watched switch has captured.
struct Capture {
  // Tell it from a later context in the same block that was built, not captured.
  char* tip = nullptr;
  uintptr_t resume_address = 0;

  Stack stack;
  asan::Shadow shadow;
};

struct Watcher {
  Watcher() {
    if (transit == nullptr) internal::fault("a watched switch", "out of memory for its stack");
  }
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  ~Watcher() {
    memcheck::deregister_stack(running_id);
    memcheck::deregister_stack(transit_id);
    internal::unmap_pages(transit, kTransitBytes);
  }

  asan::CurrentStack current_stack;
  char* transit =
      internal::map_stack(kTransitBytes, arch::page_bytes(), internal::Placement::kAnywhere);
  uintptr_t transit_id = memcheck::register_stack(transit, transit + kTransitBytes - 1);
  Stack running = current_stack.home();
  // Not registered again before we have left it, or its growth would look like a move.
  uintptr_t running_id = memcheck::kNoStack;
  std::unordered_map<GThread_CB, Capture> captures;
  std::unordered_map<char*, Stack> shared_stacks;  // By origin.
  TransitHook hook = nullptr;
};

// Not an object with a destructor: those run before the static ones, which may still switch.
[[gnu::tls_model("initial-exec")]] constinit thread_local Watcher* this_watcher = nullptr;

namespace {

// A switch must leave errno alone.
class KeptErrno {
 public:
  KeptErrno() = default;
  KeptErrno(const KeptErrno&) = delete;
  KeptErrno& operator=(const KeptErrno&) = delete;
  ~KeptErrno() { errno = value_; }

 private:
  int value_ = errno;
};

Watcher& watcher() {
  if (this_watcher != nullptr) return *this_watcher;
  const KeptErrno kept;
  static const pthread_key_t exit_key = [] {
    pthread_key_t key{};
    if (pthread_key_create(&key, [](void*) { delete std::exchange(this_watcher, nullptr); }) != 0) {
      internal::fault("a watched switch", "the process has no thread-specific key left");
    }
    return key;
  }();
  this_watcher = new Watcher;
  pthread_setspecific(exit_key, this_watcher);
  return *this_watcher;
}

void start_watching() { gthread_unwatched_marker = ~GTHREAD_VERSION; }

// Whether some of its frames lie where other threads' will.
bool shares_stack(GThread_CB cb) {
  if (!has(cb, internal::kMain)) return !GTHREAD_STATIC(cb);
  return internal::has_origin(cb) && cb->StackStart < cb->StackOrigin;
}

Stack stack_below(const Watcher& self, char* high) {
  if (const auto found = self.shared_stacks.find(high); found != self.shared_stacks.end()) {
    return found->second;
  }
  const Stack home = self.current_stack.home();
  return {home.holds(high) ? home.low : nullptr, high};
}

// The stack that the running context, whose stack pointer is `tip`, is on. The client may have
// moved to another by its own means.
Stack stack_at(const Watcher& self, char* tip) {
  if (self.running.holds(tip)) return self.running;
  return self.current_stack.home().holds(tip) ? self.current_stack.home() : Stack{nullptr, tip};
}

const Capture* capture_in(const Watcher& self, GThread_CB cb) {
  const auto found = self.captures.find(cb);
  const bool is_current = found != self.captures.end() && found->second.tip == cb->StackStart &&
                          found->second.resume_address == arch::resume_address_of(cb);
  return is_current ? &found->second : nullptr;
}

Stack stack_of(const Watcher& self, GThread_CB cb) {
  if (const Capture* capture = capture_in(self, cb)) return capture->stack;
  if (has(cb, internal::kMain)) return stack_at(self, cb->StackStart);
  if (GTHREAD_STATIC(cb)) return {internal::static_limit(cb), cb->StackOrigin};
  return stack_below(self, cb->StackOrigin);
}

// Frames that will be copied lose their red zones until they are resumed, so that anyone may copy
// them and any others may take their place. `jumps` is for a context that may be left by a call
// that never returns, before which instrumented code clears the shadow of its whole stack.
void note_capture(Watcher& self, GThread_CB cb, bool jumps) {
  Capture& capture = self.captures[cb];
  char* tip = capture.tip = cb->StackStart;
  capture.resume_address = arch::resume_address_of(cb);
  capture.stack = stack_at(self, tip);
  const bool shares = shares_stack(cb) && capture.stack.holds(cb->StackOrigin);
  char* shared_end = shares ? cb->StackOrigin : tip;
  capture.shadow.save(tip, jumps ? capture.stack.high : shared_end);
  if (capture.stack.high != shared_end) capture.shadow.keep_only_red_zones();
  asan::clear_shadow(tip, shared_end);
  self.current_stack.expose_fake_frames(tip, capture.stack.high);
  self.current_stack.expose_fake_frames(&arch::context_of(cb), &arch::context_of(cb) + 1);
}

uintptr_t register_stack(Stack stack, const char* tip) {
  // Too wide a guess could take in another stack, and a move there would look like a push.
  return memcheck::register_stack(stack.low != nullptr ? stack.low : tip - arch::kRedZoneBytes,
                                  stack.high);
}

// From the transit stack only, where Memcheck cannot mistake the change for the move itself.
void enter(Watcher& self, Stack stack, const char* tip) {
  self.running = stack;
  self.current_stack.move_to(stack);
  memcheck::deregister_stack(self.running_id);
  self.running_id = register_stack(stack, tip);
}

// Memcheck expects the red zone below a stack pointer to be accessible. So must be all from there
// to `room_end`, where frames are about to be written.
void open_room(const char* tip, const char* room_end) {
  memcheck::mark(memcheck::kMakeUndefined, tip - arch::kRedZoneBytes, room_end);
}

void resume(Watcher& self, GThread_CB cb) {
  if (const Capture* capture = capture_in(self, cb)) capture->shadow.restore(cb->StackStart);
  enter(self, stack_of(self, cb), cb->StackStart);
}

// The frames above `tip` are left for good, or until a capture brings their red zones back.
void abandon(const Watcher& self, char* tip) { asan::clear_shadow(tip, stack_at(self, tip).high); }

// The tools follow a call to another stack and back, even if it ends by an exception.
class ForeignStackCall {
 public:
  ForeignStackCall(Watcher& self, Stack stack)
      : self_(self), outer_(stack_at(self, arch::stack_pointer())), outer_id_(self.running_id) {
    self.current_stack.expose_fake_frames(arch::stack_pointer(), outer_.high);
    if (stack.low != nullptr && !self.current_stack.home().holds(stack.high)) {
      leaks::add_root(this, {stack.low, stack.high});
    }
    open_room(stack.high, stack.high);
    self.running_id = register_stack(stack, stack.high);
    self.running = stack;
    self.current_stack.move_to(stack);
  }
  ForeignStackCall(const ForeignStackCall&) = delete;
  ForeignStackCall& operator=(const ForeignStackCall&) = delete;

  ~ForeignStackCall() {
    leaks::remove_root(this);
    memcheck::deregister_stack(std::exchange(self_.running_id, outer_id_));
    self_.running = outer_;
    self_.current_stack.move_to(outer_);
    // The throw cleared the other stack, but the frames that it unwinds next are here.
    if (std::uncaught_exceptions() > exceptions_) abandon(self_, arch::stack_pointer());
  }

 private:
  Watcher& self_;
  Stack outer_;
  uintptr_t outer_id_;
  int exceptions_ = std::uncaught_exceptions();
};

}  // namespace

void detect() {
  if (!is_watching() && (asan::is_present() || memcheck::is_present())) start_watching();
}

void watch_with(TransitHook hook) {
  start_watching();
  watcher().hook = hook;
}

void describe_shared_stack(Stack stack) {
  if (is_watching()) watcher().shared_stacks[stack.high] = stack;
}

void reset_stack(char* low, char* high) {
  asan::clear_shadow(low, high);
  memcheck::mark(memcheck::kMakeDefined, low, high);
}

void forget(GThread_CB cb) {
  if (this_watcher != nullptr) this_watcher->captures.erase(cb);
  if (!GTHREAD_STATIC(cb)) return;
  char* limit = internal::static_limit(cb);
  asan::clear_shadow(std::clamp(cb->StackStart, limit, cb->StackOrigin), cb->StackOrigin);
  memcheck::mark(memcheck::kMakeDefined, limit, cb->StackOrigin);
}

intptr_t call_on_stack(intptr_t (*function)(void*), void* argument, char* low, char* high) {
  detect();
  if (!is_watching()) return arch::call_on_stack(function, argument, high);
  Watcher& self = watcher();
  const ForeignStackCall call(self, low != nullptr ? Stack{low, high} : stack_below(self, high));
  return arch::call_on_stack(function, argument, high);
}

// What the assembly calls. Link-time optimisation cannot see that, hence `used`.
#pragma GCC visibility push(hidden)
extern "C" {

// The top of the transit stack, with a margin so that it counts as inside.
[[gnu::used]] char* gthread_transit_stack() noexcept {
  char* top = watcher().transit + kTransitBytes - internal::kStackAlignment;
  open_room(top, top + internal::kStackAlignment);
  return top;
}

[[gnu::used]] void gthread_watch_setjmp(GThread_CB cb) noexcept {
  const KeptErrno kept;
  note_capture(watcher(), cb, true);
}

[[gnu::used]] void gthread_watch_longjmp(GThread_CB cb, char* old_tip) noexcept {
  Watcher& self = *this_watcher;
  abandon(self, old_tip);
  resume(self, cb);
  open_room(cb->StackStart, cb->StackStart);
}

// Returns the stack pointer for the ResumeProc.
[[gnu::used]] char* gthread_watch_swapin(GThread_CB cb, char* old_tip) noexcept {
  Watcher& self = *this_watcher;
  abandon(self, old_tip);
  char* tip = std::min(cb->StackStart, old_tip);
  enter(self, tip == old_tip ? stack_at(self, tip) : stack_of(self, cb), tip);
  open_room(tip, tip);
  // The caller's frames may be among these, and may yet be saved.
  if (shares_stack(cb)) memcheck::mark(memcheck::kMakeDefined, cb->StackStart, cb->StackOrigin);
  return tip;
}

[[gnu::used]] void gthread_watch_switch(GThread_CB from, GThread_CB to,
                                        const GThread_Swapper* swapper) noexcept {
  const KeptErrno kept;
  Watcher& self = *this_watcher;
  note_capture(self, from, false);
  if (self.hook != nullptr) self.hook(from, to);
  resume(self, to);

  char* room_end =
      shares_stack(to) && GTHREAD_SWAPAREA_VALID(to) ? to->StackOrigin : to->StackStart;
  // Frames that have yet to be copied out are accessible, and must keep their state.
  for (GThread_CB present : {swapper->Occupant, from}) {
    if (present != nullptr && present->StackOrigin == to->StackOrigin && shares_stack(present)) {
      room_end = std::min(room_end, present->StackStart);
    }
  }
  open_room(to->StackStart, room_end);
}
}
#pragma GCC visibility pop

}  // namespace gthread::tools
