import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from birdmiml import compiled

PACKAGE_ROOT = Path(compiled.__file__).parent

SCRIPT_SOURCE = """
import logging
import numpy as np
from birdmiml.compiled import kernel

@kernel
def get_middle_value(values):
    return values[np.argmax(values) // 2]

logging.basicConfig(level=logging.INFO)
assert get_middle_value(np.arange(5.0)) == 2
"""

CALLEE_SOURCE = """
from birdmiml.compiled import kernel

@kernel
def get_value():
    return {value}
"""

CALLER_SOURCE = """
import logging
from birdmiml.compiled import kernel
{import_statement}

@kernel
def double_value():
    return 2 * callee.get_value()

logging.basicConfig(level=logging.INFO)
print(double_value())
"""


def run_python(arguments, directory, **variables):
    environment = os.environ | {"NUMBA_CACHE_DIR": "", "PYTHONDONTWRITEBYTECODE": "1"} | variables
    return subprocess.run(
        [sys.executable, *arguments],
        cwd=directory,
        env=environment,
        capture_output=True,
        check=True,
    )


def list_imports(path):
    """Return the qualified name of everything that the module at `path` imports."""
    names = []
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    return names


@pytest.mark.skipif(sys.platform != "linux", reason="relocates the user cache with XDG_CACHE_HOME")
def test_kernel_compiles_once_when_source_directory_is_unwritable(tmp_path):
    (tmp_path / "program.py").write_text(SCRIPT_SOURCE, encoding="utf-8")
    (tmp_path / "__pycache__").touch()  # Unlike permissions, this also blocks root.
    variables = {"XDG_CACHE_HOME": str(tmp_path / "cache"), "PYTHONPATH": str(PACKAGE_ROOT.parent)}
    first, second = (run_python(["program.py"], tmp_path, **variables) for _ in range(2))
    assert first.stderr.count(b"Compiling") == 1 and not second.stderr
    assert list((tmp_path / "cache").rglob("*.nbc"))


@pytest.mark.parametrize(
    ("caller_package", "callee_package", "import_statement"),
    [
        ("birdmiml.audio", "birdmiml.audio", "from . import callee"),
        ("birdmiml.boosting", "birdmiml.miml", "import birdmiml.miml.callee as callee"),
        ("plugin", "plugin", "from plugin import callee"),
    ],
)
def test_kernel_recompiles_caller_after_callee_changes(
    tmp_path, caller_package, callee_package, import_statement
):
    caller_path = tmp_path.joinpath(*caller_package.split("."), "caller.py")
    callee_path = tmp_path.joinpath(*callee_package.split("."), "callee.py")
    for directory in tmp_path / "birdmiml", caller_path.parent, callee_path.parent:
        directory.mkdir(exist_ok=True)
        (directory / "__init__.py").touch()
    shutil.copy(compiled.__file__, tmp_path / "birdmiml")
    caller_path.write_text(CALLER_SOURCE.format(import_statement=import_statement), "utf-8")

    outcomes = []
    for value in 1, 1, 2:
        callee_path.write_text(CALLEE_SOURCE.format(value=value), "utf-8")
        process = run_python(["-c", f"import {caller_package}.caller"], tmp_path)
        outcomes.append((int(process.stdout), b"Compiling" in process.stderr))
    assert outcomes == [(2, True), (2, False), (4, True)]


def test_only_compiled_module_and_intrinsics_import_numba():
    importers = [
        path
        for path in PACKAGE_ROOT.rglob("*.py")
        if any(name.split(".")[0] == "numba" for name in list_imports(path))
    ]
    assert sorted(importers) == [PACKAGE_ROOT / "compiled.py", PACKAGE_ROOT / "simd/intrinsics.py"]


def test_kernel_dependencies_cover_imports_of_kernel_modules():
    for package, dependencies in compiled.KERNEL_DEPENDENCIES.items():
        for path in (PACKAGE_ROOT / package).rglob("*.py"):
            names = list_imports(path)
            if "birdmiml.compiled.kernel" in names:
                imported = {name.split(".")[1] for name in names if name.startswith("birdmiml.")}
                assert imported <= {"compiled", package, *dependencies}, path


@pytest.mark.parametrize("compiles", [False, True])
def test_compile_concurrently_runs_statement_only_if_block_compiles(tmp_path, compiles):
    marker_path = tmp_path / "marker"
    with compiled.compile_concurrently(f"open({str(marker_path)!r}, 'x')"):
        if compiles:
            compiled.numba.njit(lambda: 0)()
    assert marker_path.exists() == compiles
