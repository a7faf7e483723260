#ifndef THREADIMP_OFFLOAD_HELPER_POOL_H_
#define THREADIMP_OFFLOAD_HELPER_POOL_H_

#include <condition_variable>
#include <cstddef>
#include <list>
#include <mutex>

namespace threadimp::internal {

// The process's helper kernel threads, and the jobs that wait for them. A pool is never destroyed,
// since helpers may still be at work when the process exits.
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

  // Null if out of memory.
  static HelperPool* get();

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

  bool withdraw(Job& job);
  void note_job_gone();
  int start_helpers();
  void serve();

  std::mutex mutex_;
  std::condition_variable has_work_;
  std::list<Job*> queued_;
  std::list<Job*> running_;
  size_t helpers_ = 0;
  size_t limit_ = 16;
};

}  // namespace threadimp::internal

#endif  // THREADIMP_OFFLOAD_HELPER_POOL_H_
