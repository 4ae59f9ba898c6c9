# shellcheck shell=bash
# What the scripts that test drivers share. Each sets `logs` to a folder, and calls `build`.

# Sets what every command of cargo is given. With one set of packages and features, each crate is built
# once, whichever script asks for it.
choose_workspace() {
    workspace=(--locked --workspace)
    ! command -v mpicc >/dev/null || workspace+=(--features usm-examples/mpi)
}
choose_workspace

# Builds the targets that the arguments name. Without a test of `usm` among them, cargo would leave
# out what the tests' dependencies turn on, and so build everything again.
build() {
    built=$(cargo build "${workspace[@]}" --test processes --message-format json-render-diagnostics "$@")
}

# The path of a program that was built.
#
# usage: executable NAME [EXTENSION]
executable() {
    sed -n "s|.*\"executable\":\"\([^\"]*/$1\(-[0-9a-f]\{16\}\)\{0,1\}${2:-}\)\".*|\1|p" <<<"$built" | tail -n 1
}

# Runs a command, and prints how it ended. A failure shows its log. The caller's function `objects`
# is given the log, and succeeds if it finds a failure that the exit status does not show.
#
# usage: attempt DESCRIPTION COMMAND ...
attempt() {
    local description=$1 start=$SECONDS verdict=ok log
    # shellcheck disable=SC2154 # The caller sets it.
    log=$logs/$(tr -cs '[:alnum:]._' - <<<"$1")log
    shift
    timeout 2700 "$@" >"$log" 2>&1 || verdict=FAILED
    # A filter that matches no test is no pass.
    ! grep -q 'test result: ok. 0 passed' "$log" || verdict=FAILED
    ! objects "$log" || verdict=FAILED
    {
        echo "$verdict: $description ($((SECONDS - start)) s)"
        if [ $verdict = ok ]; then
            grep -E '^ *(skipped|conformance:|fault |random kernels:|modules:)' "$log" || true
        else
            head -n 300 "$log"
        fi | sed 's/^ */    /'
    } >"$log.summary"
    cat "$log.summary"
    [ $verdict = ok ]
}

failures=0 running=0

# Starts a command beside at most one other.
start() {
    [ $running -lt 2 ] || collect
    "$@" &
    running=$((running + 1))
}

collect() {
    wait -n || failures=$((failures + 1))
    running=$((running - 1))
}

# Waits for all that was started, and fails if any did.
finish() {
    while [ $running -gt 0 ]; do
        collect
    done
    echo "Failures: $failures, after $SECONDS s. The logs are in $logs."
    [ $failures = 0 ]
}

# What cannot be done is a failure with CI=true, and a printed skip elsewhere.
missing() {
    if [ "${CI:-}" = true ]; then
        echo "error: $1" >&2
        return 1
    fi
    echo "skipped: $1" >&2
}

# Installs those of the given Debian packages that are absent.
install_packages() {
    local package absent=() as_root=(env DEBIAN_FRONTEND=noninteractive)
    command -v apt-get >/dev/null || return 1
    for package in "$@"; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || absent+=("$package")
    done
    [ ${#absent[@]} -gt 0 ] || return 0
    if [ "$(id -u)" = 0 ]; then
        echo "Installing with apt-get, as root: ${absent[*]}"
    else
        echo "Installing with apt-get, through sudo: ${absent[*]}"
        as_root=(sudo "${as_root[@]}")
    fi
    "${as_root[@]}" apt-get update -qq && "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${absent[@]}"
}

# Lets cargo take -Zbuild-std, with conda-forge's copy of the standard library's source.
install_rust_source() {
    local version prefix
    version=$(rustc --version | cut -d ' ' -f 2)
    prefix=$PWD/target/rust-src-$version
    export RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$prefix/lib/rustlib/src/rust/library
    [ -d "$__CARGO_TESTS_ONLY_SRC_ROOT" ] ||
        micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
            --no-deps "rust-src=$version"
}
