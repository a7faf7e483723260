#include "porting/enscribe/client/catalog.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <zsysc.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "porting/enscribe/client/disk_file.h"
#include "porting/enscribe/client/launch.h"
#include "porting/enscribe/client/names.h"
#include "porting/guardian/calls/with_file.h"
#include "porting/guardian/devices/volumes.h"
#include "porting/guardian/utilities/file_name.h"

namespace enscribe {

namespace fs = std::filesystem;
using guardian::Descriptor;
using guardian::FileName;

namespace {

constexpr short kTextCode = 101;
constexpr short kProgramCode = 100;
constexpr std::size_t kBatchBytes = kMaxRequestBytes - guardian::kMaxCount - 1024;

// The full name of what may be an Enscribe file. Without a store, there is no need to start one.
Error stored_name(std::string_view name, std::string& full) {
  if (const Error error = full_name(name, full)) return error;
  return linux_file(full) ? kNotAllowed : Session::has_store() ? kOk : kNotFound;
}

Error resolve_key_files(Attributes& attributes) {
  for (std::string& name : attributes.key_files) {
    if (const Error error = full_name(std::string(name), name)) return error;
  }
  return kOk;
}

std::optional<std::string> bare_volume(std::string_view name) {
  // Any file in it shows whether it is well formed.
  const std::optional<guardian::DiskName> inside =
      guardian::parse_disk_name(std::string(name).append(".A.A"));
  return inside && !inside->volume.empty() ? std::optional(inside->volume) : std::nullopt;
}

Error create_text_file(const std::string& full) {
  Description existing;
  const Error found = describe_file(full, existing);
  if (found != kNotFound) return found == kOk ? kExists : found;
  const fs::path path =
      guardian::path_of(guardian::parse_disk_name(full).value_or(guardian::DiskName{"$", {}, {}}));
  std::error_code ignored;  // The open says what is wrong.
  fs::create_directories(path.parent_path(), ignored);
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  return file ? kOk : error_of_errno(errno);
}

Error describe_linux_file(const std::string& path, Description& description) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return error_of_errno(errno);
  if (!S_ISREG(status.st_mode)) return kBadFile;
  const auto time = [](const timespec& when) {
    return julian_time((when.tv_sec * 1'000'000) + (when.tv_nsec / 1000));
  };
  description.attributes = {.code = (status.st_mode & S_IXUSR) != 0 ? kProgramCode : kTextCode};
  normalise(description.attributes);
  description.eof = status.st_size;
  description.created = description.modified = time(status.st_mtim);
  description.opened = time(status.st_atim);
  description.is_linux_file = true;
  return kOk;
}

// An open of a text file holds a lock on it.
Error purge_linux_file(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  if (file && flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return kInUse;
  return unlink(path.c_str()) == 0 ? kOk : error_of_errno(errno);
}

bool matches_name(const FileName& pattern, const std::string& name) {
  const std::optional<FileName> parts = guardian::parse_file_name(name);
  for (int level = FileName::kDevice; parts && level <= FileName::kFile; ++level) {
    if (!matches(pattern[level], (*parts)[level])) return false;
  }
  return parts.has_value();
}

void list_linux_files(const FileName& pattern, std::vector<std::string>& names) {
  std::error_code error;
  const fs::path root = guardian::root_folder();
  constexpr auto kOptions = fs::directory_options::follow_directory_symlink |
                            fs::directory_options::skip_permission_denied;
  for (fs::recursive_directory_iterator entry(root, kOptions, error), end; entry != end;
       entry.increment(error)) {
    if (entry.depth() < FileName::kFile) continue;
    entry.disable_recursion_pending();
    std::string text = entry->path().lexically_relative(root).string();
    std::ranges::replace(text, '/', '.');
    std::string full;
    std::error_code ignored;
    if (full_name(std::string("$").append(text), full) == kOk && matches_name(pattern, full) &&
        linux_file(full) && entry->is_regular_file(ignored)) {
      names.push_back(full);
    }
  }
}

DiskFile* disk_file(short number) {
  return dynamic_cast<DiskFile*>(guardian::enter("Loader").files.find(number).get());
}

Error open_exclusive(const std::string& full, short& number) {
  guardian::Opening opening{.exclusion = ZSYS_VAL_OPENEXCL_EXCLUSIVE};
  const Error error = guardian::open_file(guardian::enter("Loader"), full, opening);
  if (error == kOk) number = opening.filenum;
  return error;
}

void close_file(short& number) {
  if (disk_file(number) != nullptr) guardian::enter("Loader").files.close(number);
  number = -1;
}

}  // namespace

Error create_file(std::string& name, Attributes attributes) {
  std::string text;
  std::string full;
  if (const Error error = undefined(name, text)) return error;
  const std::optional<std::string> volume = bare_volume(text);
  if (const Error error = volume ? (full = *volume, kOk) : full_name(text, full)) return error;
  if (is_temporary(full)) return kBadName;
  if (const Error error = normalise(attributes)) return error;
  if (const Error error = resolve_key_files(attributes)) return error;
  if (!volume && linux_file(full)) return kExists;
  if (!volume && attributes.code == kTextCode && attributes.structure == Structure::kUnstructured &&
      !attributes.has(kAudited)) {
    return create_text_file(name = full);
  }
  DiskReply reply;
  const Error error = ask({.verb = Verb::kCreate, .data = encoded(full, attributes)}, reply);
  if (error == kOk) name = reply.data;
  return error;
}

Error describe_file(std::string_view name, Description& description) {
  std::string full;
  if (const Error error = full_name(name, full)) return error;
  if (const std::optional<std::string> path = linux_file(full)) {
    return describe_linux_file(*path, description = {full});
  }
  if (!Session::has_store()) return kNotFound;
  DiskReply reply;
  if (const Error error = ask({.verb = Verb::kDescribe, .data = full}, reply)) return error;
  return decode(reply.data, description) ? kOk : kOtherVersion;
}

Error purge_file(std::string_view name) {
  std::string full;
  if (const Error error = full_name(name, full)) return error;
  if (const std::optional<std::string> path = linux_file(full)) return purge_linux_file(*path);
  return Session::has_store() ? ask(Verb::kPurge, full) : kNotFound;
}

Error alter_file(std::string_view name, Attributes attributes) {
  std::string full;
  if (const Error error = stored_name(name, full)) return error;
  if (const Error error = resolve_key_files(attributes)) return error;
  return ask(Verb::kAlter, encoded(full, attributes));
}

Error list_files(std::string_view pattern, std::vector<std::string>& names) {
  std::string text;
  if (const Error error = undefined(pattern, text)) return error;
  const std::optional<FileName> defaults = guardian::default_subvolume();
  const std::optional<FileName> parsed =
      guardian::parse_file_name(guardian::ascii::upshifted(text), {.may_be_pattern = true});
  if (!parsed || !defaults) return kBadName;
  const FileName wanted = guardian::resolved(*parsed, *defaults);
  names.clear();
  list_linux_files(wanted, names);
  std::string prefix = wanted.text(FileName::kDevice);
  prefix.resize(std::min(prefix.find_first_of("*?"), prefix.size()));
  for (std::string from = prefix; Session::has_store() && from.starts_with(prefix);) {
    DiskReply reply;
    std::vector<std::string> page;
    if (const Error error = ask({.verb = Verb::kListFiles, .data = from}, reply)) return error;
    if (!decode(reply.data, page)) return kOtherVersion;
    std::ranges::copy_if(page, std::back_inserter(names),
                         [&](const std::string& name) { return matches_name(wanted, name); });
    if (page.size() < kListPage) break;
    from = page.back() + '\0';
  }
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return kOk;
}

Error load_key_file(std::string_view name, int key_file) {
  std::string full;
  if (const Error error = stored_name(name, full)) return error;
  return ask(Verb::kLoadKeyFile, encoded(full, std::int32_t{key_file}));
}

Error list_locks(std::string_view name, std::vector<LockInfo>& locks) {
  std::string full;
  locks.clear();
  if (const Error error = name.empty() ? kOk : full_name(name, full)) return error;
  if (linux_file(full)) return kOk;
  if (!Session::has_store()) return name.empty() ? kOk : kNotFound;
  for (std::vector<LockInfo> page(kListPage); page.size() == kListPage;) {
    DiskReply reply;
    const auto passed_over = static_cast<std::uint32_t>(locks.size());
    const Error error = ask({.verb = Verb::kListLocks, .data = encoded(full, passed_over)}, reply);
    if (error != kOk) return error;
    if (!decode(reply.data, page)) return kOtherVersion;
    locks.insert(locks.end(), page.begin(), page.end());
  }
  return kOk;
}

Error abort_transaction(std::uint64_t transaction) {
  DiskReply reply;
  if (!Session::has_store()) return kBadTransaction;
  return ask(
      {.verb = Verb::kAbort, .transaction = transaction, .data = encoded(kAbortedByOperator)},
      reply);
}

Error back_up(const std::string& folder) {
  std::error_code error;
  const std::string place = fs::absolute(folder, error).string().append(kStoreFolder);
  if (folder.empty() || folder.find('\0') != std::string::npos || error) return kBadName;
  if (!Session::has_store()) return kNotFound;
  if (const Error failure = make_private_folder(place)) return failure;
  return ask(Verb::kBackUp, place);
}

// ---- Loading: into a temporary file, whose records then change places with the file's ----

Loader::~Loader() {
  close_file(scratch_);
  close_file(target_);
}

Error Loader::start(std::string_view name) {
  std::string full;
  if (const Error error = stored_name(name, full)) return error;
  if (const Error error = open_exclusive(full, target_)) return error;
  Attributes attributes = disk_file(target_)->attributes();
  if (attributes.has(kAudited)) return kAuditedFile;
  attributes.alternate_keys.clear();
  attributes.key_files.clear();
  full.resize(full.find('.'));
  if (const Error error = create_file(full, attributes)) return error;
  return open_exclusive(full, scratch_);
}

Error Loader::add(std::string_view record) {
  if (record.size() > guardian::kMaxCount) {
    const Error error = flush();
    return error != kOk ? error : kBadCount;
  }
  batch_.emplace_back(record);
  batch_bytes_ += record.size() + sizeof(std::uint32_t);
  return batch_bytes_ < kBatchBytes ? kOk : flush();
}

Error Loader::flush() {
  DiskFile* scratch = disk_file(scratch_);
  if (scratch == nullptr) return kNotOpen;
  DiskReply reply;
  const Error error = scratch->call(Verb::kLoad, encoded(std::exchange(batch_, {})), reply);
  batch_bytes_ = 0;
  loaded_ += reply.count;
  if (error != kOk) close_file(scratch_);
  return error;
}

Error Loader::finish() {
  if (const Error error = flush()) return error;
  DiskReply reply;
  const Error error = disk_file(target_)->call(Verb::kTakeContents,
                                               encoded(disk_file(scratch_)->open_number()), reply);
  close_file(scratch_);
  close_file(target_);
  return error;
}

}  // namespace enscribe
