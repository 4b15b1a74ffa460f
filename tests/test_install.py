"""The wheel works outside the checkout, and writes nothing into its own folder."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
SCRIPT = """
import neuromorph_snn as nms
from neuromorph_snn.datasets.neuromorpho.manifest import locate, read_manifest
from importlib.resources import files

print(nms.__file__, len(nms.load_example()), len(read_manifest(locate("zebrafish")).classes))
print(files("neuromorph_snn").joinpath("reporting/templates/report.html").is_file())
"""


def test_the_wheel_has_its_data_and_needs_no_cache_beside_the_code(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    site = tmp_path / "site"
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site)
    # A file in its place stops even root from making a cache folder, as a read-only install does.
    for package in list(site.rglob("__init__.py")):
        package.with_name("__pycache__").touch()
    before = set(site.rglob("*"))
    env = os.environ | {"PYTHONPATH": str(site), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    output = subprocess.check_output(
        [sys.executable, "-c", SCRIPT], cwd=tmp_path, env=env, text=True
    )
    assert output.split() == [str(site / "neuromorph_snn" / "__init__.py"), "274", "4", "True"]
    assert set(site.rglob("*")) == before
