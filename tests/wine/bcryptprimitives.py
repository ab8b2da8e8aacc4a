"""Supplies bcryptprimitives.dll, which Windows 10 has and Wine 8 lacks. Extension modules written in Rust import it."""

import struct

_ALIGNMENT = 0x1000  # of sections, in the file and in memory, so file offsets equal relative virtual addresses


def install_bcryptprimitives(prefix_directory):
    dll_path = prefix_directory / "drive_c/windows/system32/bcryptprimitives.dll"
    if not dll_path.exists():
        dll_path.write_bytes(_build_forwarding_dll(dll_path.name, "ProcessPrng", "advapi32.SystemFunction036"))


def _build_forwarding_dll(dll_name, export_name, target):
    """Return a PE32+ image with no code, whose only export is forwarded to `target`."""
    functions, names, ordinals, dll_name_address = (_ALIGNMENT + offset for offset in (40, 44, 48, 50))
    export_name_address = dll_name_address + len(dll_name) + 1
    target_address = export_name_address + len(export_name) + 1
    exports = struct.pack("<12x7I", dll_name_address, 1, 1, 1, functions, names, ordinals)
    exports += struct.pack("<2IH", target_address, export_name_address, 0)
    exports += f"{dll_name}\0{export_name}\0{target}\0".encode()

    dos_header = struct.pack("<2s58xI", b"MZ", 64)
    file_header = struct.pack("<4s2H12x2H", b"PE", 0x8664, 1, 240, 0x2022)  # x64, one section, a DLL
    optional_header = struct.pack("<H22xQ2I", 0x20B, 0x1_9000_0000, _ALIGNMENT, _ALIGNMENT)
    optional_header += struct.pack("<H6xH6x2I4x2H", 6, 6, 2 * _ALIGNMENT, _ALIGNMENT, 3, 0x100)  # versions, sizes, NX
    optional_header += struct.pack("<36x3I120x", 16, _ALIGNMENT, len(exports))  # data directories
    section_header = struct.pack("<8s4I12xI", b".edata", len(exports), *[_ALIGNMENT] * 3, 0x4000_0040)
    headers = dos_header + file_header + optional_header + section_header
    return headers.ljust(_ALIGNMENT, b"\0") + exports.ljust(_ALIGNMENT, b"\0")
