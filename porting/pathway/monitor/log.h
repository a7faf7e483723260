// The monitor's log, which is its standard error.

#ifndef PORTING_PATHWAY_MONITOR_LOG_H_
#define PORTING_PATHWAY_MONITOR_LOG_H_

#include <cstdio>
#include <ctime>
#include <string>

namespace pathway {

inline void log_line(const std::string& text) {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  char stamp[32] = "";
  std::strftime(stamp, sizeof(stamp), "%F %T ", localtime_r(&now, &local));
  std::fputs((stamp + text + '\n').c_str(), stderr);
}

}  // namespace pathway

#endif  // PORTING_PATHWAY_MONITOR_LOG_H_
