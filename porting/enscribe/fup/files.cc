// The commands that make, change and remove files.

#define GUARDIAN_ALL_NAMES
#include <cextdecs.h>

#include <algorithm>
#include <functional>
#include <iostream>

#include "porting/enscribe/client/catalog.h"
#include "porting/enscribe/fup/commands.h"

namespace enscribe::fup {

namespace {

// It has room for the entries of as many records as its data file has room for.
Attributes key_file_attributes(const Attributes& data, int number) {
  Attributes file{.structure = Structure::kKeySequenced, .format = data.format};
  file.options = data.options & (kAudited | kBuffered);
  int bytes_per_record = 0;
  for (const AlternateKey& key : data.alternate_keys) {
    if (key.file != number) continue;
    file.record_length = std::max(file.record_length, data.entry_length(key));
    file.key_length = std::max(file.key_length, data.entry_key_length(key));
    bytes_per_record += data.entry_length(key);
  }
  if (bytes_per_record == 0) throw Failure("no ALTKEY is in ALTFILE " + std::to_string(number));
  const std::int64_t scale = (bytes_per_record + data.record_length - 1) / data.record_length;
  const std::int64_t most = data.format == 1 ? 65535 : 536870912;
  file.primary_extent = std::min(data.primary_extent * scale, most);
  file.secondary_extent = std::min(data.secondary_extent * scale, most);
  file.max_extents = data.max_extents;
  return file;
}

std::string make(std::string name, const Attributes& attributes) {
  const std::string given = name;
  check(create_file(name, attributes), "create", given);
  return name;
}

void for_each_file(const std::vector<std::string>& files,
                   const std::function<void(const std::string&)>& action) {
  commands::try_each(files, action);
  if (files.empty()) std::cout << "No file matches\n";
}

}  // namespace

void create(Command& command, Parameters parameters) {
  const std::string name = take_name(command);
  while (command.accept(",")) parameters.set(command);
  command.expect_end();
  const Attributes attributes = parameters.checked();
  std::vector<std::string> made = {make(name, attributes)};
  try {
    for (int i = 0; parameters.creates_key_files && i < std::ssize(attributes.key_files); ++i) {
      made.push_back(make(attributes.key_files[i], key_file_attributes(attributes, i)));
    }
  } catch (const Failure&) {
    for (const std::string& file : made) purge_file(file);
    throw;
  }
  for (const std::string& file : made) std::cout << "Created " << file << '\n';
}

void alter(Command& command) {
  const Description before = describe(take_name(command));
  Parameters parameters{before.attributes};
  command.expect(",");
  bool needs_loading = false;
  do {
    needs_loading = needs_loading || command.next_is("ALTKEY");
    parameters.alter(command);
  } while (command.accept(","));
  command.expect_end();
  const Attributes after = parameters.checked();
  check(alter_file(before.name, after), "alter", before.name);
  for (const std::string& name : after.key_files) {
    Description key_file;
    if (describe_file(name, key_file) != kOk) continue;  // LOADALTFILE will make it.
    if (key_file.attributes.has(kAudited) == after.has(kAudited)) continue;
    key_file.attributes.options ^= kAudited;
    check(alter_file(name, key_file.attributes), "alter the key file", name);
  }
  if (needs_loading) std::cout << "The key files of " << before.name << " now need LOADALTFILE\n";
}

void load_alternate_file(Command& command) {
  const int number = take_key_file_number(command);
  command.expect(",");
  const Description data = describe(take_name(command));
  command.expect_end();
  if (number >= std::ssize(data.attributes.key_files)) {
    throw Failure(data.name + " has no ALTFILE " + std::to_string(number));
  }
  const std::string& name = data.attributes.key_files[number];
  if (Description unused; describe_file(name, unused) == kNotFound) {
    const std::string made = make(name, key_file_attributes(data.attributes, number));
    std::cout << "Created " << made << '\n';
  }
  const int error = load_key_file(data.name, number);
  if (error == guardian::kKeyFileNotOpened) {
    throw Failure(name + " has the wrong type or lengths for the keys of " + data.name +
                  "; PURGE it, and LOADALTFILE will make it anew");
  }
  check(error, "load", name);
  std::cout << "Loaded " << name << '\n';
}

void purge(Command& command, const commands::Interpreter& interpreter) {
  bool is_sure = command.accept("!");
  std::vector<std::string> files;
  do {
    const std::vector<std::string> more = take_files(command);
    files.insert(files.end(), more.begin(), more.end());
    is_sure = command.accept("!") || is_sure;
  } while (command.accept(","));
  command.expect_end();
  if (!is_sure && !interpreter.can_ask()) {
    throw Failure("PURGE needs a ! when there is no terminal to ask at");
  }
  for_each_file(files, [&](const std::string& file) {
    const std::string name = describe(file).name;
    if (!is_sure && !interpreter.confirm("Purge " + name + "?")) return;
    check(purge_file(name), "purge", name);
    std::cout << "Purged " << name << '\n';
  });
}

void purge_data(Command& command) {
  const std::vector<std::string> files = take_files(command);
  command.expect_end();
  for_each_file(files, [](const std::string& file) {
    const std::string name = describe(file).name;
    std::vector<LockInfo> locks;
    check(list_locks(name, locks), "empty", name);
    if (std::ranges::any_of(locks, [](const LockInfo& lock) { return lock.transaction != 0; })) {
      check(kAuditedFile, "empty", name + ", where a transaction has locks");
    }
    constexpr short kPurgeData = 20;
    const OpenFile open(name, OpenFile::kWrite, OpenFile::kExclusive);
    check(FILE_CONTROL64_(open.number(), kPurgeData), "empty", name);
    std::cout << "Emptied " << name << '\n';
  });
}

}  // namespace enscribe::fup
