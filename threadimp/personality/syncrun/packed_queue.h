// A view of a syncqueue_t whose entries lie end to end in pages: the started and running threads.

#ifndef THREADIMP_PERSONALITY_SYNCRUN_PACKED_QUEUE_H_
#define THREADIMP_PERSONALITY_SYNCRUN_PACKED_QUEUE_H_

#include <algorithm>
#include <new>
#include <utility>

#include "C-kern/api/task/syncqueue.h"
#include "threadimp/personality/syncrun/pages.h"

namespace syncrun {

class PackedQueue {
 public:
  PackedQueue(syncqueue_t& queue, PageSupply& supply) : queue_(queue), supply_(supply) {}

  // Adds an entry of `size` bytes, or returns null. No other entry moves.
  void* append(size_t size) {
    if (!last() || !last()->has_room(size)) [[unlikely]] {
      Page* page = supply_.take();
      if (!page) return nullptr;
      queue_.last = append_to_ring(last(), page);
    }
    void* entry = last()->end();
    last()->used += size;
    ++queue_.nrelements;
    return entry;
  }

  // An entry stops counting before its space is reclaimed, since a parent runs in between.
  void discount() { --queue_.nrelements; }

  // Empties the queue from the front, entries appended meanwhile included. `visit` discounts the
  // entry that it is given, and returns its size.
  template <typename Visit>
  void drain(Visit visit) {
    while (last()) {
      Page* first = last()->next;
      for (size_t offset = 0; offset < first->used;) offset += visit(first->bytes + offset);
      drop(first);
    }
  }

  // Visits the first `count` entries. `visit` returns whether the entry stays, and has discounted
  // it if not. Then the gaps are filled from the tail, the first gap by the last entry.
  template <typename Entry, typename Visit>
  void sweep(size_t count, Visit visit) {
    static_assert(sizeof(Entry) >= sizeof(Gap));
    Gaps gaps;
    for (Page* page = last(); count > 0;) {
      page = page->next;
      auto* entry = reinterpret_cast<Entry*>(page->bytes);
      Entry* const end = entry + std::min(count, page->used / sizeof(Entry));
      count -= end - entry;
      for (; entry != end; ++entry) {
        // The processor's own prefetcher stops at each 4 KiB boundary.
        __builtin_prefetch(reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(entry) + 2048));
        if (!visit(*entry)) [[unlikely]]
          gaps.add(entry);
      }
    }
    fill<Entry>(gaps);
  }

  void clear() {
    supply_.give_back_ring(last());
    queue_ = syncqueue_FREE;
  }

 private:
  // Gaps are chained through their own bytes, so removing a thread needs no memory.
  struct Gap {
    Gap* next;
    Gap* previous;
  };

  struct Gaps {
    void add(void* entry) {
      Gap* gap = new (entry) Gap{nullptr, last};
      (last ? last->next : first) = gap;
      last = gap;
      ++count;
    }

    Gap* first = nullptr;
    Gap* last = nullptr;
    size_t count = 0;
  };

  template <typename Entry>
  void fill(Gaps gaps) {
    for (; gaps.count > 0; --gaps.count) {
      Page* page = last();
      page->used -= sizeof(Entry);
      void* tail = page->end();
      if (tail == gaps.last) {
        gaps.last = gaps.last->previous;
      } else {
        Gap* gap = std::exchange(gaps.first, gaps.first->next);
        new (gap) Entry(*static_cast<Entry*>(tail));
      }
      if (page->used == 0) drop(page);
    }
  }

  void drop(Page* page) {
    queue_.last = remove_from_ring(last(), page);
    supply_.give_back(page);
  }

  [[nodiscard]] Page* last() const { return static_cast<Page*>(queue_.last); }

  syncqueue_t& queue_;
  PageSupply& supply_;
};

}  // namespace syncrun

#endif  // THREADIMP_PERSONALITY_SYNCRUN_PACKED_QUEUE_H_
