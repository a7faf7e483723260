#include "threadimp/personality/resident/registry.h"

#include <resident.h>

#include <cerrno>
#include <cstring>
#include <map>
#include <mutex>
#include <new>
#include <string>
#include <string_view>

namespace threadimp::resident {
namespace {

struct Registry {
  // All of a program's names share one entry, as it has only one place for its globals.
  std::map<const Resident_Program*, Entry> programs;
  std::map<std::string, Entry*, std::less<>> names;
};

std::mutex registry_mutex;

// Null until a program is registered. Never destroyed, as one may be running when the host exits.
Registry* registry = nullptr;

Entry* find(std::string_view name) {
  if (registry == nullptr) return nullptr;
  const auto found = registry->names.find(name);
  return found != registry->names.end() ? found->second : nullptr;
}

void add(const char* name, const Resident_Program& program) {
  if (registry == nullptr) registry = new Registry;
  const auto named = registry->names.emplace(name, nullptr).first;
  try {
    named->second = &registry->programs.try_emplace(&program, program).first->second;
  } catch (const std::bad_alloc&) {
    registry->names.erase(named);
    throw;
  }
  ++named->second->names;
}

void remove(std::string_view name, Entry& entry) {
  registry->names.erase(registry->names.find(name));
  if (--entry.names == 0) registry->programs.erase(&entry.image.program());
}

}  // namespace

int claim(const char* name, Entry*& entry) {
  const std::lock_guard lock(registry_mutex);
  entry = find(name);
  if (entry == nullptr) return ENOENT;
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
  if (resident::find(name) != nullptr) return EEXIST;
  resident::add(name, *program);
  return 0;
} catch (const std::bad_alloc&) {
  return ENOMEM;
}

int Resident_Unload(const char* name) {
  if (name == nullptr) return EINVAL;
  const std::lock_guard lock(resident::registry_mutex);
  resident::Entry* entry = resident::find(name);
  if (entry == nullptr) return ENOENT;
  if (entry->running > 0) return EBUSY;
  resident::remove(name, *entry);
  return 0;
}
