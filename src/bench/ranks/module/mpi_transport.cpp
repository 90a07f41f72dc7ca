#include <mpi.h>

#include <climits>
#include <stdexcept>

#include "../transport.hpp"

namespace pgconc::bench::ranks {
namespace {

constexpr int tag = 0;

void check(int code) {
  if (code == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING] = "";
  int length = 0;
  MPI_Error_string(code, text, &length);
  throw std::runtime_error(std::string("MPI failed: ") + text);
}

int length_of(const std::string& bytes) {
  if (bytes.size() > INT_MAX) throw std::runtime_error("a message is too long for MPI");
  return static_cast<int>(bytes.size());
}

class MpiTransport final : public RankTransport {
 public:
  MpiTransport() {
    int provided = 0;
    check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided));
    // By default an error kills the process, and with it the report.
    check(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    check(MPI_Comm_rank(MPI_COMM_WORLD, &rank_));
    check(MPI_Comm_size(MPI_COMM_WORLD, &size_));
  }

  std::string library() const override {
    char text[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length = 0;
    check(MPI_Get_library_version(text, &length));
    const std::string all = text;
    return all.substr(0, all.find_first_of(",\n"));
  }
  int rank() const override { return rank_; }
  int size() const override { return size_; }

  std::optional<std::size_t> incoming(int from) override {
    int arrived = 0;
    MPI_Status status;
    check(MPI_Iprobe(from, tag, MPI_COMM_WORLD, &arrived, &status));
    if (arrived == 0) return std::nullopt;
    int length = 0;
    check(MPI_Get_count(&status, MPI_BYTE, &length));
    return length;
  }

  // NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): `is_done` completes the requests.
  void begin_send(int to, const std::string& bytes) override {
    check(MPI_Isend(bytes.data(), length_of(bytes), MPI_BYTE, to, tag, MPI_COMM_WORLD, &request_));
  }
  void begin_receive(int from, std::string& bytes) override {
    check(
        MPI_Irecv(bytes.data(), length_of(bytes), MPI_BYTE, from, tag, MPI_COMM_WORLD, &request_));
  }
  // NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)
  void begin_barrier() override { check(MPI_Ibarrier(MPI_COMM_WORLD, &request_)); }

  bool is_done() override {
    int done = 0;
    check(MPI_Test(&request_, &done, MPI_STATUS_IGNORE));
    return done != 0;
  }

  void finish() override { MPI_Finalize(); }
  void abort(int status) override { MPI_Abort(MPI_COMM_WORLD, status); }

 private:
  int rank_ = 0;
  int size_ = 1;
  MPI_Request request_ = MPI_REQUEST_NULL;
};

}  // namespace

extern "C" RankTransport* pgconc_start_transport_1() {
  return new MpiTransport;
}

}  // namespace pgconc::bench::ranks
