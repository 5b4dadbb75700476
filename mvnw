#!/bin/sh
# Runs the Maven on the PATH if it is new enough, and else a pinned one, fetched once into the user's cache.
# MVNW_REPOURL names a Maven repository to fetch it from instead of Apache's archive.
set -eu

version=3.9.16
sha512=831a8591fe20c8243b1dbe7d71e3244f31d1665b0804b2e825e38cbbe5ce0cafb8338851f90780735568773e0a6cd07bbec107cda0b896b008b861075358b6f6

fail() {
  printf 'mvnw: %s\n' "$1" >&2
  exit 1
}

has() {
  command -v "$1" >/dev/null 2>&1
}

# Whether the Maven on the PATH is 3.8.7 or later.
is_new_enough() {
  has mvn && mvn --batch-mode --version 2>/dev/null | awk '
    match($0, /Apache Maven [0-9]+\.[0-9]+\.[0-9]+/) {
      split(substr($0, RSTART + 13, RLENGTH - 13), part, ".")
      enough = part[1] * 1000000 + part[2] * 1000 + part[3] >= 3008007
    }
    END { exit !enough }'
}

download() {
  if has curl; then
    curl --fail --silent --show-error --location --retry 2 --connect-timeout 30 --max-time 900 --output "$2" "$1"
  elif has wget; then
    wget --quiet --tries=3 --timeout=30 --output-document="$2" "$1"
  else
    fail "install Maven 3.8.7 or later, or curl or wget to fetch it with."
  fi
}

checksum() {
  if has sha512sum; then
    sha512sum
  elif has shasum; then
    shasum -a 512
  else
    fail "install sha512sum or shasum, to check the download with."
  fi
}

fetch() {
  archive=apache-maven-$version-bin.tar.gz
  if [ -n "${MVNW_REPOURL:-}" ]; then
    url=${MVNW_REPOURL%/}/org/apache/maven/apache-maven/$version/$archive
    origin=MVNW_REPOURL # The address itself may hold a password.
  else
    url=https://archive.apache.org/dist/maven/maven-3/$version/binaries/$archive
    origin="Apache's archive"
  fi
  printf 'Fetching Maven %s from %s (once only)\n' "$version" "$origin" >&2
  mkdir -p "$cache"
  draft=$(mktemp -d "$cache/maven-draft.XXXXXX")
  trap 'rm -rf "$draft"' EXIT
  trap 'exit 130' HUP INT TERM
  download "$url" "$draft/$archive" ||
    fail "cannot fetch Maven from $origin. Install Maven 3.8.7 or later, or set MVNW_REPOURL to a Maven repository."
  actual=$(checksum <"$draft/$archive")
  [ "${actual%% *}" = "$sha512" ] || fail "the Maven from $origin has the wrong SHA-512, so it was not run."
  tar -xzf "$draft/$archive" -C "$draft"
  # The folder appears whole or not at all. If another run was quicker, this move fails and that copy serves.
  mv "$draft/apache-maven-$version" "$cache/" 2>/dev/null || [ -x "$pinned" ] ||
    fail "$cache/apache-maven-$version is damaged. Delete it."
}

has "${JAVA_HOME:+$JAVA_HOME/bin/}java" || fail "found no Java. Install a JDK, 17 or later, or correct JAVA_HOME."

if is_new_enough; then
  exec mvn "$@"
fi
cache=${XDG_CACHE_HOME:-$HOME/.cache}/shard-router
pinned=$cache/apache-maven-$version/bin/mvn
[ -x "$pinned" ] || (fetch)
exec "$pinned" "$@"
