"""This module runs a Windows machine under Wine, with the fake driver's DLLs in system32."""

import contextlib
import os
import shutil
import subprocess

from harness import fake_driver, run


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


class Wine:
    def __init__(self, prefix):
        self.drive = prefix / "drive_c"
        self.system32 = self.drive / "windows/system32"
        # Without the overrides, a new prefix asks to download Mono and Gecko.
        self.env = {"WINEPREFIX": str(prefix), "WINEDLLOVERRIDES": "mscoree,mshtml="}
        self.env.update(WINEDEBUG="-all", LC_ALL="C.UTF-8")

    def run(self, *command, machine=None, input="", **options):
        """Runs a Windows program. Without `machine`, the program sees a driver but no GPU."""
        env = {**(fake_driver() if machine is None else machine), **self.env}
        del env["LD_LIBRARY_PATH"]
        return run("wine", *command, env=env, input=input, **options)

    def control(self, *command):
        """Runs a command without pipes, which Wine's background processes would hold open."""
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        subprocess.run(command, env={**os.environ, **self.env}, check=True, timeout=600, **quiet)


@contextlib.contextmanager
def booted(prefix, fake_dlls):
    prefix.mkdir()
    wine = Wine(prefix)
    wine.control("wineserver", "--persistent")
    try:
        wine.control("wine", "wineboot", "--init")
        for dll in fake_dlls:
            shutil.copy(dll, wine.system32)
        yield wine
    finally:
        wine.control("wineserver", "--kill")  # This kills only the server of this prefix.
        wine.control("wineserver", "--wait")
