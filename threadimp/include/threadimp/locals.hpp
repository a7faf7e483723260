// Refusing values that point into a swapped thread's frames. Nothing here is for clients.
//
// Only bytes that are known to be set may be looked at: padding and unused buffers often hold stale
// addresses of the stack, and a correct program must never be refused.

#ifndef THREADIMP_LOCALS_HPP_
#define THREADIMP_LOCALS_HPP_

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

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

template <typename T>
concept Optional = requires(const T& optional) {
  typename T::value_type;
  optional.has_value();
  *optional;
};

template <typename T>
concept Container = requires(const T& container) {
  typename T::allocator_type;
  typename T::value_type;
  container.begin() != container.end();
};

template <typename T>
inline constexpr bool kIsTuple = false;
template <typename... Members>
inline constexpr bool kIsTuple<std::tuple<Members...>> = true;
template <typename First, typename Second>
inline constexpr bool kIsTuple<std::pair<First, Second>> = true;

// So that handing on a large container costs no more than a small one.
inline constexpr std::size_t kElementsChecked = 8;

// Whether a part of a larger value is worth a look. Numbers are not, nor a type that holds itself.
template <typename Part, int depth = 0>
constexpr bool may_point() {
  using T = std::remove_cv_t<Part>;
  if constexpr (std::is_reference_v<T> || std::is_pointer_v<T>) {
    return true;
  } else if constexpr (!std::is_class_v<T> || depth > 3) {
    return false;
  } else if constexpr (kIsTuple<T>) {
    return []<std::size_t... index>(std::index_sequence<index...>) {
      return (may_point<std::tuple_element_t<index, T>, depth + 1>() || ...);
    }(std::make_index_sequence<std::tuple_size_v<T>>());
  } else if constexpr (Optional<T> || Container<T>) {
    return may_point<typename T::value_type, depth + 1>();
  } else {
    // The last is std::reference_wrapper.
    return (View<T> && !std::is_aggregate_v<T>) || HoldsReferences<T> ||
           (OneWord<T> && requires(const T& wrapper) { wrapper.get(); });
  }
}

template <auto refuse_words = refuse_local_words, typename T>
void refuse_locals(const T& value, const char* call);

// `Part` is the type that it was declared with.
template <auto refuse_words, typename Part, typename T>
void refuse_in_part(const T& part, const char* call) {
  if constexpr (std::is_reference_v<Part>) {
    refuse_locals<refuse_words>(__builtin_addressof(part), call);
  } else if constexpr (may_point<Part>()) {
    refuse_locals<refuse_words>(part, call);
  }
}

template <auto refuse_words, typename T>
void refuse_in_parts(const T& value, const char* call) {
  if constexpr (kIsTuple<T>) {
    [&]<std::size_t... index>(std::index_sequence<index...>) {
      (refuse_in_part<refuse_words, std::tuple_element_t<index, T>>(std::get<index>(value), call),
       ...);
    }(std::make_index_sequence<std::tuple_size_v<T>>());
  } else if constexpr (Optional<T>) {
    if (value.has_value()) refuse_in_part<refuse_words, typename T::value_type>(*value, call);
  } else {
    std::size_t left = kElementsChecked;
    for (auto at = value.begin(); at != value.end() && left-- > 0; ++at) {
      refuse_in_part<refuse_words, typename T::value_type>(*at, call);
    }
  }
}

template <auto refuse_words, typename T>
void refuse_locals(const T& value, const char* call) {
  const auto* bytes = reinterpret_cast<const char*>(__builtin_addressof(value));
  // What std::views::all makes of a container points to that, and not to its elements.
  if constexpr (View<T> && !(OneWord<T> && requires { value.base(); })) {
    const auto* data = reinterpret_cast<const char*>(value.data());
    const bool holds_its_data = bytes <= data && data < bytes + sizeof value;
    if (!value.empty() && !holds_its_data) {
      refuse_words(static_cast<const void*>(&data), sizeof data, call);
    }
  } else if constexpr (OneWord<T> ||
                       (HoldsReferences<T> && std::has_unique_object_representations_v<T>)) {
    refuse_words(bytes, sizeof(T), call);  // NOLINT(bugprone-sizeof-expression): T may be a pointer
  } else if constexpr (kIsTuple<T> || Optional<T> || Container<T>) {
    if constexpr (may_point<T>()) refuse_in_parts<refuse_words>(value, call);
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
