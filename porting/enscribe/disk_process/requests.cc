#include "porting/enscribe/disk_process/requests.h"

#include <zsysc.h>

#include "porting/enscribe/disk_process/access.h"
#include "porting/enscribe/disk_process/backup.h"
#include "porting/enscribe/disk_process/key_files.h"

namespace enscribe::disk {

Error Requests::perform(Session& session, Call& call, const DiskRequest& request,
                        DiskReply& reply) {
  if (request.verb < Verb::kOpen) return on_open(session, call, request, reply);
  return request.verb < Verb::kBegin ? by_name(session, request, reply)
                                     : on_transaction(session, request, reply);
}

void Requests::end(Session& session) {
  transactions_.abort_all_of(session.client);
  for (const auto& [number, open] : std::exchange(session.opens, {})) catalog_.close(*open);
  for (const std::string& name : session.temporary_files) catalog_.discard_temporary(name);
}

void Requests::tidy(std::int64_t age_limit) {
  transactions_.abort_older_than(age_limit);
  catalog_.discard_leftovers();
}

Error Requests::durable(Error error) {
  if (error == kOk) transactions_.sync();
  return error;
}

Error Requests::on_open(Session& session, Call& call, const DiskRequest& request,
                        DiskReply& reply) {
  const auto found = session.opens.find(request.open);
  // It was an open of an earlier disk process, and its file has gone.
  if (found == session.opens.end()) return kPathDown;
  const std::shared_ptr<Open> open = found->second;
  std::uint32_t other = 0;
  switch (request.verb) {
    case Verb::kDescribeOpen:
      reply.data = encoded(open->file->description());
      return kOk;
    case Verb::kRename:
      return durable(catalog_.rename(*open->file, request.data));
    case Verb::kTakeContents:
      if (!decode(request.data, other) || !session.opens.contains(other)) return kPathDown;
      catalog_.swap_contents(*open->file, *session.opens[other]->file);
      return durable(kOk);
    case Verb::kClose:
      session.opens.erase(found);
      catalog_.close(*open);
      return kOk;
    default:
      break;
  }
  std::shared_ptr<Transaction> transaction;
  if (request.transaction != 0 && open->file->attributes().has(kAudited)) {
    Error error = kOk;
    std::tie(transaction, error) = transactions_.find_active(request.transaction);
    if (error != kOk) return error;
  }
  return Access(store_, transactions_, call, *open, transaction.get(), request, reply).perform();
}

Error Requests::by_name(Session& session, const DiskRequest& request, DiskReply& reply) {
  std::string name;
  Attributes attributes;
  std::uint32_t number = 0;
  switch (request.verb) {
    case Verb::kOpen:
      return open(session, request, reply);
    case Verb::kCreate:
      if (!decode(request.data, name, attributes)) return kBadValue;
      if (const Error error = catalog_.create(name, attributes)) return error;
      reply.data = name;
      if (!is_temporary(name)) return durable(kOk);
      session.temporary_files.insert(name);
      return kOk;
    case Verb::kDescribe:
      if (const std::shared_ptr<File> file = catalog_.find(request.data)) {
        reply.data = encoded(file->description());
      }
      return reply.data.empty() ? kNotFound : kOk;
    case Verb::kPurge:
      return durable(catalog_.purge(request.data));
    case Verb::kAlter:
      if (!decode(request.data, name, attributes)) return kBadValue;
      return durable(catalog_.alter(name, attributes));
    case Verb::kListFiles:
      reply.data = encoded(catalog_.names_from(request.data, kListPage));
      return kOk;
    case Verb::kLoadKeyFile:
      if (!decode(request.data, name, number)) return kBadValue;
      return durable(load_key_file(session, name, static_cast<int>(number)));
    case Verb::kListLocks:
      if (!decode(request.data, name, number)) return kBadValue;
      if (!name.empty() && !catalog_.find(name)) return kNotFound;
      reply.data = encoded(list_locks(name, number));
      return kOk;
    default:
      back_up(store_, request.data);
      return kOk;
  }
}

Error Requests::on_transaction(Session& session, const DiskRequest& request, DiskReply& reply) {
  Error cause = kOk;
  bool is_doomed = false;
  switch (request.verb) {
    case Verb::kBegin:
      reply.data = encoded(transactions_.begin(session.client));
      return kOk;
    case Verb::kEnd:
      if (!decode(request.data, is_doomed)) return kBadValue;
      if (is_doomed) transactions_.abort(request.transaction, kAbortedByFailure, session.client);
      return transactions_.end(request.transaction, session.client);
    case Verb::kAbort:
      if (!decode(request.data, cause) || cause == kOk) return kBadValue;
      return transactions_.abort(request.transaction, cause, session.client);
    case Verb::kCheck:
      return transactions_.find_active(request.transaction).second;
    case Verb::kStatus:
      if (const auto state = transactions_.state_of(request.transaction)) {
        reply.data = encoded(*state);
      }
      return reply.data.empty() ? kNoTransaction : kOk;
    default:
      return kNotAllowed;
  }
}

Error Requests::open(Session& session, const DiskRequest& request, DiskReply& reply) {
  OpenArguments arguments;
  if (!decode(request.data, arguments) || session.opens.contains(request.open)) return kBadValue;
  const auto open = std::make_shared<Open>(Open{{session.client}, {&session.client, 0, 0}});
  const Error error = catalog_.open(*open, arguments);
  if (!open->file) return error;
  session.opens[request.open] = open;
  session.temporary_files.erase(arguments.name);
  std::string works;
  for (const AlternateKey& key : open->file->attributes().alternate_keys) {
    works += open->key_file(key) ? '\1' : '\0';
  }
  reply.data = encoded(open->file->description(), works);
  return error;
}

Error Requests::load_key_file(Session& session, const std::string& name, int number) {
  Open open{{session.client}, {&session.client, 0, 0}};
  const Error error =
      catalog_.open(open, {name, ZSYS_VAL_OPENACC_READWRITE, ZSYS_VAL_OPENEXCL_EXCLUSIVE});
  if (!open.file) return error;
  const auto close = [this](Open* opened) { catalog_.close(*opened); };
  const std::unique_ptr<Open, decltype(close)> closer(&open, close);
  const std::vector<std::string>& names = open.file->attributes().key_files;
  if (number >= 0 && number < std::ssize(names) && !open.key_files[number]) {
    return catalog_.find(names[number]) ? kInUse : kKeyFileNotOpened;
  }
  return disk::load_key_file(store_, open, number);
}

std::vector<LockInfo> Requests::list_locks(const std::string& name, std::uint32_t passed_over) {
  std::vector<LockInfo> page;
  std::uint32_t seen = 0;
  for (const std::shared_ptr<File>& file : catalog_.active_files()) {
    if (!name.empty() && file->name != name) continue;
    file->locks.list([&](LockInfo lock) {
      if (seen++ < passed_over || page.size() == kListPage) return;
      lock.file = file->name;
      page.push_back(std::move(lock));
    });
  }
  return page;
}

}  // namespace enscribe::disk
