#!/usr/bin/env python3
"""Lays out the packages that docs/install.md describes. The same inputs give the same bytes."""

import argparse
import gzip
import io
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

TEMPLATES = {
    "weft.pc": "lib/pkgconfig",
    "weftConfig.cmake": "lib/cmake/weft",
    "weftConfigVersion.cmake": "lib/cmake/weft",
}
# Their code is compiled in, so no shared library tells of them.
COMPILED_IN = {
    "libdlpack-dev": ["its headers"],
    "libnop-dev": ["its headers"],
    "libssl-dev": ["libcrypto.a", "libssl.a"],
    "nlohmann-json3-dev": ["its headers"],
}
# Off the loader's path, so that they never stand in for the system's own copies.
PRIVATE_LIBRARIES = "lib/tensorweft"


def output_of(*command: str) -> str:
    return subprocess.check_output(command, text=True)


def packages_of(libraries: list[str]) -> dict[str, list[str]]:
    """The Debian packages that these files come from. Fails if one comes from none."""
    packages: dict[str, list[str]] = {}
    for line in output_of("dpkg-query", "-S", *(f"*/{name}" for name in libraries)).splitlines():
        package, path = line.split(": ")
        packages.setdefault(package.split(":")[0], []).append(Path(path).name)
    return packages


def licences(libraries: list[str]) -> dict[str, bytes]:
    """The files of the licence folder, by name."""
    files = {}
    index = "Code from these Debian packages is included, unchanged. PACKAGE.txt has its terms,\n"
    index += "and common/ the texts that those refer to. The source packages are at\n"
    index += "https://snapshot.debian.org.\n"
    packages = packages_of(libraries) | COMPILED_IN
    for package, parts in sorted(packages.items()):
        terms = Path("/usr/share/doc", package, "copyright").read_bytes()
        files[f"{package}.txt"] = terms
        for name in re.findall(r"common-licenses/([\w.-]*\w)", terms.decode(errors="replace")):
            text = Path("/usr/share/common-licenses", name)
            if text.exists():
                files[f"common/{name}"] = text.read_bytes()
        source = output_of("dpkg-query", "-Wf", "${source:Package} ${source:Version}", package)
        index += f"\n{package}, from the source package {source}\n"
        index += "".join(f"  {part}\n" for part in sorted(parts))
    return files | {"INDEX.txt": index.encode()}


def put(path: Path, contents: bytes, mode: int = 0o644) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents)
    path.chmod(mode)


def put_program(root: Path, place: str, source: Path) -> None:
    put(root / place, source.read_bytes(), 0o755)
    # DT_RPATH, unlike DT_RUNPATH, also finds the dependencies of the dependencies.
    rpath = f"$ORIGIN/../{PRIVATE_LIBRARIES}"
    output_of("patchelf", "--force-rpath", "--set-rpath", rpath, str(root / place))


def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    if member.isdir():
        member.mode = 0o755
    return member


def write_tarball(args: argparse.Namespace, libraries: list[str], terms: dict[str, bytes]) -> None:
    name = f"tensorweft-{args.version}"
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        put_program(root, "bin/weft", args.command)
        put_program(root, "lib/libweft.so", args.bundle / "libweft.so")
        put(root / "include/weft.h", args.header.read_bytes())
        for file in libraries:
            put(root / PRIVATE_LIBRARIES / file, (args.bundle / file).read_bytes())
        for file, place in TEMPLATES.items():
            template = Path(__file__).with_name(f"{file}.in").read_text()
            put(root / place / file, template.replace("@VERSION@", args.version).encode())
        for file, contents in terms.items():
            put(root / "share/tensorweft/licenses" / file, contents)
        stream = io.BytesIO()
        with tarfile.open(fileobj=stream, mode="w") as tarball:
            tarball.add(root, name, filter=anonymous)
    packed = gzip.compress(stream.getvalue(), compresslevel=6, mtime=0)
    (args.out / f"{name}-linux-{platform.machine()}.tar.gz").write_bytes(packed)


def write_jars(args: argparse.Namespace, terms: dict[str, bytes]) -> None:
    stem = f"{args.out}/tensorweft-{args.version}"
    with zipfile.ZipFile(args.jar) as built, zipfile.ZipFile(f"{stem}.jar", "w") as jar:
        files = {name: built.read(name) for name in built.namelist()}
        files |= {f"META-INF/licenses/{name}": text for name, text in sorted(terms.items())}
        for name, contents in files.items():
            jar.writestr(zipfile.ZipInfo(name), contents, zipfile.ZIP_DEFLATED)
    shutil.copyfile(args.pom, f"{stem}.pom")
    shutil.copyfile(args.sources, f"{stem}-sources.jar")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--version", required=True)
    for part in [
        "out",
        "bundle",
        "command",
        "header",
        "jar",
        "license",
        "notice",
        "pom",
        "sources",
    ]:
        parser.add_argument(f"--{part}", type=Path, required=True)
    args = parser.parse_args()
    if not shutil.which("dpkg-query"):
        sys.exit("the packages are built on Debian, whose dpkg knows the libraries' licences")
    args.out.mkdir(parents=True, exist_ok=True)
    own = {"libweft.so", args.command.name}
    libraries = sorted({file.name for file in args.bundle.iterdir()} - own)
    terms = licences(libraries)
    terms |= {file.name: file.read_bytes() for file in (args.license, args.notice)}
    write_tarball(args, libraries, terms)
    write_jars(args, terms)


if __name__ == "__main__":
    main()
