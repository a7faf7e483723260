#include "threadimp/debug/symbol_table.h"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <utility>

#include "threadimp/poller/sys.h"

namespace threadimp::debug {
namespace {

// Reading, unlike a mapping, cannot fault on a file that is damaged or being replaced.
bool read_at(int fd, uint64_t offset, void* to, size_t bytes) {
  return std::cmp_equal(pread(fd, to, bytes, static_cast<off_t>(offset)), bytes);
}

std::optional<Elf64_Shdr> section_at(int fd, const Elf64_Ehdr& file, size_t index) {
  Elf64_Shdr section{};
  if (!read_at(fd, file.e_shoff + (index * sizeof section), &section, sizeof section)) return {};
  return section;
}

std::optional<Elf64_Sym> function_in(int fd, const Elf64_Shdr& table, uintptr_t address) {
  std::array<Elf64_Sym, 512> batch{};
  for (uint64_t done = 0; done < table.sh_size; done += sizeof batch) {
    const size_t bytes = std::min<uint64_t>(sizeof batch, table.sh_size - done);
    if (!read_at(fd, table.sh_offset + done, batch.data(), bytes)) break;
    for (const Elf64_Sym& symbol : std::span(batch).first(bytes / sizeof(Elf64_Sym))) {
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && address - symbol.st_value < symbol.st_size) {
        return symbol;
      }
    }
  }
  return {};
}

std::string_view search(int fd, uintptr_t address, std::span<char> name) {
  Elf64_Ehdr file{};
  if (!read_at(fd, 0, &file, sizeof file) || std::memcmp(file.e_ident, ELFMAG, SELFMAG) != 0) {
    return {};
  }
  for (size_t index = 0; index < file.e_shnum; ++index) {
    const std::optional table = section_at(fd, file, index);
    if (!table || (table->sh_type != SHT_SYMTAB && table->sh_type != SHT_DYNSYM)) continue;
    const std::optional symbol = function_in(fd, *table, address);
    const std::optional strings = section_at(fd, file, table->sh_link);
    if (!symbol || !strings) continue;
    const ssize_t length = pread(fd, name.data(), name.size() - 1,
                                 static_cast<off_t>(strings->sh_offset + symbol->st_name));
    name[std::max<ssize_t>(length, 0)] = '\0';
    return name.data();
  }
  return {};
}

}  // namespace

std::string_view read_function_name(const char* path, uintptr_t address, std::span<char> name) {
  const int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return {};
  const std::string_view found = search(fd, address, name);
  sys::close(fd);
  return found;
}

}  // namespace threadimp::debug
