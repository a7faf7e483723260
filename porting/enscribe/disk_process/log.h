#ifndef PORTING_ENSCRIBE_DISK_PROCESS_LOG_H_
#define PORTING_ENSCRIBE_DISK_PROCESS_LOG_H_

#include <cstdio>
#include <ctime>
#include <string>
#include <utility>

#include "porting/enscribe/store/store.h"

namespace enscribe::disk {

// Tells the log, which is standard error, unless it has just been told the same. Returns the error.
inline Error logged(const StoreFailure& failure) {
  static std::string latest;
  if (std::exchange(latest, failure.what()) == failure.what()) return failure.error;
  const std::time_t now = std::time(nullptr);
  std::tm fields{};
  char time[32];
  std::strftime(time, sizeof(time), "%F %T UTC", gmtime_r(&now, &fields));
  std::fprintf(stderr, "%s: error %d: %s\n", time, failure.error, failure.what());
  return failure.error;
}

}  // namespace enscribe::disk

#endif  // PORTING_ENSCRIBE_DISK_PROCESS_LOG_H_
