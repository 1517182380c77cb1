from tests.released.test_stored import verify


def test_a_judged_candidate_outlives_its_calibration_file(released):
    """The resolution was logged before the holdout opened, and deleting its file changes no score."""
    (released.root / "search.calibration.json").unlink()
    released.commit()
    assert "Verified" in verify(released, "judged")
