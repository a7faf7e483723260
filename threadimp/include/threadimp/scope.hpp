// Threads that end before a block does. Part of <threadimp/threadimp.hpp>.
//
//   threadimp::Scope scope;
//   for (int fd : connections) scope.spawn(serve, fd);
//   if (!scope.join_for(5s)) scope.cancel();

#ifndef THREADIMP_SCOPE_HPP_
#define THREADIMP_SCOPE_HPP_

#include <cstddef>
#include <threadimp/thread.hpp>
#include <threadimp/wait.hpp>
#include <utility>

namespace threadimp {
namespace detail {

void note_compiler(Family* family, Compiler compiler) noexcept;

}  // namespace detail

// Names a Scope. Give other threads one of these, by value, and never a reference to the Scope.
class ScopeHandle {
 public:
  ScopeHandle(const ScopeHandle& other) noexcept;
  ScopeHandle& operator=(const ScopeHandle& other) noexcept;
  ~ScopeHandle();

  // As threadimp::spawn. If the scope holds a child's exception, this throws that instead, so a
  // loop that spawns for ever hears of it. Once the Scope has gone the error is EINVAL.
  template <typename F, typename... Args>
    requires detail::Spawnable<F, Args...>
  Thread<detail::ResultOf<F, Args...>> spawn(const SpawnOptions& options, F&& function,
                                             Args&&... arguments) const {
    detail::note_compiler(family_, detail::kCompiler);
    return detail::Launcher::launch(family_, options, std::forward<F>(function),
                                    std::forward<Args>(arguments)...);
  }

  template <typename F, typename... Args>
    requires detail::Spawnable<F, Args...>
  Thread<detail::ResultOf<F, Args...>> spawn(F&& function, Args&&... arguments) const {
    return spawn(SpawnOptions{}, std::forward<F>(function), std::forward<Args>(arguments)...);
  }

  // Cancels the children, and those spawned later.
  void cancel() const;

  // The children that have not ended.
  [[nodiscard]] std::size_t size() const noexcept;

 private:
  friend class Scope;

  explicit ScopeHandle(detail::Family* family) : family_(family) {}

  detail::Family* family_;
};

// A child that has ended costs nothing, so a scope may last as long as a server does.
//
// An exception that leaves a child, and that no handle to it can claim, cancels the scope. The
// first is thrown by the next join or spawn, or by the destructor. Any that no join is waiting
// for is written to stderr.
class Scope : public ScopeHandle {
 public:
  Scope();
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

  // Waits for every child, whatever happens. It cancels them if the caller is or gets cancelled, if
  // they are deadlocked, or if it runs because of an exception; in that last case it throws none.
  // In the first, a Scope that is a local then throws Cancelled, unless it had been cancelled
  // itself or can see that nothing would catch it. It does not wait when a thread has called exit.
  ~Scope() noexcept(false);

  [[nodiscard]] ScopeHandle handle() const { return *this; }

  // Wait until there is no child.
  void join() const { static_cast<void>(join_for({})); }
  [[nodiscard]] bool join_for(Deadline deadline) const;
  [[nodiscard]] bool join_until(Deadline deadline) const { return join_for(deadline); }

 private:
  int uncaught_at_start_;
};

}  // namespace threadimp

#endif  // THREADIMP_SCOPE_HPP_
