# /// script
# requires-python = "==3.11.*"  # the bundled version, because this interpreter compiles the bytecode
# dependencies = ["pillow"]
# ///
"""`uv run installer/build.py` builds xl-tsvd-setup.exe on Linux. It needs git, micromamba and makensis."""

import argparse
import json
import os
import runpy
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import distributions
from pathlib import Path
from xml.etree import ElementTree

from PIL import Image, ImageDraw

SOURCE_DIRECTORY = Path(__file__).resolve().parent
REPOSITORY = SOURCE_DIRECTORY.parent
PYTHON_VERSION = "3.11"
PYTHON_SPEC = "python>=3.11.10,<3.12"  # earlier releases create temporary directories that other users can read
SITE_PACKAGES = "Lib/site-packages"
COMPRESSORS = {"lzma": "/SOLID lzma", "zlib": "zlib"}

# Glob patterns in the conda environment, by destination directory in the runtime.
_PYTHON_FILES = {
    ".": ["python*.exe", "python*.dll", "vcruntime*.dll", "msvcp140*.dll", "vcomp140.dll", "ucrtbase.dll", "zlib.dll"],
    "DLLs": ["DLLs/*.pyd", "Library/bin/lib*.dll", "Library/bin/ffi*.dll", "Library/bin/sqlite3.dll"],
}
_UNUSED_CONDA_PACKAGES = {"ca-certificates", "packaging", "pip", "setuptools", "tk", "tzdata", "vc", "wheel"}
_UNUSED_PATHS = [
    "DLLs/_test*",
    "DLLs/_tkinter.pyd",
    *(f"Lib/{name}" for name in ("ensurepip", "idlelib", "lib2to3", "test", "tkinter", "turtledemo", "venv")),
    *(f"{SITE_PACKAGES}/{name}" for name in ("adodbapi", "bin", "isapi", "pythonwin", "share", ".lock")),
    # xlwings.pro and its extension module need a commercial licence. The other files belong to xlwings' own add-in.
    *(f"{SITE_PACKAGES}/xlwings/{name}" for name in ("pro", "xlwingslib*", "addin", "html", "js", "quickstart*")),
    f"{SITE_PACKAGES}/*.dist-info/direct_url.json",  # contains a path of the build machine
]
_UNUSED_NAMES = ["__pycache__", "tests", "*.c", "*.chm", "*.cpp", "*.h", "*.lib", "*.map", "*.pxd", "*.pyi", "*.pyx"]
# A ._pth file replaces sys.path, so PYTHONHOME, PYTHONPATH and the user's site-packages have no effect.
_SEARCH_PATH = ["DLLs", "Lib", SITE_PACKAGES, f"{SITE_PACKAGES}/win32", f"{SITE_PACKAGES}/win32/lib"]


def stage_runtime(runtime_directory: Path) -> None:
    """Create the directory that the installer extracts: Python, xl-tsvd, its dependencies and their licences."""
    with tempfile.TemporaryDirectory() as temp_directory:
        _stage_python(runtime_directory, Path(temp_directory, "conda"))
        _stage_packages(runtime_directory, _build_wheel(Path(temp_directory, "source")))
    shutil.copytree(SOURCE_DIRECTORY / "runtime", runtime_directory, dirs_exist_ok=True)
    _prune_runtime(runtime_directory)
    _stage_licenses(runtime_directory)
    _compile_bytecode(runtime_directory)


def compile_installer(runtime_directory: Path, output_path: Path, compressor: str) -> None:
    _render_icon(runtime_directory / "xl-tsvd.ico")
    _write_manifest(runtime_directory)
    output_path.parent.mkdir(parents=True, exist_ok=True)
    definitions = {
        "VERSION": runpy.run_path(str(REPOSITORY / "xl_tsvd" / "version.py"))["VERSION"],
        "RUNTIME_SOURCE": runtime_directory.resolve(),
        "OUTPUT_PATH": output_path.resolve(),
        "COMPRESSOR": COMPRESSORS[compressor],
        "SIZE_KB": sum(path.stat().st_size for path in runtime_directory.rglob("*")) // 1024,
    }
    flags = [f"-D{name}={value}" for name, value in definitions.items()]
    _run_command("makensis", "-V2", "-WX", "-INPUTCHARSET", "UTF8", *flags, SOURCE_DIRECTORY / "setup.nsi")


def _stage_python(runtime_directory: Path, conda_prefix: Path) -> None:
    options = ["--platform", "win-64", "--override-channels", "-c", "conda-forge"]
    _run_command("micromamba", "create", "-q", "-y", "-p", conda_prefix, *options, PYTHON_SPEC)
    shutil.copytree(conda_prefix / "Lib", runtime_directory / "Lib")
    for destination, patterns in _PYTHON_FILES.items():
        (runtime_directory / destination).mkdir(exist_ok=True)
        for path in (path for pattern in patterns for path in conda_prefix.glob(pattern)):
            shutil.copy(path, runtime_directory / destination)
    search_path = "".join(f"{entry}\n" for entry in _SEARCH_PATH).replace("/", "\\")
    (runtime_directory / f"python{PYTHON_VERSION.replace('.', '')}._pth").write_text(search_path)

    for record_path in conda_prefix.glob("conda-meta/*.json"):
        record = json.loads(record_path.read_bytes())
        if record["name"] not in _UNUSED_CONDA_PACKAGES:
            license_paths = list(Path(record["extracted_package_dir"], "info", "licenses").glob("*"))
            _copy_licenses(runtime_directory, record["name"], record["version"], record["license"], license_paths)


def _build_wheel(build_directory: Path) -> Path:
    """Build from a copy, so that the wheel contains no file from an earlier build."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(command, cwd=REPOSITORY, encoding="utf-8").split("\0"):
        if (REPOSITORY / name).is_file():
            (build_directory / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, build_directory / name)
    _run_command("uv", "build", "-q", "--wheel", "--out-dir", build_directory, build_directory)
    (wheel_path,) = build_directory.glob("*.whl")
    return wheel_path


def _stage_packages(runtime_directory: Path, wheel_path: Path) -> None:
    site_packages = runtime_directory / SITE_PACKAGES
    platform = ["--python-platform", "x86_64-pc-windows-msvc", "--python-version", PYTHON_VERSION]
    options = ["--link-mode", "copy", "--only-binary", ":all:"]
    _run_command("uv", "pip", "install", "-q", "--target", site_packages, *platform, *options, wheel_path)
    for dll_path in [*site_packages.glob("xlwings*.dll"), *site_packages.glob("pywin32_system32/*.dll")]:
        shutil.move(dll_path, runtime_directory)


def _prune_runtime(runtime_directory: Path) -> None:
    for pattern in [*_UNUSED_PATHS, *(f"**/{name}" for name in _UNUSED_NAMES)]:
        for path in sorted(runtime_directory.glob(pattern), reverse=True):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()


def _stage_licenses(runtime_directory: Path) -> None:
    for package in distributions(path=[str(runtime_directory / SITE_PACKAGES)]):
        metadata = package.metadata
        license_paths = [
            Path(str(file.locate()))
            for file in package.files or ()
            if file.parts[0].endswith(".dist-info")
            and any(keyword in str(file).lower() for keyword in ("licen", "copying", "notice"))
        ]
        classifiers = [value for value in metadata.get_all("Classifier", []) if value.startswith("License ::")]
        license_name = metadata["License-Expression"] or "\n".join(classifiers) or metadata["License"] or ""
        _copy_licenses(runtime_directory, package.name, package.version, license_name, license_paths)


def _copy_licenses(runtime_directory: Path, name: str, version: str, license_name: str, paths: list[Path]) -> None:
    """Write licenses/NAME: a summary, and the files in `paths`, numbered because their names may be equal."""
    output_directory = runtime_directory / "licenses" / name
    output_directory.mkdir(parents=True, exist_ok=True)
    (output_directory / "PACKAGE.txt").write_text(f"{name} {version}\n{license_name}\n", encoding="utf-8")
    for number, path in enumerate(sorted(filter(Path.is_file, paths)), 1):
        shutil.copy(path, output_directory / f"{number}-{path.name}")


def _compile_bytecode(runtime_directory: Path) -> None:
    """Hash-based bytecode stays valid when extraction changes the timestamps, so Python never rewrites it."""
    options = ["-q", "-j", "0", "--invalidation-mode", "unchecked-hash", "-s", str(runtime_directory)]
    _run_command(sys.executable, "-W", "ignore", "-m", "compileall", *options, runtime_directory)


def _render_icon(output_path: Path) -> None:
    """Rasterize the page's icon, which consists of a rounded square and a group of circles."""
    square, group = ElementTree.parse(REPOSITORY / "xl_tsvd" / "webapp" / "static" / "icon.svg").getroot()
    size = 1024
    scale = size / float(square.attrib["width"])
    image = Image.new("RGBA", (size, size))
    draw = ImageDraw.Draw(image)
    draw.rounded_rectangle((0, 0, size, size), float(square.attrib["rx"]) * scale, square.attrib["fill"])
    for circle in group:
        x, y, radius = (float(circle.attrib[name]) * scale for name in ("cx", "cy", "r"))
        draw.circle((x, y), radius, circle.get("fill", group.attrib["fill"]))
    image.save(output_path)


def _write_manifest(runtime_directory: Path) -> None:
    """List the paths that an upgrade or the uninstaller deletes, with each directory after its contents."""
    manifest_path = runtime_directory / "manifest.txt"
    paths = sorted(set(runtime_directory.rglob("*")) - {manifest_path}, reverse=True)
    lines = [str(path.relative_to(runtime_directory)).replace("/", "\\") + "\n" for path in paths]
    manifest_path.write_text("".join(lines), encoding="utf-16-le", newline="\r\n")


def _run_command(*command: str | Path) -> None:
    # The bytecode is compiled for the bundled Python after pruning, never by uv.
    subprocess.run(command, check=True, env=os.environ | {"UV_COMPILE_BYTECODE": "0"})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=REPOSITORY / "dist" / "xl-tsvd-setup.exe", metavar="FILE")
    parser.add_argument("--compressor", choices=COMPRESSORS, default="lzma", help="zlib is faster, lzma smaller")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temp_directory:
        stage_runtime(Path(temp_directory))
        compile_installer(Path(temp_directory), arguments.out, arguments.compressor)
    print(f"{arguments.out}: {arguments.out.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
