#include <threadimp.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <optional>

#include "threadimp/offload/frames.h"
#include "threadimp/offload/helper_pool.h"
#include "threadimp/scheduler/interface.h"
#include "threadimp/scheduler/scheduler.h"

namespace threadimp::internal {
namespace {

// One call and its copies. The caller owns it, unless it leaves while the helper is at work.
class BlockingCall final : public HelperPool::Job {
 public:
  struct Request {
    Thread_Blocking_Proc* proc;
    Thread_Blocking_Proc* discard;
    const void* input;
    size_t input_size;
    size_t output_size;
  };

  // Null if out of memory.
  static BlockingCall* create(const Request& request) {
    std::unique_ptr<BlockingCall> call(new (std::nothrow) BlockingCall(request));
    if (!call || !call->input_ || !call->output_ || HelperPool::get() == nullptr) return nullptr;
    if (request.input_size > 0) std::memcpy(call->input_.get(), request.input, request.input_size);
    return call.release();
  }

  int start() {
    if (const int error = notifier_->expect(true)) return error;
    return HelperPool::get()->submit(*this);
  }

  int await(Deadline deadline) {
    const int error = sched::park(&caller_, State::kBlockingCall, deadline);
    // The helper may have finished since the wait failed, and then nothing need be thrown away.
    return finished_ ? error_ : error;
  }

  void finish(void* output, size_t size) {
    if (size > 0) std::memcpy(output, output_.get(), size);
    delete this;
  }

  void abandon() {
    if (HelperPool::get()->take_back(*this, [this] { notifier_.reset(); })) dispose();
  }

 private:
  struct Free {
    void operator()(void* block) const { std::free(block); }
  };

  explicit BlockingCall(const Request& request)
      : proc_(request.proc),
        discard_(request.discard),
        input_(std::malloc(std::max<size_t>(request.input_size, 1))),
        output_(std::calloc(std::max<size_t>(request.output_size, 1), 1)) {
    notifier_.emplace([](void* self) { static_cast<BlockingCall*>(self)->on_finished(); }, this);
  }

  void run() override { proc_(input_.get(), output_.get()); }

  void report(int error) override {
    error_ = error;
    notifier_->notify();
  }

  void on_finished() {
    finished_ = true;
    if (!caller_.empty()) sched::wake(caller_.head, 0);
  }

  void dispose() override {
    // After a fork the copies may be half written.
    if (discard_ != nullptr && error_ != ECHILD) discard_(input_.get(), output_.get());
    delete this;
  }

  Thread_Blocking_Proc* proc_;
  Thread_Blocking_Proc* discard_;
  std::unique_ptr<void, Free> input_;
  std::unique_ptr<void, Free> output_;
  WaitQueue caller_;
  std::optional<sched::Notifier> notifier_;
  int error_ = 0;
  bool finished_ = false;
};

// A thread keeps its call under this key, so that killing the thread abandons the call.
std::optional<Thread_Key> call_key() {
  static Thread_Key key;
  static const int error =
      sched::create_key(&key, [](void* call) { static_cast<BlockingCall*>(call)->abandon(); });
  return error == 0 ? std::optional(key) : std::nullopt;
}

int check(const Scheduler& scheduler, const BlockingCall::Request& request, int64_t timeout) {
  if (is_cancelled(scheduler.current)) return ECANCELED;
  // Only a timeout can take the master away from its frames.
  const bool may_leave = scheduler.in_thread() || timeout >= 0;
  if (may_leave && points_into_frames(request.input, request.input_size)) return EFAULT;
  return timeout == 0 ? ETIMEDOUT : 0;
}

}  // namespace
}  // namespace threadimp::internal

namespace internal = threadimp::internal;
using internal::BlockingCall;

int Thread_Call_Blocking(Thread_Blocking_Proc* proc, Thread_Blocking_Proc* discard,
                         const void* input, size_t input_size, void* output, size_t output_size,
                         int64_t timeout) {
  const internal::Scheduler& scheduler = internal::scheduler(__func__);
  if (proc == nullptr || (input == nullptr && input_size > 0) ||
      (output == nullptr && output_size > 0)) {
    return EINVAL;
  }
  const internal::Deadline deadline = threadimp::sched::deadline_after(timeout);
  const BlockingCall::Request request{proc, discard, input, input_size, output_size};
  const std::optional<Thread_Key> key = internal::call_key();
  BlockingCall* call = key ? BlockingCall::create(request) : nullptr;
  if (call == nullptr) {
    if (discard != nullptr) {
      if (output_size > 0) std::memset(output, 0, output_size);
      discard(input, output);
    }
    return ENOMEM;
  }

  int error = check(scheduler, request, timeout);
  if (error == 0) error = Thread_Data_Set(*key, call);
  if (error == 0) error = call->start();
  if (error == 0) error = call->await(deadline);
  Thread_Data_Set(*key, nullptr);
  if (error == 0) {
    call->finish(output, output_size);
  } else {
    call->abandon();
  }
  return error;
}

int Thread_Set_Helper_Limit(unsigned limit) {
  if (limit == 0) return EINVAL;
  internal::HelperPool* pool = internal::HelperPool::get();
  if (pool == nullptr) return ENOMEM;
  pool->set_limit(limit);
  return 0;
}
