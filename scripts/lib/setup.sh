# shellcheck shell=bash
# Installing and building, for the scripts that source this file. All output goes to standard
# error, and standard input is left for the program that the script goes on to run.

root=$(dirname "$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")")

build_packages=(
  g++ cmake ninja-build pkg-config libpq-dev libpqxx-dev libcli11-dev libfmt-dev libspdlog-dev
  libtomlplusplus-dev nlohmann-json3-dev libboost-dev libboost-context-dev libxlsxwriter-dev
  libzip-dev libpugixml-dev libssl-dev libutfcpp-dev zlib1g-dev rapidjson-dev
  liburing-dev
)
unit_test_packages=(ccache libgtest-dev libgmock-dev librapidcheck-dev)
unchecked_packages=()

# With paths relative to the checkout, a clone in another folder finds the same objects.
export CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1

say() { printf '%s\n' "$*" >&2; }

fail() {
  say "${0##*/}: $*"
  exit 1
}

has() { command -v "$1" >/dev/null; }

bad_usage() {
  say "usage: $*"
  exit 2
}

has_server() {
  has initdb || compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null ||
    compgen -G '/usr/pgsql-*/bin/initdb' >/dev/null ||
    [[ -x $(pg_config --bindir 2>/dev/null)/initdb ]]
}

# require_packages PACKAGE...: installs those that are missing.
require_packages() {
  if ! has apt-get || ! has dpkg-query; then
    # Nothing can be checked here, so the list is kept for when configuring fails.
    unchecked_packages+=("$@")
    return
  fi
  local installed package missing=() as_root=()
  installed=$(dpkg-query -W -f '${Package} ${db:Status-Status}\n' "$@" 2>/dev/null) || true
  for package; do
    [[ $'\n'$installed == *$'\n'"$package installed"* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    has sudo || fail "as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  say "Installing ${missing[*]}"
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive
    apt-get -qq -o Dpkg::Use-Pty=0 -o DPkg::Lock::Timeout=300)
  # One broken source fails the update, though the others may offer all that is needed.
  "${apt[@]}" update >&2 </dev/null || say "apt-get update failed; trying the lists at hand"
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2 </dev/null ||
    fail "could not install; as root, run: apt-get install ${missing[*]}"
}

# require_for_running [PACKAGE...]: what pgconc needs to build and run, and these too.
require_for_running() {
  has_server || set -- postgresql "$@"
  require_packages "${build_packages[@]}" "$@"
}

# require_for_unit_tests [PACKAGE...]
require_for_unit_tests() { require_for_running "${unit_test_packages[@]}" "$@"; }

require_for_all_tests() {
  require_for_unit_tests python3-pytest python3-pytest-xdist python3-psycopg2 python3-openpyxl \
    python3-odf chromium chromium-sandbox openssl jq zsh groff-base dpkg-dev file pgbouncer \
    iproute2 libopenmpi-dev openmpi-bin time python3-psycopg python3-pip \
    python3-seccomp libpostgresql-jdbc-java default-jdk-headless
  require_sqlalchemy
}

# The tests of import run an application on psycopg 3, which Debian 12's SQLAlchemy is too old for.
require_sqlalchemy() {
  local folder=$root/build-python packages=(SQLAlchemy==2.0.36 typing_extensions==4.12.2)
  [[ -f $folder/packages && $(<"$folder/packages") == "${packages[*]}" ]] && return
  say "Installing ${packages[*]} in $folder"
  PIP_ROOT_USER_ACTION=ignore /usr/bin/python3 -m pip install --quiet --disable-pip-version-check \
    --no-deps --upgrade --target "$folder" "${packages[@]}" >&2 </dev/null ||
    fail "could not install ${packages[*]}"
  echo "${packages[*]}" >"$folder/packages"
}

# test_binary FOLDER: runs the Python tests on the pgconc that was built there.
test_binary() {
  local status=0
  # The system's Python is the one that sees the system's packages.
  local pytest=(env "PGCONC=$root/$1/pgconc" /usr/bin/python3 -m pytest tests)
  # Most tests spend half of their time waiting for a server.
  "${pytest[@]}" --numprocesses 3 --dist loadfile -m 'not alone' || status=1
  "${pytest[@]}" -m alone || status=1
  return $status
}

# is_configured FOLDER NAME=VALUE...
is_configured() {
  local folder=$1 cache setting
  shift
  [[ -f $folder/build.ninja && -f $folder/CMakeCache.txt ]] || return 1
  cache=$(sed -E 's/:[A-Z]+=/=/' "$folder/CMakeCache.txt")
  for setting; do
    grep -qxF "$setting" <<<"$cache" || return 1
  done
}

# configure FOLDER NAME=VALUE...: runs CMake unless FOLDER already has these settings.
configure() {
  local folder=$root/$1 log setting compiler=()
  shift
  # CMake refuses a cache that another generator wrote, or that was moved here. With another
  # compiler it would forget the other settings.
  for setting; do
    [[ $setting != CMAKE_CXX_COMPILER=* ]] || compiler=("$setting")
  done
  is_configured "$folder" "CMAKE_HOME_DIRECTORY=$root" CMAKE_GENERATOR=Ninja "${compiler[@]}" ||
    rm -rf "$folder/CMakeCache.txt" "$folder/CMakeFiles"
  is_configured "$folder" "$@" && return
  log=$(cmake -S "$root" -B "$folder" -G Ninja "${@/#/-D}" 2>&1 </dev/null) && return
  say "$log"
  rm -f "$folder/build.ninja"
  ((${#unchecked_packages[@]} > 0)) || fail "CMake could not configure the build"
  fail "this system has no apt. Install its equivalents of these Debian packages:" \
    "${unchecked_packages[*]}"
}

# One compiler to a core, and no more than there are gigabytes to hold them.
parallel_jobs() {
  local cores gigabytes
  cores=$(nproc)
  gigabytes=$(awk '/^MemTotal/ { print int($2 / 1048576) }' /proc/meminfo)
  ((cores <= gigabytes)) || cores=$((gigabytes < 1 ? 1 : gigabytes))
  echo "${CMAKE_BUILD_PARALLEL_LEVEL:-$cores}"
}

# build FOLDER [TARGET...]: silent when nothing has changed.
build() {
  local folder=$root/$1
  shift
  # Two builds in one folder would corrupt each other's files.
  flock "$folder" ninja -C "$folder" -j "$(parallel_jobs)" "$@" </dev/null |
    sed -u -e '/^ninja: \(Entering directory\|no work to do\)/d' -e '/Re-checking globbed/d' >&2 ||
    fail "the build failed"
}

# build_release [NAME=VALUE...]: leaves ./pgconc. An unoptimized or instrumented build would give
# wrong timings, so one that it finds in the folder is replaced.
build_release() {
  configure build CMAKE_BUILD_TYPE=Release PGCONC_SANITIZE= "$@"
  build build pgconc
  [[ $root/pgconc -ef $root/build/pgconc ]] || ln -sfn build/pgconc "$root/pgconc"
}
