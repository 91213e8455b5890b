def test_everything_is_faulty(rig):
    rig.status()
    raise AssertionError
