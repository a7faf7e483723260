// Rex's I/O handlers. The poller stands in for SIGIO, and a background thread that outranks every
// other stands in for the idle thread, so a handler has a stack and a pcb of its own.

#include <lwp.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <list>
#include <map>
#include <new>
#include <utility>
#include <vector>

#include "threadimp/io/descriptor_wait.h"
#include "threadimp/personality/common/polled.h"
#include "threadimp/personality/common/scheduling.h"
#include "threadimp/personality/rex/process.h"
#include "threadimp/poller/sys.h"

namespace threadimp::rex {
namespace {

constexpr size_t kHandlerStack = 1 << 20;

struct sigaction ignore_sigio() {
  struct sigaction ignore = {};
  struct sigaction earlier = {};
  ignore.sa_handler = SIG_IGN;
  sigaction(SIGIO, &ignore, &earlier);
  return earlier;
}

class Handlers {
 public:
  using Function = void (*)(void* context, int fd);

  // Never destroyed, and takes no memory from the heap.
  static Handlers& get() {
    alignas(Handlers) static std::array<std::byte, sizeof(Handlers)> room;
    static auto* const handlers = new (room.data()) Handlers;
    return *handlers;
  }

  // Returns 0 or an errno value. Throws if out of memory.
  int add(int fd, Function function, void* context) {
    if (count_ >= static_cast<size_t>(getdtablesize())) return EMFILE;
    if (thread_ == nullptr && !start_thread()) return ENOMEM;
    due_.reserve(std::bit_ceil(due_.size() + descriptors_.size() + 1));
    std::list<Handler> added{{function, context, ++serial_}};
    Descriptor& descriptor = descriptors_.try_emplace(fd, *this, fd).first->second;
    descriptor.handlers.splice(descriptor.handlers.end(), added);
    if (count_++ == 0) earlier_sigio_ = ignore_sigio();
    const int error = io::arm_on_descriptor(descriptor.watch, fd, POLLIN);
    // A file that is always ready never raised SIGIO either.
    if (error == 0 || error == io::kAlwaysReady) return 0;
    remove(fd);
    return error;
  }

  bool remove(int fd) {
    const auto found = descriptors_.find(fd);
    if (found == descriptors_.end()) return false;
    Descriptor& descriptor = found->second;
    descriptor.handlers.pop_back();
    if (descriptor.handlers.empty()) descriptors_.erase(found);
    if (--count_ == 0) sigaction(SIGIO, &earlier_sigio_, nullptr);
    return true;
  }

 private:
  struct Handler {
    Function function;
    void* context;
    uint64_t serial;
  };

  struct Descriptor {
    Descriptor(Handlers& all, int number) : owner(all), fd(number), watch(on_input, this) {}

    Handlers& owner;
    int fd;
    bool is_due = false;
    std::list<Handler> handlers;  // The newest is last, and hides the others.
    sched::Watch watch;
  };

  static void on_input(void* context, int result) {
    if (result != 0) return;  // It has been closed.
    Descriptor& descriptor = *static_cast<Descriptor*>(context);
    Handlers& self = descriptor.owner;
    personality::arm_for_next_arrival(descriptor.watch, descriptor.fd, POLLIN);
    if (!std::exchange(descriptor.is_due, true)) {
      self.due_.emplace_back(descriptor.handlers.back().serial, descriptor.fd);
    }
    if (sched::is_waiting(self.thread_)) sched::wake(self.thread_, 0);
  }

  bool start_thread() {
    ThreadImp* thread = personality::start_background_thread(personality::Urgency::kAtOnce,
                                                             kHandlerStack, run, nullptr);
    if (thread == nullptr) return false;
    Process* process = ThreadTable::get("sigioset").adopt(thread);
    if (process == nullptr) {
      sched::kill(thread);
      return false;
    }
    process->pri = MAXPRI - 1;
    thread_ = thread;
    return true;
  }

  static void run(intptr_t /*p1*/, intptr_t /*p2*/, intptr_t /*p3*/) {
    while (true) {
      may_switch = false;
      personality::call_without_switching([](void* /*unused*/) { get().serve(); }, nullptr);
      may_switch = true;
      sched::park(nullptr, sched::State::kSuspend, sched::kForever, {}, sched::Interruptible::kNo);
    }
  }

  // Newest first. A handler may add and remove any, its own included.
  void serve() {
    std::ranges::sort(due_);
    while (!due_.empty()) {
      const auto found = descriptors_.find(due_.back().second);
      due_.pop_back();
      if (found == descriptors_.end() || !std::exchange(found->second.is_due, false)) continue;
      const Descriptor& descriptor = found->second;
      // An earlier handler may have taken the input, and this one would block on reading.
      const int seen = sys::poll_now(descriptor.fd, POLLIN);
      if (seen <= 0 || seen == POLLNVAL) continue;
      const Handler handler = descriptor.handlers.back();
      handler.function(handler.context, descriptor.fd);
    }
  }

  std::map<int, Descriptor> descriptors_;
  // Serials and descriptors, some of which may have been removed since. It has room for all,
  // because the poll cannot fail.
  std::vector<std::pair<uint64_t, int>> due_;
  ThreadImp* thread_ = nullptr;
  size_t count_ = 0;
  uint64_t serial_ = 0;
  struct sigaction earlier_sigio_ = {};
};

}  // namespace

void disarm_sigio() {
  struct sigaction action = {};
  sigaction(SIGIO, nullptr, &action);
  if (action.sa_handler == SIG_DFL) ignore_sigio();
}

}  // namespace threadimp::rex

using threadimp::rex::Handlers;
using threadimp::rex::ThreadTable;

int sigioset(int fd, lwp_function_ han, void* ctx) {
  ThreadTable::get(__func__);
  if (han == nullptr) threadimp::sched::fault(__func__, "the handler is null");
  threadimp::personality::refuse_swapped_local(__func__, "ctx", ctx);
  try {
    const int error = Handlers::get().add(fd, reinterpret_cast<Handlers::Function>(han), ctx);
    if (error == 0) return 0;
    errno = error;
  } catch (const std::bad_alloc&) {
    errno = ENOMEM;
  }
  return -1;
}

int sigioclr(int fd) {
  ThreadTable::get(__func__);
  return Handlers::get().remove(fd) ? 0 : -1;
}
