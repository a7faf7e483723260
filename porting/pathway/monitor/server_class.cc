#include "porting/pathway/monitor/server_class.h"

#include <guardian.h>
#include <pathsend.h>

#include <algorithm>
#include <threadimp/threadimp.hpp>
#include <utility>

#include "porting/pathway/monitor/log.h"

namespace pathway {

using guardian::Error;
using guardian::kOk;
using guardian::time_now;

namespace {

constexpr Time kStartLimit = 300 * kSecond;
constexpr Time kRestartPeriod = 600 * kSecond;

// How long sends wait for a pending server to make room for another.
constexpr Time kStopPatience = 10 * kSecond;

// After a link could not be had, a class that has others does without for so long.
constexpr Time kRetryDelay = kSecond;

std::string error_text(Error error) {
  return "error " + std::to_string(error) + " (" + Guardian_Error_Text(error) + ')';
}

bool means_death(Error error) {
  return error == guardian::kPathDown || error == guardian::kNoSuchProcess;
}

}  // namespace

ServerClass::ServerClass(guardian::Process& process, std::string name, Definition definition)
    : process_(process),
      name_(std::move(name)),
      definition_(std::move(definition)),
      static_count_(definition_.number("NUMSTATIC").value_or(0)),
      takes_transactions_(definition_.word("TMF") == "ON"),
      create_delay_(definition_.number("CREATEDELAY").value_or(0) * kSecond),
      delete_delay_(definition_.number("DELETEDELAY").value_or(0) * kSecond),
      timeout_(definition_.number("TIMEOUT").value_or(0) * kSecond),
      slots_(definition_.number("MAXSERVERS").value_or(0)) {}

bool ServerClass::has_servers() const {
  return std::ranges::any_of(slots_, [](const Slot& slot) { return slot.server != nullptr; });
}

Time ServerClass::reply_deadline() const { return timeout_ != 0 ? time_now() + timeout_ : kNever; }

void ServerClass::report(const Server& server, const std::string& text) const {
  log_line(name_ + ' ' + server.name + " (pid " +
           std::to_string(guardian::pid_in(server.sequence)) + "): " + text);
}

// ---- Handing out links ----

void ServerClass::acquire(Claim& claim) {
  if (waiting_.empty() && (claim.link = take_idle())) return;
  waiting_.push_back(&claim);
  const auto wait = [&](Time deadline) {
    dispatch();
    return process_.events.wait(&claim.waiter, deadline,
                                [&] { return claim.link || claim.failure.error != 0; });
  };
  if (wait(time_now() + create_delay_) == guardian::kTimedOut) {
    claim.is_overdue = true;
    wait(kNever);
  }
  if (!claim.link && claim.failure.error == 0) {
    std::erase(waiting_, &claim);
    dispatch();
  }
}

std::unique_ptr<Link> ServerClass::take_idle() {
  while (!idle_static_.empty() || !idle_dynamic_.empty()) {
    const bool is_static = !idle_static_.empty();
    std::unique_ptr<Link> link = std::move(is_static ? idle_static_.front() : idle_dynamic_.back());
    is_static ? idle_static_.pop_front() : idle_dynamic_.pop_back();
    if (link->is_connected()) {
      ++links_in_use_;
      return link;
    }
    put_back(std::move(link), false);
  }
  return nullptr;
}

void ServerClass::release(std::unique_ptr<Link> link, bool is_sound) {
  --links_in_use_;
  put_back(std::move(link), is_sound);
  dispatch();
}

void ServerClass::put_back(std::unique_ptr<Link> link, bool is_sound) {
  Server& server = link->server();
  if (!link->is_connected() && server.state == Server::kRunning) retire(server);
  if (!is_sound || server.state != Server::kRunning || server.is_unwanted) {
    --server.links;
    return retire_if_unlinked(server);
  }
  if (!server.is_static) link->idle_since = time_now();
  (server.is_static ? idle_static_ : idle_dynamic_).push_back(std::move(link));
}

// Follows every change that a waiting send or an operator may care about.
void ServerClass::dispatch() {
  while (!waiting_.empty() && (waiting_.front()->link = take_idle())) {
    guardian::wake_all(waiting_.front()->waiter);
    waiting_.pop_front();
  }
  // Each link that is being opened will serve one of the first.
  while (links_opening_ < waiting_.size()) {
    const bool has_none = !has_links();
    if (!has_none && failed_at_ != 0 && time_now() < failed_at_ + kRetryDelay) break;
    if (seek_link(has_none || waiting_[links_opening_]->is_overdue)) continue;
    if (!has_none || expects_vacancy()) break;
    fail_first({FEScNoServerLinkAvailable});
  }
  guardian::wake_all(watchers_);
}

bool ServerClass::has_links() const {
  return std::ranges::any_of(slots_, [](const Slot& slot) {
    return slot.server && slot.server->links > 0 && slot.server->state < Server::kPending;
  });
}

bool ServerClass::expects_vacancy() const {
  return std::ranges::any_of(slots_, [](const Slot& slot) {
    return slot.server && time_now() < slot.server->since + kStopPatience;
  });
}

// The static server with the fewest links; else a dynamic one that has room; else a new one. Slots
// that have failed come last, and take turns.
ServerClass::Slot* ServerClass::slot_for_link(bool may_be_dynamic) {
  Slot* best = nullptr;
  int best_cost = 0;
  for (std::size_t i = 0; i < (may_be_dynamic ? slots_.size() : static_count_); ++i) {
    const Server* server = slots_[i].server.get();
    if (server != nullptr && (server->state >= Server::kPending || server->is_unwanted ||
                              server->links >= server->most_links)) {
      continue;
    }
    constexpr int kDynamic = 1000;
    const int cost = (server == nullptr ? 1 : 0) + (i >= static_count_  ? kDynamic
                                                    : server != nullptr ? 2 * server->links
                                                                        : 0);
    if (best == nullptr ||
        std::pair(slots_[i].failed_at, cost) < std::pair(best->failed_at, best_cost)) {
      best = &slots_[i];
      best_cost = cost;
    }
  }
  return best;
}

// False if there is none to be had.
bool ServerClass::seek_link(bool may_be_dynamic) {
  Slot* slot = slot_for_link(may_be_dynamic);
  if (slot == nullptr) return false;
  try {
    if (!slot->server) create(*slot);
    threadimp::spawn(&ServerClass::open_link, shared_from_this(), slot, slot->server);
  } catch (const std::exception&) {
    give_up_link(*slot, {FEScServerCreationFailure});
    return true;
  }
  if (slot->server->links++ == 0) slot->server->since = time_now();
  ++links_opening_;
  return true;
}

void ServerClass::open_link(Slot* slot, const std::shared_ptr<Server>& server) {
  await(kNever, [&] { return server->state != Server::kStarting; });
  auto link = std::make_unique<Link>(process_, server);
  const Error error = server->state == Server::kRunning ? link->open() : guardian::kPathDown;
  --links_opening_;
  if (error == kOk) {
    server->has_had_link = true;
    slot->failed_at = 0;
    put_back(std::move(link), true);
    return dispatch();
  }
  --server->links;
  if (!means_death(error)) {
    report(*server, "cannot be opened: " + error_text(error));
    if (server->has_had_link) server->most_links = std::max(server->links, 1);
    give_up_link(*slot, {FEScServerLinkConnect, error});
  } else if (server->state < Server::kPending) {
    retire(*server);
  }
  // One that has served has merely ended, and another may be tried.
  if (means_death(error) && !server->has_had_link) {
    give_up_link(*slot, {FEScServerCreationFailure});
  }
  retire_if_unlinked(*server);
  dispatch();
}

void ServerClass::give_up_link(Slot& slot, guardian::SendInfo failure) {
  slot.failed_at = failed_at_ = time_now();
  // The fault may lie in this slot's own PROCESS setting. Slots without one are all alike.
  const Slot* next = slot_for_link(true);
  const bool has_setting = &slot - slots_.data() < std::ssize(definition_.all("PROCESS"));
  if (has_setting && next != nullptr && next->failed_at == 0) return;
  const auto is_linked = [](const Slot& each) {
    return each.server && each.server->has_had_link && each.server->state == Server::kRunning;
  };
  if (!waiting_.empty() && std::ranges::none_of(slots_, is_linked)) fail_first(failure);
}

void ServerClass::fail_first(guardian::SendInfo failure) {
  waiting_.front()->failure = failure;
  guardian::wake_all(waiting_.front()->waiter);
  waiting_.pop_front();
}

// ---- Processes ----

void ServerClass::create(Slot& slot) {
  const std::size_t index = &slot - slots_.data();
  const auto server = std::make_shared<Server>();
  try {
    const guardian::Creation creation = launch_server(process_, definition_, index);
    server->descriptor = creation.descriptor;
    server->sequence = creation.sequence;
  } catch (const std::exception& error) {
    if (std::exchange(slot.last_end, error.what()) != error.what()) {
      log_line(name_ + ": " + error.what());
    }
    throw;
  }
  server->name = guardian::parse_process_name(server->descriptor).value().name;
  server->is_static = index < static_count_;
  server->most_links = definition_.number("LINKDEPTH").value_or(1);
  server->since = time_now();
  slot.server = server;
  report(*server, "started");
  if (std::optional<guardian::Startup> startup = startup_of(definition_, index)) {
    threadimp::spawn(&ServerClass::send_startup, shared_from_this(), server, *std::move(startup));
  } else {
    server->state = Server::kRunning;
  }
}

void ServerClass::send_startup(const std::shared_ptr<Server>& server,
                               const guardian::Startup& startup) {
  const Error error = guardian::send_startup(server->descriptor, startup);
  if (server->state != Server::kStarting) return;
  server->state = Server::kRunning;
  if (means_death(error)) {
    retire(*server);
  } else if (error != kOk) {
    kill(*server, "it answered its startup messages with " + error_text(error));
  }
  retire_if_unlinked(*server);
  dispatch();
}

// A server stops at its last close, so one that is to stop must have had an open.
void ServerClass::retire_if_unlinked(Server& server) {
  if (server.state != Server::kRunning || server.links > 0) return;
  if (server.has_had_link) return retire(server);
  if (!server.is_unwanted) return;
  retire(server);
  const auto open_and_close = [self = shared_from_this(), copy = std::make_shared<Server>(server)] {
    const Error error = Link(self->process_, copy).open();
    if (error != kOk && !means_death(error)) self->kill(*copy, "it refuses to be opened");
  };
  threadimp::spawn(open_and_close);
}

void ServerClass::retire(Server& server) {
  server.state = Server::kPending;
  server.since = time_now();
  for (Links* links : {&idle_static_, &idle_dynamic_}) {
    server.links -= static_cast<int>(
        std::erase_if(*links, [&](const auto& link) { return &link->server() == &server; }));
  }
}

void ServerClass::kill(Server& server, const std::string& why) {
  report(server, "is being killed, since " + why);
  guardian::kill_process(guardian::handle_of(server.sequence));
  retire(server);
}

void ServerClass::start() {
  for (std::size_t i = 0; i < static_count_; ++i) {
    if (!slots_[i].server) create(slots_[i]);
  }
  dispatch();
}

void ServerClass::stop() {
  for (const Slot& slot : slots_) {
    if (!slot.server) continue;
    slot.server->is_unwanted = true;
    retire_if_unlinked(*slot.server);
  }
  while (std::unique_ptr<Link> link = take_idle()) release(std::move(link), false);
}

void ServerClass::kill() {
  while (!waiting_.empty()) fail_first({FEScPathmonShutDown});
  for (const Slot& slot : slots_) {
    if (!slot.server) continue;
    slot.server->is_unwanted = true;
    kill(*slot.server, "the shutdown is immediate");
  }
  dispatch();
}

bool ServerClass::note_end(const Ending& ending) {
  const auto slot = std::ranges::find_if(slots_, [&](const Slot& each) {
    return each.server && each.server->sequence == ending.sequence;
  });
  if (slot == slots_.end()) return false;
  const std::shared_ptr<Server> server = std::move(slot->server);
  retire(*server);
  server->state = Server::kEnded;
  slot->last_end = ending.cause;
  report(*server, ending.cause);
  if (ending.is_abnormal && server->is_static && !server->is_unwanted) restart(*slot);
  dispatch();
  return true;
}

void ServerClass::restart(Slot& slot) {
  if (slot.restarts == 0 || time_now() >= slot.counted_from + kRestartPeriod) {
    slot.restarts = 0;
    slot.counted_from = time_now();
  }
  if (slot.restarts >= definition_.number("AUTORESTART")) {
    if (slot.restarts > 0) log_line(name_ + ": not restarted, since AUTORESTART is used up");
    return;
  }
  ++slot.restarts;
  try {
    create(slot);
  } catch (const std::exception&) {
    return;  // It is in the log.
  }
}

void ServerClass::tidy() {
  const Time now = time_now();
  while (!idle_dynamic_.empty() && now >= idle_dynamic_.front()->idle_since + delete_delay_) {
    std::unique_ptr<Link> link = std::move(idle_dynamic_.front());
    idle_dynamic_.pop_front();
    put_back(std::move(link), false);
  }
  for (const Slot& slot : slots_) {
    Server* server = slot.server.get();
    if (server == nullptr || server->state == Server::kPending || server->has_had_link) continue;
    const bool is_awaited = server->state == Server::kStarting || server->links > 0;
    if (is_awaited && now >= server->since + kStartLimit) {
      kill(*server, "it has not answered an open in 5 minutes");
    }
  }
  dispatch();
}

}  // namespace pathway
