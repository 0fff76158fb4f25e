#include "core/store/file_store.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <mutex>

#include "absl/cleanup/cleanup.h"
#include "core/base/status_macros.h"
#include "core/net/socket.h"
#include "core/store/journal.h"

namespace weft {
namespace {

namespace journal = store::journal;
using net::Fd;
using store::Change;
using store::Countdown;
using store::KeyValueTable;

// The lock is held only while one operation reads and writes, unless its holder is frozen.
constexpr Duration kLockTimeout = std::chrono::seconds(30);
// Below this much waste, compacting would cost more than it saves.
constexpr size_t kToleratedWaste = 64 << 10;
// The most that a key adds to a compact file besides its bytes and its value's.
constexpr size_t kBytesPerKey = journal::kRecordHeaderBytes + 8;

absl::StatusOr<Fd> OpenFile(const std::string& path, int flags) {
  // O_NONBLOCK, in case it is a device or a pipe.
  Fd file(open(path.c_str(), O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | flags, DEFFILEMODE));
  struct stat status {};
  if (!file.valid() || fstat(file.get(), &status) != 0) return SystemFailure(errno, "open");
  if (!S_ISREG(status.st_mode)) return InvalidArgument("it is not a regular file");
  return file;
}

// The lock belongs to this opening of the file, so it also keeps apart the stores of one process,
// and the system lifts it when its holder dies.
bool SetLock(const Fd& file, short type) {
  struct flock whole = {.l_type = type, .l_whence = SEEK_SET};
  return fcntl(file.get(), F_OFD_SETLK, &whole) == 0;
}

absl::Status ReadAt(const Fd& file, size_t offset, size_t size, std::string& bytes) {
  bytes.resize(size);
  for (size_t done = 0; done < size;) {
    const ssize_t count =
        pread(file.get(), &bytes[done], size - done, static_cast<off_t>(offset + done));
    if (count == 0) return absl::DataLossError("another program has cut it short");
    if (count < 0 && errno != EINTR) return SystemFailure(errno, "read");
    done += std::max<ssize_t>(count, 0);
  }
  return absl::OkStatus();
}

// Moves `offset` past the bytes, if all were written.
absl::Status WriteAt(const Fd& file, size_t& offset, std::string_view bytes) {
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count =
        pwrite(file.get(), &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    if (count < 0 && errno != EINTR) return SystemFailure(errno, "write");
    done += std::max<ssize_t>(count, 0);
  }
  offset += bytes.size();
  return absl::OkStatus();
}

absl::Status InFile(const std::string& path, const absl::Status& status) {
  if (status.ok()) return status;
  return Failure(status.code(), "cannot use %s as a store: %s", path, status.message());
}

// Keeps a copy of the table, and brings that up to date from the file before each operation.
class FileStore final : public store::LocalStore {
 public:
  FileStore(std::string path, Fd file) : path_(std::move(path)), file_(std::move(file)) {}

 private:
  absl::Status Transact(Step step) override {
    Countdown patience(kLockTimeout);
    do {
      WEFT_ASSIGN_OR_RETURN(const bool ran, TryToRun(step));
      if (ran) return absl::OkStatus();
    } while (patience.Pause());
    return InFile(path_, absl::UnavailableError("another process has kept it locked for " +
                                                FormatDuration(kLockTimeout)));
  }

  absl::Status WhenAllExist(const Strings& keys, const WaitLimit& limit, Read read) override {
    Countdown countdown(limit);
    std::optional<Strings> missing;
    const auto look = [&](KeyValueTable& table, std::vector<Change>&) {
      missing = table.Missing(keys);
      if (missing->empty()) read(table);
      return absl::OkStatus();
    };
    bool looked = false;
    do {
      WEFT_ASSIGN_OR_RETURN(looked, TryToRun(look));
      if (looked && missing->empty()) return absl::OkStatus();
    } while (countdown.Pause());
    // A lock that was merely busy must not hide keys that are there.
    if (!looked && !limit.stop.stop_requested()) {
      WEFT_RETURN_IF_ERROR(Transact(look));
      if (missing->empty()) return absl::OkStatus();
    }
    return countdown.Expired(store::NameKeys(missing.value_or(keys)) + " in " + path_);
  }

  // False if another has the lock.
  absl::StatusOr<bool> TryToRun(Step step) {
    const std::lock_guard lock(mutex_);
    const absl::Cleanup unlock = [this] { SetLock(file_, F_UNLCK); };
    const absl::StatusOr<bool> locked = TryToLock();
    if (!locked.ok()) return InFile(path_, locked.status());
    if (!*locked) return false;
    WEFT_RETURN_IF_ERROR(ForgetIfFailed(CatchUp()));
    std::vector<Change> changes;
    WEFT_RETURN_IF_ERROR(step(table_, changes));
    if (changes.empty()) return true;
    WEFT_RETURN_IF_ERROR(ForgetIfFailed(WriteAt(file_, end_, journal::EncodeRecord(changes))));
    // The write stands whether or not this works, and the next one tries again.
    if (end_ > 2 * (table_.bytes() + table_.key_count() * kBytesPerKey) + kToleratedWaste) {
      Compact().IgnoreError();
    }
    return true;
  }

  // Locks whichever file has the name now, which after a compaction is another.
  absl::StatusOr<bool> TryToLock() {
    while (SetLock(file_, F_WRLCK)) {
      struct stat named {};
      const bool is_named = stat(path_.c_str(), &named) == 0;
      if (!is_named && errno == ENOENT) return absl::UnavailableError("it has been removed");
      if (!is_named) return SystemFailure(errno, "stat");
      if (fstat(file_.get(), &status_) == 0 && named.st_ino == status_.st_ino &&
          named.st_dev == status_.st_dev) {
        return true;
      }
      WEFT_ASSIGN_OR_RETURN(Fd successor, OpenFile(path_, 0));
      Adopt(std::move(successor));
      Forget();
    }
    if (errno == EAGAIN || errno == EACCES || errno == EINTR) return false;
    return SystemFailure(errno, "lock");
  }

  // Replays the records that others have added, and removes one that a killed writer began.
  absl::Status CatchUp() {
    const auto size = static_cast<size_t>(status_.st_size);
    if (size < end_) return absl::DataLossError("another program has cut it short");
    if (size == 0) return WriteAt(file_, end_, journal::Preamble());
    std::string bytes;
    if (end_ == 0) {
      WEFT_RETURN_IF_ERROR(ReadAt(file_, 0, std::min(size, journal::kPreambleBytes), bytes));
      WEFT_RETURN_IF_ERROR(journal::CheckPreamble(bytes));
      end_ = journal::kPreambleBytes;
    }
    while (size - end_ >= journal::kRecordHeaderBytes) {
      WEFT_RETURN_IF_ERROR(ReadAt(file_, end_, journal::kRecordHeaderBytes, bytes));
      WEFT_ASSIGN_OR_RETURN(const size_t record_size, journal::RecordSize(bytes));
      if (record_size > size - end_) break;
      WEFT_RETURN_IF_ERROR(ReadAt(file_, end_, record_size, bytes));
      WEFT_RETURN_IF_ERROR(journal::Replay(bytes, table_));
      end_ += record_size;
    }
    if (end_ < size && ftruncate(file_.get(), static_cast<off_t>(end_)) != 0) {
      return SystemFailure(errno, "truncate");
    }
    return absl::OkStatus();
  }

  // Only the holder of the lock writes the draft, so killed writers leave one at most.
  absl::Status Compact() {
    const std::string draft = path_ + ".weft-draft";
    unlink(draft.c_str());
    WEFT_ASSIGN_OR_RETURN(Fd file, OpenFile(draft, O_CREAT | O_EXCL));
    absl::Cleanup discard = [&] { unlink(draft.c_str()); };
    if (fchmod(file.get(), status_.st_mode & ACCESSPERMS) != 0) return SystemFailure(errno, "mode");
    size_t end = 0;
    WEFT_RETURN_IF_ERROR(WriteAt(file, end, journal::Preamble()));
    for (const std::string& key : table_.Keys()) {
      const std::string value(table_.Get(key));
      WEFT_RETURN_IF_ERROR(
          WriteAt(file, end, journal::EncodeRecord({{Change::Kind::kSet, key, value}})));
    }
    // On a network file system, others would see the name before the bytes without the sync.
    if (fdatasync(file.get()) != 0 || std::rename(draft.c_str(), path_.c_str()) != 0) {
      return SystemFailure(errno, "replace");
    }
    std::move(discard).Cancel();
    Adopt(std::move(file));
    end_ = end;
    return absl::OkStatus();
  }

  void Adopt(Fd file) {
    SetLock(file_, F_UNLCK);  // Closing is not enough while a forked child has the descriptor.
    file_ = std::move(file);
  }

  void Forget() {
    table_ = {};
    end_ = 0;
  }

  // The copy may then differ from the file, so the next operation reads it all again.
  absl::Status ForgetIfFailed(absl::Status status) {
    if (status.ok()) return status;
    if (absl::IsDataLoss(status)) {
      status = Failure(status.code(), "%s, at byte %d; remove the file to start afresh",
                       status.message(), end_);
    }
    Forget();
    return InFile(path_, status);
  }

  const std::string path_;
  std::mutex mutex_;
  Fd file_;
  // The file's, as it was locked.
  struct stat status_ {};
  // What the file's first `end_` bytes say.
  KeyValueTable table_;
  size_t end_ = 0;
};

}  // namespace

absl::StatusOr<std::shared_ptr<Store>> OpenFileStore(const std::string& path) {
  if (path.empty() || path.find('\0') != std::string::npos) {
    return InvalidArgument("a file store needs the path of a file, with no zero byte in it");
  }
  absl::StatusOr<Fd> file = OpenFile(path, O_CREAT);
  if (!file.ok()) return InFile(path, file.status());
  // Compaction must replace the file and not a link to it, wherever the process has moved to.
  std::error_code error;
  const std::filesystem::path real = std::filesystem::canonical(path, error);
  if (error) return InFile(path, SystemFailure(error.value(), "resolve"));
  auto store = std::make_shared<FileStore>(real, *std::move(file));
  WEFT_RETURN_IF_ERROR(store->Check({}).status());
  return store;
}

}  // namespace weft
