// Tells ThreadSanitizer of each switch, if the library is compiled for it. It keeps a call stack
// for each of its "fibers", which threads that end without returning would otherwise overflow.

#ifndef THREADIMP_SCHEDULER_TSAN_H_
#define THREADIMP_SCHEDULER_TSAN_H_

#include "threadimp/scheduler/thread.h"

#if defined(__SANITIZE_THREAD__)
#define THREADIMP_TSAN
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define THREADIMP_TSAN
#endif
#endif

#ifndef THREADIMP_TSAN

namespace threadimp::internal {
[[gnu::always_inline]] inline void tell_tsan_of_switch(const ThreadImp* /*self*/,
                                                       const ThreadImp* /*next*/) {}
}  // namespace threadimp::internal

#else

#include <pthread.h>

#include <unordered_map>
#include <utility>

extern "C" {
void* __tsan_get_current_fiber();
void* __tsan_create_fiber(unsigned flags);
void __tsan_destroy_fiber(void* fiber);
void __tsan_switch_to_fiber(void* fiber, unsigned flags);
}

namespace threadimp::internal {

// Those of one kernel thread. A lock here would hide races, by ordering the kernel threads.
class TsanFibers {
 public:
  // The first switch is from the master.
  static TsanFibers& own(const ThreadImp* self) {
    static const pthread_key_t key = [] {
      pthread_key_t created{};
      pthread_key_create(&created, [](void* fibers) { delete static_cast<TsanFibers*>(fibers); });
      return created;
    }();
    if (pthread_getspecific(key) == nullptr) pthread_setspecific(key, new TsanFibers(self));
    return *static_cast<TsanFibers*>(pthread_getspecific(key));
  }

  void* fiber_for_switch(const ThreadImp* self, const ThreadImp* next) {
    destroy(std::exchange(ended_, nullptr));
    if (self != master_ && has_ended(self)) ended_ = fibers_.extract(self).mapped().handle;
    if (next == master_) return masters_;
    Fiber& fiber = fibers_[next];
    if (fiber.handle == nullptr || fiber.id != next->id) {
      destroy(fiber.handle);  // That of a killed thread, whose record this was.
      fiber = {__tsan_create_fiber(0), next->id};
    }
    return fiber.handle;
  }

 private:
  struct Fiber {
    void* handle = nullptr;
    uint32_t id = 0;
  };

  explicit TsanFibers(const ThreadImp* master) : master_(master) {}
  ~TsanFibers() {
    destroy(ended_);
    for (const auto& [thread, fiber] : fibers_) destroy(fiber.handle);
  }

  static void destroy(void* fiber) {
    if (fiber != nullptr && fiber != __tsan_get_current_fiber()) __tsan_destroy_fiber(fiber);
  }

  const ThreadImp* master_;
  void* masters_ = __tsan_get_current_fiber();
  void* ended_ = nullptr;
  std::unordered_map<const ThreadImp*, Fiber> fibers_;
};

// Inlined, because no function may return between this and the switch itself.
[[gnu::always_inline]] inline void tell_tsan_of_switch(const ThreadImp* self,
                                                       const ThreadImp* next) {
  __tsan_switch_to_fiber(TsanFibers::own(self).fiber_for_switch(self, next), 0);
}

}  // namespace threadimp::internal

#endif  // THREADIMP_TSAN
#endif  // THREADIMP_SCHEDULER_TSAN_H_
