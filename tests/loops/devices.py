"""The settings under which a test's program runs with separate device memory, on a machine with no GPU."""

from support import PREFIX

EMULATOR = PREFIX / "tests" / "emulator"
DEVICES = [{"TEFF_BACKEND": "debug"}]
if (EMULATOR / "libcuda.so.1").exists():
    DEVICES.append({"TEFF_BACKEND": "cuda", "LD_LIBRARY_PATH": str(EMULATOR)})
