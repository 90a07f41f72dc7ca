#include "zip.hpp"

#include <zip.h>

#include <memory>

#include "pgconc/base/error.hpp"

namespace pgconc::report {
namespace {

using Source = std::unique_ptr<zip_source_t, void (*)(zip_source_t*)>;

/// Higher levels take several times as long, for a few per cent.
constexpr zip_uint32_t compression_level = 4;

/// 1 January 1980, so that neither the clock nor the time zone changes the file.
constexpr zip_uint16_t dos_date = 1U << 5U | 1U;

void require(bool succeeded, zip_t* archive = nullptr) {
  if (succeeded) return;
  throw RunError(std::string("cannot make the workbook's archive: ") +
                 (archive != nullptr ? zip_strerror(archive) : "out of memory"));
}

void add(zip_t* archive, const ZipEntry& entry) {
  Source source(zip_source_buffer(archive, entry.content.data(), entry.content.size(), 0),
                zip_source_free);
  require(source != nullptr, archive);
  const zip_int64_t index = zip_file_add(archive, entry.name.c_str(), source.get(), 0);
  require(index >= 0, archive);
  static_cast<void>(source.release());  // the archive owns it now
  const zip_int32_t method = entry.compressed ? ZIP_CM_DEFLATE : ZIP_CM_STORE;
  require(zip_set_file_compression(archive, index, method, compression_level) == 0, archive);
  require(zip_file_set_dostime(archive, index, 0, dos_date, 0) == 0, archive);
}

}  // namespace

std::string zip_archive(const std::vector<ZipEntry>& entries) {
  const Source buffer(zip_source_buffer_create(nullptr, 0, 0, nullptr), zip_source_free);
  require(buffer != nullptr);
  std::unique_ptr<zip_t, void (*)(zip_t*)> archive(
      zip_open_from_source(buffer.get(), ZIP_TRUNCATE, nullptr), zip_discard);
  require(archive != nullptr);
  zip_source_keep(buffer.get());  // the archive took the first reference
  for (const ZipEntry& entry : entries) add(archive.get(), entry);
  require(zip_close(archive.get()) == 0, archive.get());
  static_cast<void>(archive.release());  // closing freed it

  zip_stat_t status;
  require(zip_source_stat(buffer.get(), &status) == 0 && zip_source_open(buffer.get()) == 0);
  std::string bytes(status.size, '\0');
  const zip_int64_t length = zip_source_read(buffer.get(), bytes.data(), bytes.size());
  zip_source_close(buffer.get());
  require(length == static_cast<zip_int64_t>(bytes.size()));
  return bytes;
}

}  // namespace pgconc::report
