# shellcheck shell=bash
# What the scripts share. They source this file.

root=$(dirname "$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")")
build=$(readlink -m "${KERNELGATE_BUILD_DIR:-$root/build}")
venv=$build/venv
cores=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

heading() { printf '\n== %s\n' "$*" >&2; }

# Sorts the command line into install_options, cmake_options and other_words.
sort_arguments() {
  install_options=() cmake_options=() other_words=()
  local word
  for word in "$@"; do
    case $word in
      --yes | --no-install) install_options+=("$word") ;;
      -D?*) cmake_options+=("$word") ;;
      -h | --help) usage && exit 0 ;;
      *) other_words+=("$word") ;;
    esac
  done
}

# The libraries may be there from another source, so the build has the last word on what is missing.
install_packages() {
  "$root/scripts/install-deps" "${install_options[@]}" "$@" || echo "Going on with what is installed." >&2
}

# install_from_conda_forge NAME: puts that program in $build/tools/NAME/bin.
install_from_conda_forge() {
  local installer
  installer=$(command -v micromamba mamba conda | head -n 1)
  if [[ -z $installer || ${install_options[*]} == *--no-install* ]]; then
    echo "$1 is missing. Put it on PATH, or let micromamba or conda fetch it." >&2
    return 1
  fi
  echo "Installing $1 from conda-forge in $build/tools" >&2
  "$installer" create --quiet --yes --prefix "$build/tools/$1" --channel conda-forge "$1" >&2
}

configure_project() {
  local generator=()
  if [[ ! -f $build/CMakeCache.txt ]] && command -v ninja >/dev/null; then generator=(-G Ninja); fi
  cmake -S "$root" -B "$build" "${generator[@]}" -DKERNELGATE_EVERYTHING=OFF "$@" "${cmake_options[@]}" >&2
}

build_project() {
  heading "Building in $build"
  configure_project "$@"
  cmake --build "$build" --parallel "$cores" >&2
}

# Adds the test and lint packages to the build's virtual environment, once for each state of their lists.
install_python_tools() {
  local stamp=$venv/requirements.installed wanted
  wanted=$(cat "$root/tests/requirements.txt" "$root/pyproject.toml" "$root/reports/pyproject.toml")
  [[ -f $stamp && $(<"$stamp") == "$wanted" ]] && return
  heading "Installing the packages of tests/requirements.txt in $venv"
  [[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
  # The package uses this build's program, so pip need not compile another.
  (cd "$root" && SKBUILD_WHEEL_CMAKE=false "$venv/bin/pip" install -q --disable-pip-version-check \
    -r tests/requirements.txt) >&2
  printf '%s\n' "$wanted" >"$stamp"
}
