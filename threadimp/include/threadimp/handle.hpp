// Shared ownership of an object of the C API. Nothing here is for clients.

#ifndef THREADIMP_HANDLE_HPP_
#define THREADIMP_HANDLE_HPP_

#include <cstddef>

namespace threadimp::detail {

// The start of a record that the library keeps.
struct Shared {
  void* object;  // Null until first use, when its kernel thread may need a scheduler.
};

enum class Kind { kMutex, kRwLock, kCondition, kSemaphore, kEvent, kChannel, kCoreChannel };

// `count` is a semaphore's, or a channel's capacity.
Shared* new_shared(Kind kind, std::size_t count = 0, std::size_t item_size = 0,
                   void (*discard)(void* item) = nullptr);
void* first_use(Shared* shared);
void retain(Shared* shared) noexcept;
void release(Shared* shared) noexcept;

// A move is a copy, so no handle is ever empty.
template <typename Object>
class Handle {
 public:
  explicit Handle(Shared* shared) : shared_(shared) {}
  Handle(const Handle& other) noexcept : shared_(other.shared_) { retain(shared_); }
  Handle& operator=(Handle other) noexcept {
    Shared* old = shared_;
    shared_ = other.shared_;
    other.shared_ = old;
    return *this;
  }
  ~Handle() { release(shared_); }

  [[nodiscard]] Object* get() const {
    return static_cast<Object*>(shared_->object != nullptr ? shared_->object : first_use(shared_));
  }

  bool operator==(const Handle&) const = default;

 private:
  Shared* shared_;
};

}  // namespace threadimp::detail

#endif  // THREADIMP_HANDLE_HPP_
