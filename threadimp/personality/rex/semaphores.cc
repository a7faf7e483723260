// Rex's semaphores, and the queues that clients build their own with.

#include "threadimp/personality/common/semaphores.h"

#include <lwp.h>

#include <cstdlib>

#include "threadimp/personality/common/scheduling.h"
#include "threadimp/personality/rex/process.h"

namespace personality = threadimp::personality;
namespace sched = threadimp::sched;
using personality::Semaphores;
using sched::fault;
using threadimp::rex::ThreadTable;

namespace {

static_assert(sizeof(sem::lwp_tickets_) == sizeof(Semaphores::Tickets));

// A client that sets up a semaphore by hand knows only of `count` and `q`.
Semaphores::Tickets& tickets_of(sem& semaphore) {
  auto& tickets = *reinterpret_cast<Semaphores::Tickets*>(semaphore.lwp_tickets_);
  if (semaphore.q.head == nullptr) tickets = {};
  return tickets;
}

}  // namespace

sem* creats(int count) {
  auto* semaphore = static_cast<sem*>(std::malloc(sizeof(sem)));
  if (semaphore != nullptr) *semaphore = {count, {}, {}};
  return semaphore;
}

void waits(sem* s) {
  ThreadTable& table = ThreadTable::get(__func__);
  if (!Semaphores::count_down(__func__, s != nullptr ? &s->count : nullptr)) return;
  threadimp::rex::require_may_block(__func__);
  Semaphores::Tickets& tickets = tickets_of(*s);
  if (currp == nullptr) currp = &table.caller(__func__);
  s->q.tail = currp;
  if (s->q.head == nullptr) s->q.head = currp;
  table.semaphores().wait(__func__, tickets);
}

void signals(sem* s) {
  ThreadTable& table = ThreadTable::get(__func__);
  if (!Semaphores::count_up(__func__, s != nullptr ? &s->count : nullptr)) return;
  Semaphores::Tickets& tickets = tickets_of(*s);
  const int woken = table.semaphores().release(tickets);
  if (tickets.empty()) {
    s->q = {};
  } else {
    const ThreadImp* next = Semaphores::first_alive(tickets);
    s->q.head = next != nullptr ? ThreadTable::record_of(next) : s->q.tail;
  }
  personality::yield_to_higher(woken);
}

void toq(lpq* q, pcb* p) {
  if (q == nullptr || p == nullptr) fault(__func__, "the queue or the thread is null");
  p->next = nullptr;
  (q->head == nullptr ? q->head : q->tail->next) = p;
  q->tail = p;
}

pcb* hoq(lpq* q) {
  if (q == nullptr) fault(__func__, "the queue is null");
  pcb* head = q->head;
  if (head == nullptr) return nullptr;
  q->head = head->next;
  if (q->head == nullptr) q->tail = nullptr;
  return head;
}
