#include "launcher.hpp"

#include "pgconc/base/text.hpp"

namespace pgconc::bench::ranks {

std::optional<Launcher> detect_launcher(const std::function<const char*(const char*)>& variable) {
  struct Kind {
    const char* name;
    const char* rank;
    const char* size;
  };
  // Slurm is last, since mpirun uses srun to start its daemons, whose variables the ranks inherit.
  // Its SLURM_NTASKS would not do: a batch script has that too, and is one process.
  constexpr Kind kinds[] = {
      {"Open MPI's launcher", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
      {"a PMI launcher such as MPICH's", "PMI_RANK", "PMI_SIZE"},
      {"srun", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
  };
  const auto number = [&](const char* name) {
    const char* const text = variable(name);
    return text == nullptr ? std::nullopt : to_integer(text);
  };
  for (const Kind& kind : kinds) {
    const std::optional<std::int64_t> rank = number(kind.rank);
    const std::optional<std::int64_t> size = number(kind.size);
    if (!rank || !size) continue;
    if (*size <= 1) return std::nullopt;
    return Launcher{kind.name, *rank, size};
  }
  if (const auto rank = number("PMIX_RANK")) return Launcher{"a PMIx launcher", *rank, {}};
  if (const auto rank = number("PMI_ID"); rank && variable("PMI_PORT") != nullptr) {
    return Launcher{"a PMI launcher", *rank, {}};
  }
  return std::nullopt;
}

}  // namespace pgconc::bench::ranks
