#include <threadimp.h>

#include <cerrno>
#include <exception>
#include <system_error>
#include <threadimp/scope.hpp>
#include <utility>

#include "threadimp/cpp/task.h"
#include "threadimp/scheduler/exiting.h"
#include "threadimp/scheduler/interface.h"

namespace threadimp {
namespace detail {

void ScopeState::check_open() {
  owner_.require("threadimp::Scope::spawn");
  if (closed_) {
    throw std::system_error(EINVAL, std::generic_category(),
                            "threadimp::Scope::spawn: the scope has ended");
  }
  throw_any_exception();
}

void ScopeState::add(Task* child) {
  retain();
  child->scope = this;
  child->older_sibling = youngest_;
  (youngest_ != nullptr ? youngest_->younger_sibling : oldest_) = child;
  youngest_ = child;
  ++size_;
  if (cancelled_) Thread_Cancel(child->running);
}

void ScopeState::remove(Task* child) {
  Task* older = child->older_sibling;
  Task* younger = child->younger_sibling;
  (older != nullptr ? older->younger_sibling : oldest_) = younger;
  (younger != nullptr ? younger->older_sibling : youngest_) = older;
  --size_;
}

bool ScopeState::take_exception(const std::exception_ptr& exception) {
  if (closed_) return false;
  cancel();
  failure_.add(exception, joiners_ > 0);
  return true;
}

void ScopeState::cancel() {
  ensure_scheduler();
  owner_.require("threadimp::Scope::cancel");
  if (std::exchange(cancelled_, true)) return;
  for (const Task* child = oldest_; child != nullptr; child = child->younger_sibling) {
    // One that is being killed is still listed.
    if (!internal::has_ended(child->running)) Thread_Cancel(child->running);
  }
}

// Children mostly end in order of age, so waiting for the youngest takes the fewest wake-ups.
int ScopeState::wait(Deadline deadline) {
  while (youngest_ != nullptr) {
    ++joiners_;
    const int result = Thread_Join(youngest_->running, deadline.timeout());
    --joiners_;
    if (result != 0 && result != EINTR) return result;
  }
  return 0;
}

void note_compiler(ScopeState* family, Compiler compiler) noexcept { family->compiler = compiler; }

}  // namespace detail

ScopeHandle::ScopeHandle(const ScopeHandle& other) noexcept : family_(other.family_) {
  family_->retain();
}

ScopeHandle& ScopeHandle::operator=(const ScopeHandle& other) noexcept {
  ScopeHandle copy(other);
  std::swap(family_, copy.family_);
  return *this;
}

ScopeHandle::~ScopeHandle() { family_->release(); }

void ScopeHandle::cancel() const { family_->cancel(); }

size_t ScopeHandle::size() const noexcept { return family_->size(); }

Scope::Scope()
    : ScopeHandle(new detail::ScopeState), uncaught_at_start_(std::uncaught_exceptions()) {}

Scope::~Scope() noexcept(false) {
  if (internal::is_exiting_from_thread()) return;
  const bool unwinding = std::uncaught_exceptions() > uncaught_at_start_;
  const int interruption = unwinding ? ECANCELED : family_->wait({});
  const bool cuts_short = size() > 0 && !family_->is_cancelled();
  if (size() > 0) {
    cancel();
    const CancelShield shield;
    if (family_->wait({}) != 0) {
      sched::fault("threadimp::Scope", "deadlock: its children cannot end, even if cancelled");
    }
  }
  family_->close();
  if (unwinding) {
    family_->drop_any_exception();
    return;
  }
  family_->throw_any_exception();
  if (interruption == EDEADLK) detail::throw_error(EDEADLK, "threadimp::Scope");
  if (cuts_short) internal::pass_on_cancellation(this, family_->compiler);
}

bool Scope::join_for(Deadline deadline) const {
  const int result =
      detail::persist(deadline, [&](int64_t /*timeout*/) { return family_->wait(deadline); });
  if (!detail::succeeded(result, "threadimp::Scope::join")) return false;
  family_->throw_any_exception();
  return true;
}

}  // namespace threadimp
