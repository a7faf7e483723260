#include "porting/guardian/devices/text_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <zsysc.h>

#include <cerrno>

#include "porting/guardian/devices/lines.h"
#include "porting/guardian/devices/volumes.h"
#include "porting/guardian/messaging/descriptor.h"

namespace guardian {

namespace {

constexpr FileType kEditFile{.device = Device::kDisk, .structure = 0, .code = 101};

class TextFile final : public File {
 public:
  TextFile(Process& process, const DiskName& name, const Opening& opening, Descriptor file)
      : File(process, full_text(name), opening, kEditFile),
        file_(std::move(file)),
        reader_(file_.get()) {}

 private:
  Error admit(const Request& request) override;
  void begin(Operation& operation) override;
  void shut(short /*tape_disposition*/) override { file_.close(); }

  Error append(std::string_view text, std::string_view end) const;
  Error control(int function, int parameter);

  Descriptor file_;
  std::optional<LineReader> reader_;
};

Error TextFile::admit(const Request& request) {
  if (request.action == Action::kRead) {
    return opening().access == ZSYS_VAL_OPENACC_WRITEONLY ? kAccessViolation : kOk;
  }
  if (request.action != Action::kWrite && request.action != Action::kControl) return kNotAllowed;
  return opening().access == ZSYS_VAL_OPENACC_READONLY ? kAccessViolation : kOk;
}

Error TextFile::append(std::string_view text, std::string_view end) const {
  // An editor may have left the last line unended.
  char last = '\n';
  const off_t size = lseek(file_.get(), 0, SEEK_END);
  if (size > 0 && pread(file_.get(), &last, 1, size - 1) != 1) last = '\n';
  return write_line(file_.get(), last == '\n' || last == '\f' || last == '\v' ? "" : "\n", text,
                    end);
}

Error TextFile::control(int function, int parameter) {
  enum { kForms = 1, kWriteEndOfFile = 2, kPurgeData = 20 };
  if (function == kForms) {
    const std::optional<std::string> text = forms_control(parameter);
    return text ? append(*text, "") : kBadValue;
  }
  if (function != kWriteEndOfFile && function != kPurgeData) return kNotAllowed;
  const off_t end = lseek(file_.get(), 0, function == kPurgeData ? SEEK_SET : SEEK_CUR);
  reader_.emplace(file_.get());
  return ftruncate(file_.get(), end) == 0 ? kOk : kDeviceDown;
}

void TextFile::begin(Operation& operation) {
  if (operation.action == Action::kControl) {
    settle(operation, control(operation.function, operation.parameter));
  } else if (operation.action == Action::kWrite) {
    const Error error = append({operation.source, operation.write_count}, "\n");
    settle(operation, error, error == kOk ? operation.write_count : 0);
  } else {
    const Status status = reader_->read(operation).value_or(kDeviceDown);
    settle(operation, status, operation.input.size());
  }
}

}  // namespace

std::optional<Error> open_text_file(Process& process, std::string_view name, Opening& opening) {
  const std::optional<DiskName> resolved = resolve_disk_name(name);
  if (!resolved) return std::nullopt;
  if (opening.nowait_depth > 1) return kTooManyOperations;
  const int access = opening.access == ZSYS_VAL_OPENACC_READONLY ? O_RDONLY : O_RDWR | O_APPEND;
  Descriptor file(open(path_of(*resolved).c_str(), access | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  if (!file) {
    if (errno == EACCES || errno == EPERM || errno == EROFS) return kSecurityViolation;
    if (errno == ENOENT || errno == ENOTDIR) return kNotFound;
    return errno == EMFILE || errno == ENFILE || errno == ENOMEM ? kNoResources : kBadFile;
  }
  struct stat status{};
  if (fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return kBadFile;
  const int lock = opening.exclusion == ZSYS_VAL_OPENEXCL_EXCLUSIVE ? LOCK_EX : LOCK_SH;
  if (flock(file.get(), lock | LOCK_NB) != 0 && errno == EWOULDBLOCK) return kInUse;
  return add_file(process,
                  std::make_shared<TextFile>(process, *resolved, opening, std::move(file)));
}

}  // namespace guardian
