#include "threadimp/scheduler/cleanup.h"

#include <atomic>
#include <cerrno>

#include "threadimp/scheduler/interface.h"

namespace threadimp::internal {
namespace {

constinit std::atomic<Thread_Key> cleanups_key = THREAD_KEYS_MAX;

Thread_Key key() { return cleanups_key.load(std::memory_order_relaxed); }

bool has_inline_slot(const ThreadImp* thread) {
  return key() < ThreadData::kInlineKeys && thread->data != nullptr;
}

Cleanup* newest_of(const ThreadImp* thread) {
  return static_cast<Cleanup*>(data_of(thread, key()));
}

void set_newest(ThreadImp* thread, Cleanup* cleanup) {
  if (has_inline_slot(thread)) [[likely]] {
    thread->data->values[key()] = cleanup;
  } else {
    sched::set_data(thread, key(), cleanup);
  }
}

[[gnu::noinline]] int make_slot(ThreadImp* thread, void (*destructor)(void*)) {
  static const int error = [&] {
    Thread_Key created = THREAD_KEYS_MAX;
    const int result = Thread_Key_Create(&created, destructor);
    cleanups_key = created;
    return result;
  }();
  return error != 0 ? error : sched::set_data(thread, key(), newest_of(thread));
}

}  // namespace

int Cleanup::prepare(ThreadImp* thread) {
  return has_inline_slot(thread) ? 0 : make_slot(thread, run_all);
}

bool Cleanup::any_for(const ThreadImp* thread) { return newest_of(thread) != nullptr; }

void Cleanup::attach(ThreadImp* thread) {
  thread_ = thread;
  older_ = newest_of(thread);
  newer_ = nullptr;
  postponed_ = false;
  if (older_ != nullptr) older_->newer_ = this;
  set_newest(thread, this);
}

void Cleanup::detach() {
  if (older_ != nullptr) older_->newer_ = newer_;
  if (newer_ != nullptr) {
    newer_->older_ = older_;
  } else {
    set_newest(thread_, older_);
  }
  thread_ = nullptr;
}

void Cleanup::run_all(void* newest) {
  auto* cleanup = static_cast<Cleanup*>(newest);
  ThreadImp* thread = cleanup->thread_;
  set_newest(thread, cleanup);

  // The client's destructors may still unlock or wait, so this one asks to be called a second time.
  while (cleanup->older_ != nullptr) cleanup = cleanup->older_;
  if (!cleanup->postponed_) {
    cleanup->postponed_ = true;
    return;
  }
  while ((cleanup = newest_of(thread)) != nullptr) {
    cleanup->detach();
    cleanup->clean_up();
  }
}

}  // namespace threadimp::internal
