#include "porting/guardian/messaging/file.h"

#include <algorithm>

#include "porting/guardian/messaging/process.h"

namespace guardian {

File::File(Process& process, std::string name, const Opening& opening, FileType type)
    : process_(process), name_(std::move(name)), opening_(opening), type_(type) {}

Status File::set_mode(Mode& mode) {
  if (mode.function != 30) return kNotAllowed;
  const short order = mode.param1.value_or(completion_order_);
  if (order != 0 && order != 1 && order != 3) return kBadValue;
  mode.last[0] = std::exchange(completion_order_, order);
  return kOk;
}

Error File::check(const Request& request) {
  if (request.action == Action::kOpen) return kOk;
  if (!operations_.empty() && operations_.front().action == Action::kOpen) return kNotAllowed;
  return admit(request);
}

File::Position File::add(std::list<Operation>& list, const Request& request) {
  // Apart at first, in case begin throws.
  std::list<Operation> one;
  Operation& operation = one.emplace_back(request, &list == &waited_);
  if (request.action == Action::kOpen && !opens_later()) {
    operation.done = true;
  } else {
    if (carries_transaction(request)) {
      operation.transaction =
          process_.transactions.hold(process_.current_transaction(), &Transactions::Part::requests);
    }
    begin(operation);
  }
  list.splice(list.end(), one);
  return std::prev(list.end());
}

Completion File::perform(const Request& request) {
  if (const Error error = check(request)) return {error};
  const auto position = add(waited_, request);
  Operation& operation = *position;
  wait_alone(operation);
  const Error error =
      process_.events.wait(&operation.waiter, kNever, [&] { return operation.done; });
  if (error != kOk) give_up(operation);
  const Completion completion = error != kOk ? Completion{error} : finish(operation);
  waited_.erase(position);
  return completion;
}

bool File::has_waited_operations() const { return !std::ranges::all_of(waited_, &Operation::done); }

Error File::start(const Request& request) {
  if (const Error error = check(request)) return error;
  if (std::ssize(operations_) >= opening_.nowait_depth) return kTooManyOperations;
  const auto operation = add(operations_, request);
  process_.files.count(*operation, 1);
  if (is_finished(*operation)) announce();
  return kOk;
}

void File::settle(Operation& operation, Status status, std::uint32_t count) {
  if (std::exchange(operation.done, true)) return;
  operation.status = status;
  operation.count = count;
  if (operation.is_waited) {
    wake_all(operation.waiter);
  } else if (!closed_) {
    announce();
  }
}

Completion File::finish(Operation& operation) {
  operation.input.view().copy(operation.buffer, operation.read_count);
  return {operation.status, operation.count};
}

File::Position File::completable() {
  auto operation = operations_.begin();
  for (; operation != operations_.end() && !is_finished(*operation); ++operation) {
    if (completion_order_ == 0) return operations_.end();
  }
  return operation;
}

Completion File::complete(Position operation) {
  const Completion completion = finish(*operation);
  drop(operation);
  process_.files.end_turn(number());
  return completion;
}

void File::give_up(Operation& operation) {
  abandon(operation);
  process_.transactions.doom(operation.transaction);
}

void File::cancel(Position operation) {
  give_up(*operation);
  drop(operation);
}

void File::drop(Position operation) {
  process_.files.count(*operation, -1);
  operations_.erase(operation);
  // The next may have been held back, and other waiters may have nothing left to wait for.
  announce();
}

void File::close(short tape_disposition) {
  closed_ = true;
  for (const std::list<Operation>* list : {&waited_, &operations_}) {
    for (const Operation& operation : *list) process_.transactions.doom(operation.transaction);
  }
  shut(tape_disposition);
  for (Operation& operation : waited_) settle(operation, kNotOpen);
  for (const Operation& operation : operations_) process_.files.count(operation, -1);
  operations_.clear();
  wake_all(waiters_);
  wake_all(process_.files.waiters());
}

void File::announce() {
  if (!is_nowait()) return wake_one(waiters_);
  process_.files.add_candidate(number());
  wake_all(waiters_);
  wake_all(process_.files.waiters());
}

}  // namespace guardian
