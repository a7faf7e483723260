#include "threadimp/personality/resident/registry.h"

#include <resident.h>

#include <cerrno>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <new>
#include <string>
#include <string_view>

namespace threadimp::resident {
namespace {

using Entries = std::map<std::string, std::shared_ptr<Entry>, std::less<>>;

std::mutex registry_mutex;

// Never destroyed, as an invocation may be running when the host exits.
Entries& entries() {
  static auto* const all = new Entries;
  return *all;
}

// All of a program's names share one entry, as it has only one place for its globals.
std::shared_ptr<Entry> entry_for(const Resident_Program& program) {
  for (const auto& [name, entry] : entries()) {
    if (&entry->image.program() == &program) return entry;
  }
  return std::make_shared<Entry>(program);
}

}  // namespace

int claim(const char* name, Entry*& entry) {
  const std::lock_guard lock(registry_mutex);
  const auto found = entries().find(std::string_view(name));
  if (found == entries().end()) return ENOENT;
  entry = found->second.get();
  if (entry->running > 0 && entry->runner != std::this_thread::get_id()) return EBUSY;
  entry->runner = std::this_thread::get_id();
  ++entry->running;
  return 0;
}

void release(Entry& entry) {
  const std::lock_guard lock(registry_mutex);
  --entry.running;
}

}  // namespace threadimp::resident

namespace resident = threadimp::resident;

int Resident_Register(const char* name, const Resident_Program* program) try {
  if (name == nullptr || name[0] == '\0' || program == nullptr) return EINVAL;
  if (strnlen(name, RESIDENT_NAME_MAX + 1) > RESIDENT_NAME_MAX) return ENAMETOOLONG;
  if (program->marker != RESIDENT_MARKER) return ENOEXEC;
  const std::lock_guard lock(resident::registry_mutex);
  return resident::entries().emplace(name, resident::entry_for(*program)).second ? 0 : EEXIST;
} catch (const std::bad_alloc&) {
  return ENOMEM;
}

int Resident_Unload(const char* name) {
  if (name == nullptr) return EINVAL;
  const std::lock_guard lock(resident::registry_mutex);
  const auto found = resident::entries().find(std::string_view(name));
  if (found == resident::entries().end()) return ENOENT;
  if (found->second->running > 0) return EBUSY;
  resident::entries().erase(found);
  return 0;
}
