// How a name finds its kind of file.

#ifndef PORTING_GUARDIAN_MESSAGING_FILE_KINDS_H_
#define PORTING_GUARDIAN_MESSAGING_FILE_KINDS_H_

#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "porting/guardian/messaging/file.h"

namespace guardian {

// Another module adds a kind by defining one of these as a static object, and seeing to it that the
// linker keeps it. Such kinds are asked before Guardian's own.
class FileKind {
 public:
  // Nothing if the name is not of this kind. Otherwise it makes the file and gives it to add_file,
  // or says why it cannot.
  using Open = std::optional<Error>(Process& process, std::string_view name, Opening& opening);

  explicit FileKind(Open* opener) : open(opener), next(std::exchange(first, this)) {}
  FileKind(const FileKind&) = delete;
  FileKind& operator=(const FileKind&) = delete;
  ~FileKind() = default;

  static const FileKind* first;
  Open* const open;
  const FileKind* const next;
};

// Enters a new file in the table, and starts or performs its operation kOpen, as the options say.
// If that fails, the file is closed again.
Error add_file(Process& process, const std::shared_ptr<File>& file);

}  // namespace guardian

#endif  // PORTING_GUARDIAN_MESSAGING_FILE_KINDS_H_
