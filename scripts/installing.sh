# shellcheck shell=bash
# What the install scripts share. Each calls `begin`, unpacks into $tree, and calls `finish`.

# Starts to install NAME under target/FAMILY/NAME, or exits if it is there already.
#
# usage: begin FAMILY NAME
begin() {
    name=$2
    folder=$PWD/target/$1/$name
    tree=$folder/tree
    # shellcheck disable=SC2034 # The install scripts read it.
    libraries=$tree/usr/lib/x86_64-linux-gnu
    # The lines that `run` starts with, and what it starts a program through.
    setup=()
    through=()
    [ ! -x "$folder/run" ] || exit 0
    [ "$(uname -sm)" = "Linux x86_64" ] || fail "this script knows only x86-64 Linux"
    echo "Installing $name, into $folder"
    rm -rf "$folder"
    mkdir -p "$folder"
}

# Writes `run`, whose presence marks the installation as complete.
finish() {
    {
        printf '%s\n' '#!/usr/bin/env bash' "${setup[@]}"
        echo "exec ${through[*]@Q} \"\$@\""
    } >"$folder/run"
    chmod +x "$folder/run"
}

quoted() {
    printf '%q' "$1"
}

fail() {
    echo "$name: $1" >&2
    exit 1
}

from_conda_forge() {
    command -v micromamba >/dev/null || fail "micromamba is not installed"
    micromamba create --quiet --yes --prefix "$tree" --override-channels --channel conda-forge "$@"
}

# Unpacks packages of a Debian release with all that they need, from the mirror that apt already
# uses. apt gets a state of its own, so the machine's packages stay as they are.
from_debian() {
    local release=$1 state=$folder/apt mirror package options
    shift
    command -v apt-get >/dev/null || fail "apt-get is not installed"
    # shellcheck disable=SC2016 # apt expands these fields.
    mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE) $(COMPONENT)' |
        awk '$2 ~ /^(bookworm|trixie)$/ && $3 == "main" && !found++ { print $1 }')
    [ -n "$mirror" ] || fail "apt has no source for Debian 12 or 13"
    mkdir -p "$state"/{lists/partial,archives/partial}
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $release main" >"$state/sources.list"
    # On the release that the machine runs, what is installed need not be fetched.
    if grep -qx "VERSION_CODENAME=$release" /etc/os-release; then
        cp /var/lib/dpkg/status "$state/status"
    else
        : >"$state/status"
    fi
    options=(-qq -o "Dir::State=$state" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state"
        -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=-
        -o "APT::Sandbox::User=$(id -un)")
    apt-get "${options[@]}" update
    apt-get "${options[@]}" install --yes --download-only --reinstall --no-install-recommends "$@"
    for package in "$state"/archives/*.deb; do
        dpkg --extract "$package" "$tree"
    done
    rm -r "$state"
}
