#include "threadimp/personality/syncrun/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <memory>
#include <new>

namespace syncrun {
namespace {

// malloc keeps freed memory resident unless it lies at the top of the heap, so without this a
// thread would go on costing what it cost in every queue that it has passed through.
void return_to_system(Page* page) {
  const auto unit = static_cast<size_t>(getpagesize());
  void* start = page->bytes;
  size_t size = Page::kCapacity;
  if (std::align(unit, unit, start, size)) madvise(start, size / unit * unit, MADV_DONTNEED);
  delete page;
}

}  // namespace

Page* append_to_ring(Page* last, Page* page) {
  page->previous = last ? last : page;
  page->next = last ? last->next : page;
  page->previous->next = page;
  page->next->previous = page;
  return page;
}

Page* remove_from_ring(Page* last, Page* page) {
  if (page->next == page) return nullptr;
  page->previous->next = page->next;
  page->next->previous = page->previous;
  return page == last ? page->previous : last;
}

PageSupply::~PageSupply() {
  while (spare_count_ > 0) delete spares_[--spare_count_];
}

Page* PageSupply::take() {
  if (spare_count_ > 0) return new (spares_[--spare_count_]) Page;
  return new (std::nothrow) Page;
}

void PageSupply::give_back(Page* page) {
  if (spare_count_ < spares_.size()) {
    spares_[spare_count_++] = page;
  } else {
    return_to_system(page);
  }
}

void PageSupply::give_back_ring(Page* last) {
  while (last) {
    Page* page = last;
    last = remove_from_ring(last, page);
    give_back(page);
  }
}

}  // namespace syncrun
