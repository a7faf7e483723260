#include "threadimp/personality/syncrun/waiter_pool.h"

#include <limits>
#include <new>

namespace syncrun {
namespace {

static_assert(sizeof(Page) <= std::numeric_limits<decltype(Waiter::offset)>::max());

uintptr_t address_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

bool is_full(const Page* page) { return page->occupied == Page::kCapacity / sizeof(Waiter); }

bool holds(const Page* page, uintptr_t address) {
  return address - address_of(page->bytes) < page->used;
}

Page* page_of(Waiter* waiter) {
  return reinterpret_cast<Page*>(reinterpret_cast<std::byte*>(waiter) - waiter->offset);
}

}  // namespace

Waiter* WaiterPool::take() {
  if ((!last_ || is_full(last_)) && !add_page()) return nullptr;
  Page* page = last_;
  void* slot = page->vacant;
  if (slot) {
    page->vacant = static_cast<Waiter*>(slot)->next;
  } else {
    slot = page->end();
    page->used += sizeof(Waiter);
  }
  ++page->occupied;
  // Turning the ring by one makes the last page the first.
  if (is_full(page) && !is_full(page->previous)) last_ = page->previous;

  auto* waiter = new (slot) Waiter{};
  waiter->offset = static_cast<uint16_t>(address_of(slot) - address_of(page));
  return waiter;
}

void WaiterPool::release_if_unused(Waiter* waiter) {
  if (waiter->is_thread || waiter->is_entry) return;
  Page* page = page_of(waiter);
  if (is_full(page)) last_ = append_to_ring(remove_from_ring(last_, page), page);
  waiter->next = static_cast<Waiter*>(page->vacant);
  page->vacant = waiter;
  if (--page->occupied > 0) return;

  if (page->next == page) {
    page->used = 0;
    page->vacant = nullptr;
    return;
  }
  last_ = remove_from_ring(last_, page);
  by_address_.erase(address_of(page));
  last_found_ = nullptr;
  supply_.give_back(page);
}

Waiter* WaiterPool::find(const void* address) {
  const uintptr_t wanted = address_of(address);
  if (!last_found_ || !holds(last_found_, wanted)) {
    const auto below = by_address_.lower_bound(wanted);
    if (below == by_address_.end() || !holds(below->second, wanted)) return nullptr;
    last_found_ = below->second;
  }
  const size_t offset = wanted - address_of(last_found_->bytes);
  if (offset % sizeof(Waiter) != 0) return nullptr;
  return reinterpret_cast<Waiter*>(last_found_->bytes + offset);
}

syncrun_t& WaiterPool::owner_of(Waiter* waiter) {
  return static_cast<WaiterPool*>(page_of(waiter)->pool)->owner_;
}

bool WaiterPool::add_page() {
  Page* page = supply_.take();
  if (!page) return false;
  try {
    by_address_.emplace(address_of(page), page);
  } catch (const std::bad_alloc&) {
    supply_.give_back(page);
    return false;
  }
  page->pool = this;
  last_ = append_to_ring(last_, page);
  return true;
}

}  // namespace syncrun
