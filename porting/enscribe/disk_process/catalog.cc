#include "porting/enscribe/disk_process/catalog.h"

#include <zsysc.h>

#include <algorithm>
#include <cstdio>

#include "porting/enscribe/disk_process/log.h"

namespace enscribe::disk {

namespace {

constexpr short kProcessExclusive = 2;
constexpr int kTemporaryNames = 10'000'000;

bool tolerates(const Use& use, const Use& other) {
  switch (use.exclusion) {
    case ZSYS_VAL_OPENEXCL_EXCLUSIVE:
      return false;
    case kProcessExclusive:
      return use.client == other.client;
    case ZSYS_VAL_OPENEXCL_PROTECTED:
      return other.access == ZSYS_VAL_OPENACC_READONLY;
    default:
      return true;
  }
}

bool add_use(File& file, const Use& use) {
  // A transaction's locks outlive the opens.
  if (use.exclusion == ZSYS_VAL_OPENEXCL_EXCLUSIVE && !file.locks.empty()) return false;
  for (const Use* other : file.uses) {
    if (!tolerates(use, *other) || !tolerates(*other, use)) return false;
  }
  file.uses.push_back(&use);
  return true;
}

bool is_busy(const File& file) { return !file.uses.empty() || !file.locks.empty(); }

}  // namespace

std::shared_ptr<File> Open::key_file(const AlternateKey& key) const {
  const std::shared_ptr<File>& candidate = key_files[key.file];
  if (!candidate) return nullptr;
  const Attributes& has = candidate->attributes();
  // By insertion, the sequence alone tells duplicates apart.
  const int least_key = key.is(AlternateKey::kInsertionOrder)
                            ? kSpecifierBytes + key.length + kSequenceBytes
                            : file->attributes().entry_key_length(key);
  const bool fits = has.structure == Structure::kKeySequenced && has.key_offset == 0 &&
                    has.key_length >= least_key &&
                    has.record_length >= file->attributes().entry_length(key);
  return fits ? candidate : nullptr;
}

Catalog::Catalog(Store& store) : store_(store) {
  // In each volume they sort first, so this looks at few other names.
  for (std::vector<std::string> next = names_from("", 1); !next.empty();) {
    const std::string name = next.front();
    const std::size_t dot = name.find('.');
    discard_temporary(name);
    const std::string from =
        name[dot + 1] == '#' ? after(name) : name.substr(0, dot).append(1, '.' + 1);
    next = names_from(from, 1);
  }
}

std::shared_ptr<File> Catalog::find(const std::string& name) {
  if (const auto found = in_memory_.find(name); found != in_memory_.end()) {
    return found->second.lock();
  }
  const std::optional<std::string_view> stored = store_.find(stored_key(0, name));
  if (!stored) return nullptr;
  Label label;
  if (!decode(*stored, label) || label.number == 0 || normalise(label.attributes) != kOk) {
    throw StoreFailure(kBadFile, std::string("the store is damaged: the label of ").append(name));
  }
  const std::shared_ptr<File> file(new File(store_, name, std::move(label)), [this](File* unused) {
    // After a purge, the name may be another file's.
    const auto place = in_memory_.find(unused->name);
    if (place != in_memory_.end() && place->second.expired()) in_memory_.erase(place);
    delete unused;
  });
  in_memory_[name] = file;
  return file;
}

std::vector<std::string> Catalog::names_from(const std::string& first, std::size_t most) {
  const std::string prefix = stored_key(0);
  std::vector<std::string> names;
  for (std::string from = prefix + first; names.size() < most;) {
    const std::optional<Store::Entry> entry = store_.first_from(from);
    if (!entry || !entry->key.starts_with(prefix)) break;
    names.emplace_back(entry->key.substr(prefix.size()));
    from = after(entry->key);
  }
  return names;
}

std::vector<std::shared_ptr<File>> Catalog::active_files() const {
  std::vector<std::shared_ptr<File>> files;
  files.reserve(in_memory_.size());
  for (const auto& [name, file] : in_memory_) files.push_back(file.lock());
  return files;
}

std::uint32_t Catalog::unused_number() {
  if (latest_number_ == 0) {
    for (const std::string& name : names_from("", SIZE_MAX)) {
      latest_number_ = std::max(latest_number_, find(name)->label.number);
    }
  }
  if (latest_number_ >= UINT32_MAX - 1) throw StoreFailure(kFileFull, "no file number is left");
  return ++latest_number_;
}

Error Catalog::create(std::string& name, Attributes attributes) {
  if (const Error error = normalise(attributes)) return error;
  if (name.find('.') == std::string::npos) {
    const std::string volume = name;
    do {
      char number[16];
      latest_temporary_ = (latest_temporary_ + 1) % kTemporaryNames;
      std::snprintf(number, sizeof(number), ".#%07d", latest_temporary_);
      name = volume + number;
    } while (find(name));
  }
  if (find(name)) return kExists;
  File file(store_, name, {unused_number(), {}, julian_now(), 0, 0, std::move(attributes)});
  Batch batch(store_);
  batch.label_of(file);
  batch.commit();
  return kOk;
}

Error Catalog::purge(const std::string& name) {
  const std::shared_ptr<File> file = find(name);
  if (!file) return kNotFound;
  if (is_busy(*file)) return kInUse;
  Batch batch(store_);
  store_.erase(stored_key(file->label.number), stored_key(file->label.number + 1));
  store_.erase(stored_key(0, name), after(stored_key(0, name)));
  batch.commit();
  in_memory_.erase(name);
  return kOk;
}

void Catalog::discard_temporary(const std::string& name) {
  if (!is_temporary(name)) return;
  try {
    if (purge(name) != kInUse || !find(name)->uses.empty()) return;
  } catch (const StoreFailure& failure) {
    logged(failure);
  }
  leftovers_.insert(name);
}

void Catalog::discard_leftovers() {
  for (const std::string& name : std::exchange(leftovers_, {})) discard_temporary(name);
}

Error Catalog::alter(const std::string& name, const Attributes& wanted) {
  const std::shared_ptr<File> file = find(name);
  if (!file) return kNotFound;
  if (is_busy(*file)) return kInUse;
  File altered(store_, name, file->label);
  Attributes& attributes = altered.label.attributes;
  attributes.code = wanted.code;
  attributes.options = static_cast<std::uint16_t>((wanted.options & ~kOddUnstructured) |
                                                  (attributes.options & kOddUnstructured));
  attributes.max_extents = wanted.max_extents;
  attributes.alternate_keys = wanted.alternate_keys;
  attributes.key_files = wanted.key_files;
  if (const Error error = normalise(attributes)) return error;
  Batch batch(store_);
  batch.label_of(altered);
  batch.commit();
  file->label = altered.label;
  return kOk;
}

Error Catalog::rename(File& file, const std::string& name) {
  if (file.attributes().has(kAudited)) return kAuditedFile;
  if (name.substr(0, name.find('.')) != file.name.substr(0, file.name.find('.'))) return kBadName;
  if (find(name)) return kExists;
  Batch batch(store_);
  store_.erase(stored_key(0, file.name), after(stored_key(0, file.name)));
  store_.put(stored_key(0, name), encoded(file.label));
  batch.commit();
  in_memory_[name] = in_memory_.extract(file.name).mapped();
  file.name = name;
  return kOk;
}

void Catalog::swap_contents(File& first, File& second) {
  Batch batch(store_);
  Label& one = batch.label_of(first);
  Label& other = batch.label_of(second);
  std::swap(one.number, other.number);
  std::swap(one.extent, other.extent);
  batch.commit();
}

Error Catalog::open(Open& open, const OpenArguments& arguments) {
  const std::shared_ptr<File> file = find(arguments.name);
  if (!file || (arguments.created != 0 && arguments.created != file->label.created)) {
    return kNotFound;
  }
  // First, since it may throw.
  for (const std::string& name : file->attributes().key_files) open.key_files.push_back(find(name));
  open.use.access = arguments.access;
  open.use.exclusion = arguments.exclusion;
  if (!add_use(*file, open.use)) return kInUse;
  open.file = file;
  file->label.opened = julian_now();
  for (std::shared_ptr<File>& key_file : open.key_files) {
    if (key_file && (key_file == file || !add_use(*key_file, open.use))) key_file = nullptr;
  }
  const auto works = [&](const AlternateKey& key) { return open.key_file(key) != nullptr; };
  return std::ranges::all_of(file->attributes().alternate_keys, works) ? kOk : kKeyFileNotOpened;
}

void Catalog::close(Open& open) {
  interrupt_waits(kNotOpen, [&](const Call& call) { return call.open == &open; });
  open.file->locks.unlock_all(open);
  for (const std::shared_ptr<File>& key_file : open.key_files) {
    if (key_file) std::erase(key_file->uses, &open.use);
  }
  std::erase(open.file->uses, &open.use);
  discard_temporary(open.file->name);
}

}  // namespace enscribe::disk
