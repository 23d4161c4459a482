"""Hatchling's build backend, with a hook that puts the compiled kernels into a wheel.

An editable install has none. It skips Numba and the other libraries here, and compiles on its first run.
"""

import re
import sys
import sysconfig
import tempfile
import tomllib
from pathlib import Path
from typing import Any

from hatchling import build
from hatchling.build import *  # noqa: F403 - the hooks of PEP 517 and PEP 660
from hatchling.builders.hooks.plugin.interface import BuildHookInterface


def get_requires_for_build_wheel(config_settings: dict[str, Any] | None = None) -> list[str]:
    project = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
    return [*build.get_requires_for_build_wheel(config_settings), *project["dependencies"]]


class ShipKernels(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        sys.path.insert(0, str(Path(self.root, "src")))
        from lucrum.jit.building import compile_kernels, kernel_modules
        from lucrum.jit.calling import shipped_targets
        from lucrum.jit.store import SHIPPED, save_object

        self._folder = tempfile.TemporaryDirectory()  # removed with the hook
        for objects in compile_kernels(kernel_modules(), shipped_targets(), "compiling kernels", only_missing=False):
            for name, code in objects.items():
                save_object(Path(self._folder.name), name, code)
        build_data["force_include"][self._folder.name] = f"lucrum/jit/{SHIPPED.name}"
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{re.sub('[-.]', '_', sysconfig.get_platform())}"
