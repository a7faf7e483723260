#include "threadimp/cpp/closer.h"

#include <threadimp.h>

#include <cerrno>
#include <cstring>
#include <new>
#include <utility>

namespace threadimp::internal {
namespace {

constinit thread_local Closer* own_closer = nullptr;

}  // namespace

Closer& Closer::own() {
  if (own_closer == nullptr) {
    own_closer = new Closer;
    own_closer->notifier_.emplace([](void* self) { static_cast<Closer*>(self)->close_pending(); },
                                  own_closer);
    // A scheduler that has a notifier is not released with its kernel thread, so this goes first.
    struct RetireWithKernelThread {
      ~RetireWithKernelThread() { std::exchange(own_closer, nullptr)->retire(); }
    };
    thread_local const RetireWithKernelThread retiring;
  }
  return *own_closer;
}

void Closer::release() {
  if (references_.release()) delete this;
}

void Closer::close(int fd) {
  if (const std::lock_guard lock(mutex_); notifier_) {
    try {
      pending_.push_back(fd);
    } catch (const std::bad_alloc&) {
      return sched::warn("threadimp::Descriptor", "out of memory: descriptor %d stays open", fd);
    }
    return notifier_->notify();
  }
  close_and_report(fd);
}

void Closer::close_pending() {
  std::unique_lock lock(mutex_);
  const std::vector<int> closing = std::exchange(pending_, {});
  lock.unlock();
  for (const int fd : closing) close_and_report(fd);
}

void Closer::retire() {
  std::unique_lock lock(mutex_);
  notifier_.reset();
  lock.unlock();
  close_pending();
  release();
}

void close_and_report(int fd) {
  const int saved_errno = errno;
  if (Thread_Close(fd) != 0 && errno != EBADF && errno != EINTR) {
    sched::warn("threadimp::Descriptor", "closing descriptor %d has failed: %s", fd,
                std::strerror(errno));
  }
  errno = saved_errno;
}

}  // namespace threadimp::internal
