"""The wheel is built from the sdist, as pip builds it."""

import shutil
import sys
import zipfile

from lab.cache import CHECKOUT, sh


def test_the_wheel_has_every_file_of_the_driver_and_the_collection(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--directory", tmp_path, "--target"]
    sh(*build, "sdist", cwd=CHECKOUT)
    shutil.unpack_archive(next(tmp_path.glob("*.tar.gz")), tmp_path / "source")
    sh(*build, "wheel", cwd=next(tmp_path.glob("source/*")))
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        packed = {name for name in wheel.namelist() if name.startswith("provision/")}

    folders = [CHECKOUT / "provision", *(CHECKOUT / "provision/cluster").iterdir()]
    files = [path for folder in folders for path in folder.rglob("*") if "__pycache__" not in path.parts]
    assert packed == {str(path.relative_to(CHECKOUT)) for path in files if path.is_file()}
    assert "provision/cluster/roles/host/tasks/main.yml" in packed
