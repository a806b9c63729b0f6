import json
import tarfile

import pytest

from tests.support.golden import reference_path


@pytest.fixture(scope="session")
def published(tmp_path_factory):
    """BALROG's submissions, without their CSVs, and the figures expected of them."""
    folder = tmp_path_factory.mktemp("published")
    with tarfile.open(reference_path("data/balrog-results/submissions.tar.xz")) as archive:
        wanted = (member for member in archive if not member.name.endswith(".csv"))
        archive.extractall(folder, wanted, filter="data")
    expected = json.loads(reference_path("data/balrog-results/expected.json").read_text())
    return folder / "submissions", expected
