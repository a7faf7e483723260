#include "threadimp/offload/blocking.h"

#include <threadimp.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <optional>

#include "threadimp/offload/caller_state.h"
#include "threadimp/offload/frames.h"
#include "threadimp/offload/helper_pool.h"
#include "threadimp/scheduler/exiting.h"
#include "threadimp/scheduler/interface.h"
#include "threadimp/scheduler/scheduler.h"

namespace threadimp::internal {
namespace {

// One call and its copies. The caller owns it, unless it leaves while the helper is at work.
class BlockingCall final : public HelperPool::Job {
 public:
  using Request = BlockingRequest;

  // Null if out of memory.
  static BlockingCall* create(const Request& request) {
    std::unique_ptr<BlockingCall> call(new (std::nothrow) BlockingCall(request));
    if (!call || !call->input_ || !call->output_) return nullptr;
    if (request.input_size > 0) std::memcpy(call->input_.get(), request.input, request.input_size);
    return call.release();
  }

  int start() {
    if (const int error = notifier_->expect(true)) return error;
    return pool_.submit(*this);
  }

  int await(Deadline deadline) {
    const int error = sched::park(&caller_, State::kBlockingCall, deadline);
    // The helper may have finished since the wait failed, and then nothing need be thrown away.
    return finished_ ? error_ : error;
  }

  // Leaves early only if the function has not begun.
  int await_end() {
    int error = EINTR;
    while (error == EINTR) error = await(kForever);
    if (finished_ || pool_.take_back_if_queued(*this)) return error;
    sched::park(&caller_, State::kBlockingCall, kForever, {}, sched::Interruptible::kNo);
    return error_;
  }

  void finish(void* output, size_t size) {
    if (size > 0) std::memcpy(output, output_.get(), size);
    state_.give_back();
    delete this;
  }

  void abandon() {
    if (pool_.take_back(*this, [this] { notifier_.reset(); })) dispose();
  }

 private:
  struct Free {
    void operator()(void* block) const { std::free(block); }
  };

  explicit BlockingCall(const Request& request)
      : pool_(pool_of(request.helpers)),
        proc_(request.proc),
        discard_(request.discard),
        input_(std::malloc(std::max<size_t>(request.input_size, 1))),
        output_(std::calloc(std::max<size_t>(request.output_size, 1), 1)) {
    notifier_.emplace([](void* self) { static_cast<BlockingCall*>(self)->on_finished(); }, this);
  }

  void run() override {
    // Nothing else unwinds this frame: an exception has no handler, and so stops where it is
    // thrown.
    struct Guard {
      bool has_returned = false;
      ~Guard() {
        if (!has_returned)
          fault("a blocking call", "pthread_exit or pthread_cancel has ended its helper");
      }
    } guard;
    state_.enter();
    proc_(input_.get(), output_.get());
    guard.has_returned = true;
    if (!is_in_blocking_call) {
      fault("a blocking call", "it has returned in the child of a fork, where it has no caller");
    }
    state_.leave();
  }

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

  CallerState state_;
  HelperPool& pool_;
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

// `timeout` is absent for a caller that waits for the function to end.
int check(const Scheduler& scheduler, const BlockingRequest& request,
          std::optional<int64_t> timeout) {
  if (is_cancelled(scheduler.current)) return ECANCELED;
  // Only a timeout can take the master away from its frames.
  const bool may_leave =
      timeout ? scheduler.in_thread() || *timeout >= 0 : is_swapped(scheduler.current);
  if (may_leave && points_into_frames(request.input, request.input_size)) return EFAULT;
  return timeout == 0 ? ETIMEDOUT : 0;
}

int make_call(const char* name, const BlockingRequest& request, std::optional<int64_t> timeout) {
  const Scheduler& scheduler = internal::scheduler(name);
  const auto& [proc, discard, input, input_size, output, output_size, helpers] = request;
  if (proc == nullptr || (input == nullptr && input_size > 0) ||
      (output == nullptr && output_size > 0)) {
    return EINVAL;
  }
  const Deadline deadline = sched::deadline_after(timeout.value_or(-1));
  const std::optional<Thread_Key> key = call_key();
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
  if (error == 0) error = timeout ? call->await(deadline) : call->await_end();
  Thread_Data_Set(*key, nullptr);
  if (error == 0) {
    call->finish(output, output_size);
  } else {
    call->abandon();
  }
  return error;
}

}  // namespace

int await_blocking(const BlockingRequest& request) {
  return make_call("Thread_Await_Blocking", request, std::nullopt);
}

}  // namespace threadimp::internal

namespace internal = threadimp::internal;

int Thread_Await_Blocking(Thread_Blocking_Proc* proc, const void* input, size_t input_size,
                          void* output, size_t output_size) {
  return internal::await_blocking({proc, nullptr, input, input_size, output, output_size});
}

int Thread_Call_Blocking(Thread_Blocking_Proc* proc, Thread_Blocking_Proc* discard,
                         const void* input, size_t input_size, void* output, size_t output_size,
                         int64_t timeout) {
  return internal::make_call(__func__, {proc, discard, input, input_size, output, output_size},
                             timeout);
}

int Thread_Set_Helper_Limit(unsigned limit) {
  if (limit == 0) return EINVAL;
  internal::HelperPool::common().set_limit(limit);
  return 0;
}

Thread_Helpers* Thread_Helpers_New(unsigned limit) {
  auto* pool = limit == 0 ? nullptr : new (std::nothrow) internal::HelperPool(limit);
  if (pool == nullptr) errno = limit == 0 ? EINVAL : ENOMEM;
  return internal::handle_of(pool);
}

int Thread_Helpers_Await(Thread_Helpers* helpers, Thread_Blocking_Proc* proc, const void* input,
                         size_t input_size, void* output, size_t output_size) {
  return internal::await_blocking({proc, nullptr, input, input_size, output, output_size, helpers});
}

int Thread_Helpers_Call(Thread_Helpers* helpers, Thread_Blocking_Proc* proc,
                        Thread_Blocking_Proc* discard, const void* input, size_t input_size,
                        void* output, size_t output_size, int64_t timeout) {
  return internal::make_call(
      __func__, {proc, discard, input, input_size, output, output_size, helpers}, timeout);
}
