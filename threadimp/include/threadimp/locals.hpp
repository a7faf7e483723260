// Refusing values that point into a swapped thread's frames. Nothing here is for clients.
//
// Only bytes that are known to be set may be looked at: padding and unused buffers often hold stale
// addresses of the stack, and a correct program must never be refused.

#ifndef THREADIMP_LOCALS_HPP_
#define THREADIMP_LOCALS_HPP_

#include <cstddef>
#include <type_traits>

namespace threadimp::detail {

// Throws std::system_error if an aligned word of `object` points into the caller's swapped frames.
void refuse_local_words(const void* object, std::size_t size, const char* call);

// Such as std::span and std::string_view.
template <typename T>
concept View = std::is_trivially_copyable_v<T> && requires(const T& view) {
  requires std::is_pointer_v<decltype(view.data())>;
  view.empty();
};

// A lambda whose captures are plain data. gcc does not always call it trivially copyable.
template <typename T>
concept PlainClosure = std::is_class_v<T> && std::is_trivially_copy_constructible_v<T> &&
                       !std::is_copy_assignable_v<T>;

// Such as a pointer, a std::reference_wrapper, or a lambda that captures one pointer.
template <typename T>
concept OneWord = sizeof(T) == sizeof(void*) && alignof(T) == alignof(void*) &&
                  (std::has_unique_object_representations_v<T> || PlainClosure<T>);

// A member that is a reference takes away standard layout.
template <typename T>
concept HoldsReferences = PlainClosure<T> && !std::is_standard_layout_v<T>;

template <auto refuse_words = refuse_local_words, typename T>
void refuse_locals(const T& value, const char* call) {
  const auto* bytes = reinterpret_cast<const char*>(__builtin_addressof(value));
  if constexpr (View<T>) {
    const auto* data = reinterpret_cast<const char*>(value.data());
    const bool holds_its_data = bytes <= data && data < bytes + sizeof value;
    if (!value.empty() && !holds_its_data) {
      refuse_words(static_cast<const void*>(&data), sizeof data, call);
    }
  } else if constexpr (OneWord<T> ||
                       (HoldsReferences<T> && std::has_unique_object_representations_v<T>)) {
    refuse_words(bytes, sizeof(T), call);  // NOLINT(bugprone-sizeof-expression): T may be a pointer
  } else if constexpr (HoldsReferences<T>) {
#if __has_builtin(__builtin_clear_padding)
    T copy(value);
    __builtin_clear_padding(__builtin_addressof(copy));
    refuse_words(__builtin_addressof(copy), sizeof copy, call);
#endif
  }
}

}  // namespace threadimp::detail

#endif  // THREADIMP_LOCALS_HPP_
