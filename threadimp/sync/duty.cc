#include "threadimp/sync/duty.h"

#include <atomic>
#include <cerrno>

#include "threadimp/personality.h"

namespace threadimp::internal {
namespace {

constinit std::atomic<Thread_Key> duties_key = THREAD_KEYS_MAX;

Thread_Key key() { return duties_key.load(std::memory_order_relaxed); }

bool has_inline_slot(const ThreadImp* thread) {
  return key() < Extras::kInlineKeys && thread->extras != nullptr;
}

Duty* newest_of(const ThreadImp* thread) { return static_cast<Duty*>(data_of(thread, key())); }

void set_newest(ThreadImp* thread, Duty* duty) {
  if (has_inline_slot(thread)) [[likely]] {
    thread->extras->values[key()] = duty;
  } else {
    personality::set_data(thread, key(), duty);
  }
}

[[gnu::noinline]] int make_slot(ThreadImp* thread, void (*destructor)(void*)) {
  static const int error = [&] {
    Thread_Key created = THREAD_KEYS_MAX;
    const int result = Thread_Key_Create(&created, destructor);
    duties_key = created;
    return result;
  }();
  return error != 0 ? error : personality::set_data(thread, key(), newest_of(thread));
}

}  // namespace

int Duty::prepare(ThreadImp* thread) {
  return has_inline_slot(thread) ? 0 : make_slot(thread, settle_all);
}

bool Duty::any_for(const ThreadImp* thread) { return newest_of(thread) != nullptr; }

void Duty::assign(ThreadImp* thread) {
  thread_ = thread;
  older_ = newest_of(thread);
  newer_ = nullptr;
  postponed_ = false;
  if (older_ != nullptr) older_->newer_ = this;
  set_newest(thread, this);
}

void Duty::discharge() {
  if (older_ != nullptr) older_->newer_ = newer_;
  if (newer_ != nullptr) {
    newer_->older_ = older_;
  } else {
    set_newest(thread_, older_);
  }
  thread_ = nullptr;
}

void Duty::settle_all(void* newest) {
  auto* duty = static_cast<Duty*>(newest);
  ThreadImp* thread = duty->thread_;
  set_newest(thread, duty);

  // The first round of destructors is the client's, which may still unlock or wait.
  while (duty->older_ != nullptr) duty = duty->older_;
  if (!duty->postponed_) {
    duty->postponed_ = true;
    return;
  }
  while ((duty = newest_of(thread)) != nullptr) {
    duty->discharge();
    duty->settle();
  }
}

}  // namespace threadimp::internal
