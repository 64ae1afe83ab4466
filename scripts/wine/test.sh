#!/usr/bin/env bash
# Runs the tests on Windows Python, with Windows wheels and a Windows build of git, under Wine.
# Usage: test.sh [--no-git] [PYTEST ARGUMENTS]. Building git takes some minutes, which tests that need none can save.
# It needs Debian 12 on x86-64, root, uv and micromamba. What it installs is kept for the next run.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/../.." && pwd)
kept=${TMPDIR:-/tmp}/backstory-windows
python=$kept/python
packages=$python/Lib/site-packages
drive_c=$kept/prefix/drive_c
scratch=$(mktemp -d -p /dev/shm)
trap 'WINEPREFIX=$kept/prefix /usr/lib/wine/wineserver -k || true; rm -rf "$scratch"' EXIT

# Each call on a file is a round trip to Wine's server, which is several times quicker when both share one core.
core=$(($(nproc) - 1))

# The mount manager is left out, since each stat would ask it for a serial number.
left_out=mountmgr.sys,winedevice.exe,winedbg.exe,winemenubuilder.exe,mscoree,mshtml
microsofts=ucrtbase,msvcp140,msvcp140_1,vcruntime140,vcruntime140_1,vcomp140

# Python cannot use a redirected Unix file as a standard stream, so it is given a pipe.
windows() {
    env -i PATH=/usr/bin:/bin LANG=C.UTF-8 HOME="$kept" WINEPREFIX="$kept/prefix" WINEDEBUG=-all \
        WINEDLLOVERRIDES="$left_out=;$microsofts=n,b" \
        WINEPATH='C:\python;C:\python\Library\bin;C:\python\Scripts;C:\git\bin' \
        HF_HOME="Z:${HF_HOME:-$kept/models}" PYTHONUTF8=1 PYTHONUNBUFFERED=1 \
        taskset -c "$core" /usr/lib/wine/wine64 "$@" </dev/null 2>&1 | cat
}

install_wine() {
    local needed=(wine wine64 gcc-mingw-w64-x86-64-win32 libz-mingw-w64-dev make)
    dpkg -s "${needed[@]}" >/dev/null 2>&1 && return
    apt-get update -qq
    apt-get install -y -qq --no-install-recommends "${needed[@]}"
}

install_python() {
    CONDA_OVERRIDE_WIN=10 micromamba create --yes --quiet --root-prefix "$kept/mamba" --prefix "$python" \
        --platform win-64 --override-channels --channel conda-forge python=3.12
    rm -rf "${python:?}"/{lib,bin} # micromamba's Unix folders would hide Lib
    rm "$python/DLLs/_wmi.pyd"     # it crashes Wine 8, and Python does without it
}

# From Debian's source. The ready-made programs of MSYS2 cannot start others under Wine 8.
build_git() (
    mkdir -p "$scratch"/git/{sources,lists/partial}
    cd "$scratch/git"
    sed 's/^Types: deb$/Types: deb-src/' /etc/apt/sources.list.d/debian.sources >sources/debian.sources
    local apt=(apt-get -qq -o "Dir::Etc::SourceParts=$PWD/sources" -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD")
    "${apt[@]}" update
    "${apt[@]}" source --download-only git
    tar -xf git_*.orig.tar.xz --strip-components=1
    sed -i 's/<NTSecAPI.h>/<ntsecapi.h>/; s/<Psapi.h>/<psapi.h>/; s/<tlHelp32.h>/<tlhelp32.h>/' wrapper.c compat/win32/*.c
    local tool=x86_64-w64-mingw32
    make -s -j"$(nproc)" uname_S=MINGW uname_R=3 MSYSTEM=MINGW64 CC=$tool-gcc AR=$tool-ar RC="$tool-windres -O coff" \
        CFLAGS='-O0 -w' LDFLAGS=-static USE_LIBPCRE= NO_OPENSSL=1 NO_CURL=1 NO_EXPAT=1 NO_GETTEXT=1 NO_ICONV=1 git.exe
    $tool-gcc -municode "$checkout/scripts/wine/sh.c" -o "$kept/git/bin/sh.exe"
    for name in git-upload-pack git-receive-pack git; do
        cp git.exe "$kept/git/bin/$name.exe"
    done
)

make_prefix() {
    left_out=mscoree,mshtml,winemenubuilder.exe windows wineboot --init
    windows winecfg -v win10
    windows reg add 'HKCU\Environment' /f /v TEMP /d 'T:\temp'
    windows reg add 'HKCU\Environment' /f /v TMP /d 'T:\temp'
    WINEPREFIX=$kept/prefix /usr/lib/wine/wineserver -w
    ln -s "$python" "$kept/git" "$drive_c/"
    x86_64-w64-mingw32-gcc -shared "$checkout/scripts/wine/process_prng.c" -ladvapi32 \
        -o "$drive_c/windows/system32/bcryptprimitives.dll"
}

# The tests run on a copy, so that the checkout can be edited meanwhile.
install_backstory() {
    uv pip install --quiet --python-platform x86_64-pc-windows-msvc --python-version 3.12 --only-binary :all: \
        --target "$packages" --requirements pyproject.toml --all-extras --group dev pip pytest-timeout
    cp scripts/wine/sitecustomize.py "$packages/"
    uv build --quiet --wheel --out-dir "$scratch/wheel"
    if [ ! -e "$python/Scripts/backstory.exe" ]; then # which only pip on Windows writes
        windows python -m pip install --quiet --no-deps --no-index --force-reinstall --find-links 'T:\wheel' backstory
    fi
    rm -rf "$packages/backstory"
    python3 -m zipfile --extract "$scratch"/wheel/*.whl "$packages"
    rm -rf "$drive_c/backstory"
    mkdir "$drive_c/backstory"
    git ls-files -z --cached --others --exclude-standard | tar -c --null --ignore-failed-read -T - |
        tar -x -C "$drive_c/backstory"
}

cd "$checkout"
mkdir -p "$kept/git/bin" "$scratch/temp"
install_wine
[ -e "$python/python.exe" ] || install_python
if [ "${1:-}" = --no-git ]; then
    shift
elif [ ! -e "$kept/git/bin/git.exe" ]; then
    build_git
fi
[ -e "$drive_c/windows/system32/bcryptprimitives.dll" ] || make_prefix
ln -sfn "$scratch" "$kept/prefix/dosdevices/t:"
install_backstory

cd "$drive_c/backstory"
# A test that hangs is ended with its worker process, and a new worker goes on.
windows python -m pytest -n1 --max-worker-restart=100 -rfEs --timeout=600 \
    -p no:cacheprovider -o tmp_path_retention_policy=none "$@"
