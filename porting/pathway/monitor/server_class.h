// A server class: its processes, its links to them, and the sends that wait for a link.
//
// Only acquire and await wait. Starting a process and opening a link are threads of their own, so a
// send takes whichever link comes first, and can be cancelled at any time.

#ifndef PORTING_PATHWAY_MONITOR_SERVER_CLASS_H_
#define PORTING_PATHWAY_MONITOR_SERVER_CLASS_H_

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "porting/pathway/definition/definition.h"
#include "porting/pathway/monitor/launch.h"
#include "porting/pathway/monitor/link.h"

namespace pathway {

// A send's claim to a link. It must be on the heap, since others fill it in while its thread waits.
struct Claim {
  std::unique_ptr<Link> link;
  guardian::SendInfo failure;
  bool is_overdue = false;  // It has waited for CREATEDELAY.
  guardian::WaitQueue waiter{};
};

class ServerClass : public std::enable_shared_from_this<ServerClass> {
 public:
  // A place for one process. The first NUMSTATIC are for static ones.
  struct Slot {
    std::shared_ptr<Server> server;
    std::string last_end;
    int restarts = 0;  // Since `counted_from`.
    Time counted_from = 0;
    Time failed_at = 0;  // When it last gave no link. 0 if it has given one since.
  };

  ServerClass(guardian::Process& process, std::string name, Definition definition);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Definition& definition() const { return definition_; }
  [[nodiscard]] const std::vector<Slot>& slots() const { return slots_; }
  [[nodiscard]] std::size_t static_count() const { return static_count_; }
  [[nodiscard]] std::size_t waiting() const { return waiting_.size(); }
  [[nodiscard]] std::size_t links_in_use() const { return links_in_use_; }
  [[nodiscard]] bool is_in_use() const { return links_in_use_ > 0 || !waiting_.empty(); }
  [[nodiscard]] bool has_servers() const;

  // ---- For sends ----

  [[nodiscard]] bool takes_transactions() const { return takes_transactions_; }
  [[nodiscard]] Time reply_deadline() const;

  // Afterwards the claim has a link, or a failure, or neither if the thread was cancelled.
  void acquire(Claim& claim);

  // Every link comes back by this. It is closed unless it `is_sound`.
  void release(std::unique_ptr<Link> link, bool is_sound);

  // ---- For the operator ----

  // Starts the static servers that are not running. Throws if one cannot be created.
  void start();

  // Closes the links, which should be idle, so that the servers stop.
  void stop();
  void kill();

  // Waits until `holds()`, which is looked at whenever the class changes. False at the deadline.
  template <class Predicate>
  bool await(Time deadline, Predicate holds) {
    return process_.events.wait(&watchers_, deadline, holds) == guardian::kOk;
  }

  bool is_frozen = false;

  // ---- For the monitor ----

  // False if the process was not one of this class's.
  bool note_end(const Ending& ending);

  // Closes dynamic links that have long been idle, and gives up on servers that hang.
  void tidy();

 private:
  using Links = std::deque<std::unique_ptr<Link>>;

  std::unique_ptr<Link> take_idle();
  void dispatch();
  bool seek_link(bool may_be_dynamic);
  Slot* slot_for_link(bool may_be_dynamic);
  [[nodiscard]] bool has_links() const;
  [[nodiscard]] bool expects_vacancy() const;
  void fail_first(guardian::SendInfo failure);
  void give_up_link(Slot& slot, guardian::SendInfo failure);

  void create(Slot& slot);
  void send_startup(const std::shared_ptr<Server>& server, const guardian::Startup& startup);
  void open_link(Slot* slot, const std::shared_ptr<Server>& server);
  void put_back(std::unique_ptr<Link> link, bool is_sound);
  void retire_if_unlinked(Server& server);
  void retire(Server& server);
  void kill(Server& server, const std::string& why);
  void restart(Slot& slot);
  void report(const Server& server, const std::string& text) const;

  guardian::Process& process_;
  const std::string name_;
  const Definition definition_;
  const std::size_t static_count_;
  const bool takes_transactions_;
  const Time create_delay_;
  const Time delete_delay_;
  const Time timeout_;  // 0 for none.

  std::vector<Slot> slots_;
  Links idle_static_;   // Taken from the front, so that the servers take turns.
  Links idle_dynamic_;  // Taken from the back, so that those not needed grow old.
  std::deque<Claim*> waiting_;
  std::size_t links_opening_ = 0;
  std::size_t links_in_use_ = 0;
  Time failed_at_ = 0;  // Of the latest link that could not be had.
  guardian::WaitQueue watchers_{};
};

}  // namespace pathway

#endif  // PORTING_PATHWAY_MONITOR_SERVER_CLASS_H_
