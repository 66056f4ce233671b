# Sourced by the launchers. find_java PROGRAM sets JAVA_HOME to a Java 25 or later that has bin/PROGRAM, or exits.

is_java_25() {
  local line
  [[ -x $1/bin/$2 && -r $1/release ]] || return 1
  while IFS= read -r line; do
    [[ $line =~ ^JAVA_VERSION=\"([0-9]+) ]] && ((BASH_REMATCH[1] >= 25)) && return 0
  done <"$1/release"
  return 1
}

find_java() {
  local home on_path
  is_java_25 "${JAVA_HOME:-}" "$1" && return
  on_path=$(command -v "$1") && on_path=$(realpath "$on_path") || on_path=
  for home in "${on_path%/bin/*}" /usr/lib/jvm/* /usr/lib64/jvm/* /usr/java/* /opt/java/* /opt/*jdk* \
    ~/.sdkman/candidates/java/* ~/.jdks/* /Library/Java/JavaVirtualMachines/*/Contents/Home; do
    if is_java_25 "$home" "$1"; then
      export JAVA_HOME=$home
      return
    fi
  done
  cat >&2 <<'MESSAGE'
itapi needs JDK 25 or later, and found none in JAVA_HOME, on the PATH or in the usual folders.
Install your system's package (such as openjdk-25-jdk or java-25-openjdk-devel), or unpack
one from https://adoptium.net and set JAVA_HOME to its folder.
MESSAGE
  exit 1
}
