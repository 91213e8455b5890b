from slugs import slug


def test_words_are_joined_by_hyphens():
    assert slug("Release Notes 2") == "release-notes-2"


def test_punctuation_leaves_no_trace():
    assert slug("(Why) wait... now?") == "why-wait-now"
