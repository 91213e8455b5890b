def test_a_fresh_post_takes_a_card(rig):
    assert rig.tap("A") == "ok"
    assert rig.status()["session"]["state"] == "authorised"
