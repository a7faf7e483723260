#ifndef THREADIMP_OFFLOAD_HELPER_POOL_H_
#define THREADIMP_OFFLOAD_HELPER_POOL_H_

#include <threadimp/blocking.h>

#include <condition_variable>
#include <cstddef>
#include <list>
#include <mutex>

namespace threadimp::internal {

// Some helper kernel threads, and the jobs that wait for them. A pool is never destroyed, since
// helpers may still be at work when the process exits.
class HelperPool {
 public:
  class Job {
   public:
    virtual ~Job() = default;

   protected:
    virtual void run() = 0;

    // Under the pool's lock, with 0 or ECHILD. From then on the pool does not touch the job.
    virtual void report(int error) = 0;

    // In place of report for a job that was let go while it ran. It must delete the job.
    virtual void dispose() = 0;

   private:
    friend HelperPool;
    enum class Stage { kOutside, kQueued, kRunning, kLetGo };

    Stage stage_ = Stage::kOutside;
    std::list<Job*>::iterator place_;
    const void* scheduler_ = nullptr;
  };

  explicit HelperPool(size_t limit = 16);
  ~HelperPool() = delete;

  // For calls that name no pool.
  static HelperPool& common();

  // For name lookups, which may take many seconds each.
  static HelperPool& for_names();

  void set_limit(size_t limit);

  // Returns 0, ENOMEM, or EAGAIN if there is no helper and none can be started.
  int submit(Job& job);

  // After this the job is never reported. `unhook` is called under the lock. Returns false if the
  // job is running, and so stays with its helper; else it is the caller's.
  template <typename Unhook>
  bool take_back(Job& job, Unhook unhook) {
    const std::lock_guard lock(mutex_);
    unhook();
    return withdraw(job);
  }

  // True if the job had not begun, and now never will.
  bool take_back_if_queued(Job& job);

 private:
  static void before_fork();
  static void after_fork();
  static void in_child_of_fork();

  static void note_job_gone();

  void lose_helpers();
  bool withdraw(Job& job);
  int start_helpers();
  void serve();

  // One lock for all pools, since they share the actions of signals and must all survive a fork.
  static inline constinit std::mutex mutex_;
  static inline constinit HelperPool* newest_ = nullptr;

  HelperPool* older_;
  std::condition_variable has_work_;
  std::list<Job*> queued_;
  std::list<Job*> running_;
  size_t helpers_ = 0;
  size_t limit_;
};

// A Thread_Helpers is a pool under its public name. Null stands for the common one.
inline Thread_Helpers* handle_of(HelperPool* pool) {
  return reinterpret_cast<Thread_Helpers*>(pool);
}
inline HelperPool& pool_of(Thread_Helpers* helpers) {
  return helpers != nullptr ? *reinterpret_cast<HelperPool*>(helpers) : HelperPool::common();
}

}  // namespace threadimp::internal

#endif  // THREADIMP_OFFLOAD_HELPER_POOL_H_
