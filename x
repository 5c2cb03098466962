#!/usr/bin/env bash
# The project's one script. It installs what a command needs and is missing, and says so.
set -euo pipefail

cd "$(dirname "${BASH_SOURCE[0]}")"
cache=${XDG_CACHE_HOME:-$HOME/.cache}/redgrid

usage() {
  cat <<'END'
Usage: ./x demo [ARG...]    run the flash-sale demo
       ./x test [--full]    lint and test; --full adds the long runs and every supported server
       ./x bench [CASE...]  time redgrid beside other clients
       ./x chaos [--seed N] [--minutes M]
                            run Rust and Java on the locks under faults, and check the history

REDGRID_SERVER names the redis-server or valkey-server program to use.
END
}

say() { printf 'x: %s\n' "$*" >&2; }
fail() { say "$@"; exit 1; }
have() { command -v "$1" >/dev/null; }
run() { say "$@"; "$@"; }

# Installing

conda_program() { command -v micromamba || command -v mamba || command -v conda; }

# conda_install FOLDER PACKAGE...
conda_install() {
  local folder=$1 conda
  shift
  conda=$(conda_program) || return 1
  say "installing $* from conda-forge into $folder"
  "$conda" create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge "$@" >&2
}

apt_install() {
  have apt-get || return 1
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  [ "$(id -u)" = 0 ] || apt=(sudo "${apt[@]}")
  say "installing $* with apt"
  "${apt[@]}" update >&2 && "${apt[@]}" install --yes --no-install-recommends "$@" >&2
}

brew_install() {
  have brew || return 1
  say "installing $1 with brew"
  brew install "$1" >&2
  # Some formulas, such as openjdk, are not linked into PATH.
  PATH=$(brew --prefix "$1")/bin:$PATH
}

# ensure CHECK FOLDER CONDA_PACKAGE APT_PACKAGE BREW_FORMULA
# Makes the command CHECK succeed: with what is on PATH, with what is in the cache's FOLDER, or by installing.
ensure() {
  local check=$1 folder=$cache/$2
  $check && return
  PATH=$folder/bin:$PATH
  $check && return
  conda_install "$folder" "$3" && $check && return
  apt_install "$4" && $check && return
  brew_install "$5" && $check && return
  fail "could not install $5 with micromamba, conda, apt or brew: install it and run this again"
}

server_program() { command -v redis-server || command -v valkey-server; }
have_server() { server_program >/dev/null; }

ensure_server() {
  if [ -z "${REDGRID_SERVER:-}" ]; then
    # The server's folder has programs such as openssl too, which must not hide the system's.
    local path=$PATH
    ensure have_server servers/redis-8 redis-server=8 redis-server redis
    REDGRID_SERVER=$(server_program)
    PATH=$path
  fi
  export REDGRID_SERVER
}

have_java() {
  local major
  major=$(javac -version 2>&1 | sed -n 's/^javac \([0-9]*\).*/\1/p') && [ "${major:-0}" -ge 17 ]
}

ensure_java() {
  local path=$PATH
  ensure have_java tools/java openjdk=21 default-jdk-headless openjdk
  # Maven prefers JAVA_HOME to PATH, and it would name the JDK that was too old.
  [ "$PATH" = "$path" ] || unset JAVA_HOME
  ensure "have mvn" tools/maven maven maven maven
}

# From 1.21 on, Go fetches the release that go.mod asks for.
have_go() {
  local minor
  minor=$(go version 2>&1 | sed -n 's/^go version go1\.\([0-9]*\).*/\1/p') && [ "${minor:-0}" -ge 21 ]
}

ensure_go() { ensure have_go tools/go go-nocgo golang-go go; }

ensure_lints() {
  ensure "have shellcheck" tools/shellcheck shellcheck shellcheck shellcheck
  if ! { cargo fmt --version && cargo clippy --version; } >/dev/null 2>&1; then
    run rustup component add rustfmt clippy
  fi
}

# Checking

lint_rust() {
  run cargo fmt --manifest-path "$1" --all --check
  run cargo clippy --manifest-path "$1" --workspace --all-targets --all-features -- --deny warnings
}

lint_scripts() {
  find . \( -name target -o -name .git \) -prune -o -name '*.sh' -print0 | run xargs -0 shellcheck x .ci/run
}

lint_go() {
  local unformatted
  ensure_go
  unformatted=$(run gofmt -l "$1")
  [ -z "$unformatted" ] || fail "gofmt would change $unformatted"
  (cd "$1" && run go vet ./...)
}

lint() {
  local file
  ensure_lints
  lint_scripts
  lint_rust Cargo.toml
  run cargo check --package redgrid --no-default-features
  RUSTDOCFLAGS="${RUSTDOCFLAGS:-} --deny warnings" run cargo doc --workspace --lib --all-features --no-deps
  if [ -f bench/Cargo.toml ]; then lint_rust bench/Cargo.toml; fi
  for file in bench/go.mod bench/*/go.mod; do
    if [ -f "$file" ]; then lint_go "$(dirname "$file")"; fi
  done
  # The poms compile with every warning as an error.
  for file in interop/pom.xml interop/*/pom.xml bench/java/pom.xml; do
    if [ -f "$file" ]; then
      ensure_java
      run mvn --batch-mode --quiet --file "$file" compile
    fi
  done
}

run_tests() {
  say "testing on $("$REDGRID_SERVER" --version)"
  # Tests mostly wait for servers, so more of them run at once than there are cores.
  RUST_TEST_THREADS=${RUST_TEST_THREADS:-$(($(getconf _NPROCESSORS_ONLN) * 2))} \
    run cargo test --workspace --all-features --no-fail-fast
}

test_every_server() {
  local server product folder
  for server in redis-6.2 redis-7 redis-8 valkey-9; do
    product=${server%-*} folder=$cache/servers/$server
    [ -x "$folder/bin/$product-server" ] || conda_install "$folder" "$product-server=${server#*-}" ||
      fail "could not install $server, which needs micromamba or conda"
    REDGRID_SERVER=$folder/bin/$product-server run_tests
  done
}

# Commands

demo() {
  local arg own_server=yes
  for arg in "$@"; do
    case $arg in --url | --url=* | --config | --config=* | --help | -h) own_server= ;; esac
  done
  [ -z "$own_server" ] || ensure_server
  exec cargo run --release --package redgrid-cli -- demo "$@"
}

check() {
  case ${*:-} in
    "")
      ensure_server
      lint
      run_tests
      ;;
    --full)
      lint
      export REDGRID_FULL=1
      [ -z "${REDGRID_SERVER:-}" ] || run_tests
      test_every_server
      ;;
    *) fail "test takes only --full, not $*" ;;
  esac
  say "all checks passed"
}

bench() {
  ensure_server
  ensure_java
  ensure_go
  exec cargo run --release --manifest-path bench/Cargo.toml -- "$@"
}

chaos() {
  ensure_server
  ensure_java
  exec cargo run --package redgrid-chaos -- "$@"
}

case ${1:-} in
  demo | test | bench | chaos) have cargo || fail "cargo is not on PATH: install Rust with rustup" ;;
esac
case ${1:-} in
  demo) demo "${@:2}" ;;
  test) check "${@:2}" ;;
  bench) bench "${@:2}" ;;
  chaos) chaos "${@:2}" ;;
  help | --help | -h) usage ;;
  *) usage >&2 && exit 2 ;;
esac
